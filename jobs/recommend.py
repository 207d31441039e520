"""Suggestions for every basket of an input.

spark-submit jobs/recommend.py out/mined docs/example/groceries.csv --limit 3 -o out/suggestions
"""

import sys

from basketry.cli import main

if __name__ == "__main__":
    main(["recommend", *sys.argv[1:]])
