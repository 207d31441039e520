"""PCY: A-Priori, with hashed buckets that filter the pairs.

spark-submit jobs/pcy.py docs/example/groceries.csv --min-support 1% -o out/pcy
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["mine", "--algorithm", "pcy", *sys.argv[1:]])
