"""Whether the sales say who came back and when, which is what `sequences` needs."""

import re
from typing import Any

import pyarrow as pa

from basketry.core.arrays import is_text
from basketry.input.values import PERSON_WORDS, words
from basketry.input.where.readings import is_missing
from basketry.input.where.times import Times
from basketry.pipeline.inspect.sales import Sales

_PEOPLE = {*PERSON_WORDS, "card", "household", "shopper", "buyer", "visitor", "patient", "account"}
# Words with which a column's name is about a person without telling who: customer_type, card_brand.
_TRAITS = {"type", "kind", "brand", "segment", "group", "age", "city", "country", "state", "agent", "status"}
_COUNTED_TIMES = {"day", "week", "time", "timestamp"}
_JUDGED_TIMES = 1000


def customer_and_time(sales: Sales) -> dict[str, Any] | None:
    """The two columns as options, if some customers have bought at several times."""
    columns = sales.key_columns | sales.columns
    times = [name for name, cells in columns.items() if _are_dates(cells)]
    times += [name for name in columns if _is_counted_time(name) and sales.numbers(name) is not None]
    people = [
        name
        for name in columns
        if name not in times and _PEOPLE & set(words(name)) and not _TRAITS & set(words(name))
    ]
    for time in times[:1]:
        for person in people:
            steps = pa.table({"who": columns[person], "when": columns[time]}).drop_null()
            visits = steps.group_by("who", use_threads=False).aggregate([("when", "count_distinct")])
            if (visits["when_count_distinct"].to_numpy() > 1).sum() > 1:
                return {"customer": person, "time": time}
    return None


def _is_counted_time(name: str) -> bool:
    """Such as `week`. A day of the week, or an hour of the day, comes round again."""
    return bool(_COUNTED_TIMES & set(words(name))) and not re.search(r"of|since", " ".join(words(name)))


def _are_dates(cells: pa.Array) -> bool:
    """Text counts only in a form that --time would read."""
    if not is_text(cells.type):
        return bool(pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type))
    first = cells[:_JUDGED_TIMES].unique()
    first = first.filter(~is_missing(first).to_numpy(zero_copy_only=False))
    dates = [text for text in first.to_pylist() if not text.isdigit()]
    return len(dates) == len(first) > 0 and not Times.fitting(dates, "UTC")(first).null_count
