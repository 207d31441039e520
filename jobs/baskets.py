"""The baskets that hold some items of a result.

spark-submit jobs/baskets.py out/mined --with gin tonic --to out/gin-and-tonic.csv
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["baskets", *sys.argv[1:]])
