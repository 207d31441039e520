"""Toivonen: mine a sample, and verify it and its negative border in one pass.

spark-submit jobs/toivonen.py docs/example/groceries.csv --min-support 1% -o out/toivonen
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["mine", "--algorithm", "toivonen", *sys.argv[1:]])
