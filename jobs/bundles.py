"""Sets that sell together beyond what their best part explains.

spark-submit jobs/bundles.py docs/example/receipts.csv --basket receipt --item sku --value price -o out/sets
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["bundles", *sys.argv[1:]])
