"""How often a result suggests the item that each held-out basket hides.

spark-submit jobs/evaluate.py out/mined docs/example/receipts.csv --where "receipt > 2400"
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["evaluate", *sys.argv[1:]])
