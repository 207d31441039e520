"""Simple sampling: quick, but sets may be missing.

spark-submit jobs/sample.py docs/example/groceries.csv --min-support 1% -o out/sample
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["mine", "--algorithm", "sample", *sys.argv[1:]])
