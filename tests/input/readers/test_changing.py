"""A file that changes during a run ends it with status 1, and never gives a mix of two versions."""

import gzip
import io
import itertools
import json
import os

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet as pq
import pytest

from basketry.errors import BasketryError
from basketry.input.opening import open_table


def content(name, item):
    rows = pa.table({"order": range(300), "sku": [item] * 300})
    if name.endswith(("parquet", "orc")):
        (pq.write_table if name.endswith("parquet") else pa.orc.write_table)(rows, file := io.BytesIO())
        return file.getvalue()
    lines = [json.dumps(row) for row in rows.to_pylist()]
    if "csv" in name:
        lines = ["order,sku", *(f"{order},{item}" for order in range(300))]
    text = "\n".join(lines).encode()
    return gzip.compress(text) if name.endswith("gz") else text


@pytest.mark.parametrize(
    ("name", "change"),
    [
        *itertools.product(["a.csv", "a.csv.gz", "a.jsonl", "a.parquet", "a.orc"], ["replaced", "cut short"]),
        ("a.parquet", "cut while open"),
    ],
)
def test_a_file_that_changes_is_not_mixed_with_its_earlier_self(embedded, put, name, change):
    path, other = put(name, content(name, "tea")), put("next", content(name, "jam"))
    # Only its number then tells the new file from the old one.
    os.utime(other, ns=(path.stat().st_atime_ns, path.stat().st_mtime_ns))
    rows = open_table(embedded, str(path)).read(embedded, [1])
    if change == "replaced":
        other.replace(path)
    elif change == "cut short":
        os.truncate(path, path.stat().st_size // 2)
    else:
        rows = rows.map(lambda batch: os.truncate(path, 10))
    with pytest.raises(BasketryError, match="changed while it was being read") as failure:
        rows.collect()
    assert failure.value.status == 1
