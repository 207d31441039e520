"""Itemsets and rules, with the algorithm that suits the data.

spark-submit jobs/mine.py docs/example/groceries.csv --min-support 1% --min-confidence 0.5 -o out/mined
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["mine", *sys.argv[1:]])
