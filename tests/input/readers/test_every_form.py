"""The same baskets, in any layout and format and cut into files and folders in any way, give one answer."""

import csv
import gzip
import io
import itertools
import json
import random

import openpyxl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import oracle
from basketry import InputError

ITEMS = ["tea", "oat milk", "café", "007", "7", "salt, fine", '12" pizza']
FOLDERS = ["", "2024", "2024/a [1]", "_day=1", "day=10%3A30/late"]
OPTIONS = {
    "lines": {"layout": "lines", "header": False, "separator": ","},
    "long": {"basket": "order", "item": "sku"},
    "list": {"items": "goods"},
    "one-hot": {"layout": "one-hot", "basket": "order"},
    "attributes": {"layout": "attributes", "basket": "order"},
    "nested": {"items": "sale.lines.sku"},
}
TYPED = ["parquet", "orc", "jsonl", "json"]
FORMS = [
    *itertools.product(["lines"], ["csv", "csv.gz"]),
    *itertools.product(["long", "list", "one-hot", "attributes"], ["csv", "csv.gz", "xlsx", *TYPED]),
    *itertools.product(["nested"], TYPED),
]
BASKETS = st.lists(st.lists(st.sampled_from(ITEMS), min_size=1, max_size=4), min_size=1, max_size=12)


def rows_of(baskets, layout, typed):
    for order, basket in enumerate(baskets, 100):
        if layout == "long":
            yield from ({"order": order, "sku": item} for item in basket)
        elif layout == "list":
            yield {"order": order, "goods": basket if typed else json.dumps(basket, ensure_ascii=False)}
        elif layout == "nested":
            yield {"sale": {"order": order, "lines": [{"sku": item, "n": 1} for item in basket]}}
        elif layout == "lines":
            yield dict(enumerate(basket))
        else:
            marks = ("", "some") if layout == "attributes" else (0, 1)
            yield {"order": order} | {item: marks[item in basket] for item in ITEMS}


def save(rows, path, format, header):
    cells = [list(rows[0])] * header + [list(row.values()) for row in rows]
    if format == "parquet":
        pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=3)
    elif format == "orc":
        pa.orc.write_table(pa.Table.from_pylist(rows), str(path))
    elif format == "xlsx":
        book = openpyxl.Workbook()
        for row in cells:
            book.active.append(row)
        book.save(path)
    elif format.startswith("json"):
        path.write_text("\n".join(map(json.dumps, rows)) if format == "jsonl" else json.dumps(rows, indent=1))
    else:
        csv.writer(text := io.StringIO()).writerows(cells)
        path.write_bytes((gzip.compress if format.endswith("gz") else bytes)(text.getvalue().encode()))


def check(api, root, baskets, layout, format, chance):
    rows = list(rows_of(baskets, layout, format in TYPED))
    chance.shuffle(rows)
    # In these layouts, the column that a folder such as day=1 adds would be an item.
    folders = FOLDERS[:3] if layout in ("one-hot", "attributes") else FOLDERS
    cuts = sorted({0, len(rows), *(chance.randrange(len(rows)) for _ in range(chance.randrange(4)))})
    for start, end in itertools.pairwise(cuts):
        (folder := root / chance.choice(folders)).mkdir(parents=True, exist_ok=True)
        (folder / "_SUCCESS").write_text("done")
        names = chance.sample(list(rows[start]), len(rows[start]))
        part = [row if layout == "lines" else {name: row[name] for name in names} for row in rows[start:end]]
        save(part, folder / f"{chance.choice(['', '_'])}part{start}.{format}", format, layout != "lines")
    path = chance.choice([str(root), root.as_uri(), f"{root}/**/*.{format}"])
    try:
        result = api.mine(path, min_count=1, **OPTIONS[layout])
    except InputError as refusal:
        # In a file of a few rows, an unusual last item is as likely a footer, and the reader asks.
        if {"footer_rows": 0} not in refusal.tries:
            raise
        result = api.mine(path, min_count=1, footer_rows=0, **OPTIONS[layout])
    if layout == "attributes":
        baskets = [[f"{item}=some" for item in basket] for basket in baskets]
    assert result.baskets == len(baskets)
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(baskets, 1)


@pytest.mark.parametrize("engine", ["embedded"], indirect=True)
@pytest.mark.parametrize(("layout", "format"), FORMS)
@settings(max_examples=6)
@given(BASKETS, st.integers())
def test_every_form_gives_the_true_itemsets(api, tmp_path_factory, layout, format, baskets, seed):
    check(api, tmp_path_factory.mktemp("in"), baskets, layout, format, random.Random(seed))


@pytest.mark.spark
@pytest.mark.parametrize("engine", ["spark"], indirect=True)
@pytest.mark.parametrize(
    ("layout", "format"),
    [pytest.param(*form, marks=[pytest.mark.slow] * (at % 15 != 5)) for at, form in enumerate(FORMS)],
)
def test_every_form_gives_the_true_itemsets_on_spark(api, tmp_path, layout, format):
    chance = random.Random(layout + format)
    baskets = [chance.choices(ITEMS, k=chance.randint(1, 4)) for _ in range(12)]
    check(api, tmp_path, baskets, layout, format, chance)
