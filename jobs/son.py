"""SON: mine chunks, unite their itemsets, and count those in all the baskets.

spark-submit jobs/son.py docs/example/groceries.csv --min-support 1% -o out/son
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["mine", "--algorithm", "son", *sys.argv[1:]])
