"""How a column is described, and the columns that several kinds of table share."""

from typing import NamedTuple


class Style(NamedTuple):
    """How a value is written: as a format of Python's, and as one of Excel's."""

    text: str
    cell: str
    # Items, or lists of them, which people see by name.
    is_items: bool = False


NAMES = Style("", "General", is_items=True)
WORDS = Style("", "General")
WHOLE = Style("d", "0")
COUNT = Style(",", "#,##0")
ESTIMATE = Style(",.1f", "#,##0.0")
RATIO = Style(".2f", "#,##0.00")
FINE_RATIO = Style(".3f", "#,##0.000")
MONEY = Style(",.2f", "#,##0.00")
SHARE = Style(".1%", "0.0%")
SMALL_SHARE = Style(".2%", "0.00%")
TINY_SHARE = Style(".3%", "0.000%")
POINTS = Style("+.1%", "+0.0%;-0.0%;0.0%")
CHANCE = Style(".1e", '[<0.001]"under 0.1%";0.0%')


class Column(NamedTuple):
    heading: str
    style: Style = WORDS
    meaning: str = ""
    # A workbook folds the other columns away.
    is_main: bool = True


def folded(heading: str, meaning: str, style: Style = FINE_RATIO) -> Column:
    return Column(heading, style, meaning, is_main=False)


ITEMS = Column("Items", NAMES, "One item, or several with a plus between them.")
FIRST = Column("Baskets with", NAMES, "The first items. A plus joins those that are in one basket.")
SECOND = Column("Also have", NAMES, "What those baskets often have as well.")
HOW_OFTEN = Column(
    "How often",
    SHARE,
    "The share of the baskets with the first items that also have the others (confidence).",
)
LIFT = Column("Lift", RATIO, "The baskets with all the items, over those expected. 1 means no link.")
PLAIN_LIFT = folded("Plain lift", "The lift with no allowance for the size of baskets.", RATIO)
EXPECTED = Column("Expected", ESTIMATE, "What baskets of the same sizes would give with no link.")
BASKETS = Column("Baskets", COUNT, "The baskets that have all the items of the row.")
SUPPORT = Column("Share of baskets", SMALL_SHARE, "Those baskets as a share of all (support).")
CUSTOMERS = Column("Customers", COUNT, "The different customers who bought those baskets.")
EFFECTIVE_CUSTOMERS = folded(
    "Effective customers", "How many equally regular customers those are worth (Kish's size).", ESTIMATE
)
VALUE = Column("Value", MONEY, "What was paid for the items of the row, in the baskets that have them all.")
P_VALUE = Column(
    "Risk of chance",
    CHANCE,
    "How easily chance alone gives such a link, allowing for the whole search (p-value). "
    "Above 5%, it could be chance.",
)
EVIDENCE = folded(
    "Evidence", "How far the row is beyond chance. 2 is a risk of 1%, 3 one of 0.1%, and so on.", ESTIMATE
)
FIRST_FREQ = folded("Baskets with the first", "The baskets that have the first items.", COUNT)
SECOND_FREQ = folded("Baskets with the second", "The baskets that have the other items.", COUNT)
PASSES = Column("Passes here", WORDS, "Whether the row reaches the thresholds in its own segment.")
