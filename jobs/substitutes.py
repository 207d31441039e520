"""What the same customers buy in place of each item.

spark-submit jobs/substitutes.py docs/example/receipts.csv --basket receipt --item sku --customer customer
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["substitutes", *sys.argv[1:]])
