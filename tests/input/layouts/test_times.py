from datetime import date, datetime

import pyarrow as pa
import pytest

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input.input import Input
from basketry.input.readers.memory import memory_table
from basketry.options import InputOptions, TimedOptions

ORDERS = """order,who,sku,at
1,ann,tea,2024-01-31 10:05
2,ann,jam,2024-01-31 18:00
1,ann,mug,2024-01-31 10:00
3,NULL,tea,2024-02-01 09:00
4,Nan,tea,
"""


def timed(engine, data, time, customer="who", **reading):
    source = Input(engine, data, InputOptions(**reading), TimedOptions(customer=customer, time=time)).source
    batches = source.batches.collect()
    assert {batch["time"].type for batch in batches} == {source.time_field.type}
    rows = [row for batch in batches for row in batch.to_pylist() if row["items"]]
    return {(row["customer"], row["time"], *sorted(filter(None, row["items"]))) for row in rows}


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "in.csv").write_text(text)
        return [str(tmp_path / "in.csv")]

    return write


def test_a_basket_takes_its_earliest_time(engine, written):
    assert timed(engine, written(ORDERS), "at", basket="order", item="sku") == {
        ("ann", datetime(2024, 1, 31, 10), "mug", "tea"),
        ("ann", datetime(2024, 1, 31, 18), "jam"),
        (None, datetime(2024, 2, 1, 9), "tea"),
        ("Nan", None, "tea"),
    }


def test_without_a_key_a_basket_is_one_customer_at_one_time(engine, written):
    assert timed(engine, written(ORDERS), "to_date(at)", item="sku") == {
        ("ann", date(2024, 1, 31), "jam", "mug", "tea"),
        ("Nan", None, "tea"),
    }


@pytest.mark.parametrize(
    ("text", "layout"),
    [
        ('who,week,cart\nann,3,"tea,jam"\nNA,10,tea\n', {"items": "cart"}),
        ("who,week,tea,jam\nann,3,1,1\nNA,10,1,0\n", {"layout": "one-hot"}),
        ("who,week,a,b\nann,3,tea,jam\nNA,10,tea,\n", {"layout": "lines", "basket": "who"}),
    ],
)
def test_a_row_that_is_a_basket_has_its_time(written, text, layout):
    found = timed(EmbeddedEngine(), written(text), "week", **layout)
    assert found == {("ann", 3, "jam", "tea"), (None, 10, "tea")}


@pytest.mark.parametrize(
    ("times", "read"),
    [
        ([1, None], [1, None]),
        ([1.5, float("nan")], [1.5, None]),
        (["1700000000000000001", "1700000000000000002"], [1700000000000000001, 1700000000000000002]),
        (["31/01/2024", "01/02/2024"], [datetime(2024, 1, 31), datetime(2024, 2, 1)]),
    ],
)
def test_times_keep_their_kind(times, read):
    table = memory_table(pa.table({"who": [1, 2], "sku": ["a", "b"], "at": times}), None)
    assert timed(EmbeddedEngine(), table, "at", item="sku") == {(1, read[0], "a"), (2, read[1], "b")}


def test_a_time_that_cannot_be_read_is_refused_with_its_value(written):
    with pytest.raises(InputError, match=r"--time.*'soon'"):
        timed(EmbeddedEngine(), written(ORDERS + "5,ann,tea,soon\n"), "at", basket="order", item="sku")
