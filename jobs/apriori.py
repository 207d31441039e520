"""A-Priori: one distributed pass for each length of itemset.

spark-submit jobs/apriori.py docs/example/groceries.csv --min-support 1% -o out/apriori
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["mine", "--algorithm", "apriori", *sys.argv[1:]])
