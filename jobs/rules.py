"""New rules from stored itemsets.

spark-submit jobs/rules.py out/mined --min-confidence 0.7 -o out/strong
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["rules", *sys.argv[1:]])
