"""Each item's best companions, judged against baskets of the same size.

spark-submit jobs/companions.py docs/example/groceries.csv --limit 5 -o out/companions
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["companions", *sys.argv[1:]])
