"""Which items are suggested for a cart."""

from dataclasses import dataclass

from basketry.options.declaring import Options, option
from basketry.options.parsers import UNLIMITED, one_of, whole_or_all


@dataclass(frozen=True)
class Ranking(Options):
    """Which suggestions"""

    rank_by: str = option("confidence", one_of("confidence", "lift"), "MEASURE", "confidence or lift.")
    limit: int = option(UNLIMITED, whole_or_all, "N", "Keep the best N suggestions for a cart.")
