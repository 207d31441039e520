"""What customers buy in order, with the sequences whose order matters first.

spark-submit jobs/sequences.py docs/example/receipts.csv --customer customer --time date \\
    --item sku --min-count 20 --max-gap 10d -o out/sequences
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["sequences", *sys.argv[1:]])
