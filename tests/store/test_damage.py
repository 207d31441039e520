"""A result that is missing, damaged or out of reach is never read as if it were whole."""

import errno
import json

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from basketry.engine import Rows
from basketry.errors import BasketryError, InputError
from basketry.locations.location import LocalFiles
from basketry.store.result import open_result
from store.stored import EMBEDDED, ROWS, store


def test_a_missing_result_or_table_says_how_to_make_it(result):
    with pytest.raises(InputError, match="basketry mine"):
        open_result(result.with_name("other"))
    with pytest.raises(InputError, match="basketry rules"):
        open_result(result).batches("rules")


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda part: part.unlink(), "is missing"),
        (lambda part: part.write_bytes(part.read_bytes()[:-9]), "has changed"),
        (lambda part: part.write_bytes(bytes(part.stat().st_size)), "cannot be read"),
        (lambda part: part.with_name("copy.parquet").write_bytes(part.read_bytes()), "was added"),
        (lambda part: (part.parents[1] / "manifest.json").write_text("{"), "missing or unreadable"),
    ],
)
def test_a_damaged_result_is_refused(result, damage, fault):
    damage(next((result / "itemsets").iterdir()))
    with pytest.raises(InputError, match=f"is damaged: .* {fault}"):
        open_result(result).table("itemsets")


def test_a_newer_format_is_refused(result):
    manifest = open_result(result).manifest | {"format_version": 3}
    del manifest["tables"]
    (result / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="Upgrade Basketry"):
        open_result(result)


@pytest.mark.parametrize(
    "key", ["tables", "request", "baskets", "exact", "by", "passes", "input.text", "tables.itemsets.rows"]
)
@pytest.mark.parametrize("change", [dict.pop, lambda keys, name: keys.update({name: 0.5})])
def test_a_manifest_that_lacks_a_key_names_it(result, key, change):
    manifest = inner = open_result(result).manifest
    *outer, name = key.split(".")
    for each in outer:
        inner = inner[each]
    change(inner, name)
    (result / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match=f"is damaged: .*`{key}`"):
        open_result(result)


def flip(file, at):
    content = bytearray(file.read_bytes())
    content[at] ^= 1
    file.write_bytes(content)


@pytest.mark.portable
@pytest.mark.parametrize("by_spark", [False, True])
def test_a_flipped_bit_is_found_by_the_tasks_that_read_it(engine, tmp_path, monkeypatch, by_spark):
    if by_spark:
        for module in ("parquet", "result"):
            monkeypatch.setattr(f"basketry.store.{module}.tasks_reach", lambda *_: engine.shares_memory)
    rows = pa.record_batch({"support": np.random.default_rng(1).random(2000)})
    stored = store(tmp_path / "r", {"itemsets": Rows(engine.over([[rows]]), rows.schema, 2000)}, engine)
    stored.manifest["tables"]["itemsets"].pop("checksums")
    # Hadoop's own checksums are lost in any copy that leaves hidden files out.
    for hidden in tmp_path.glob("r/itemsets/.*.crc"):
        hidden.unlink()
    flip(next(tmp_path.glob("r/itemsets/*.parquet")), 8000)
    with pytest.raises(Exception, match=r"CRC|FAILED_READ_FILE"):
        stored.read(engine, "itemsets").batches.collect()


def test_no_flipped_bit_anywhere_in_a_file_changes_a_row(result):
    (part,) = (result / "itemsets").iterdir()
    wrong = []
    for at in range(part.stat().st_size):
        flip(part, at)
        try:
            wrong += [at] * (open_result(result).table("itemsets").to_pydict() != ROWS.to_pydict())
        except InputError as error:
            wrong += [at] * ("is damaged" not in str(error))
        flip(part, at)
    assert wrong == []


def test_one_large_file_is_shared_among_the_tasks(tmp_path, monkeypatch):
    monkeypatch.setattr("basketry.store.parquet._MOST_GROUP_ROWS", 50_000)
    stored = store(tmp_path / "r", {"itemsets": pa.table({"freq": np.arange(200_000)})})
    assert pq.read_metadata(next(tmp_path.glob("r/itemsets/*"))).num_row_groups == 4
    counts = stored.read(EMBEDDED, "itemsets").batches.pipe(lambda batches: [sum(map(len, batches))])
    assert counts.collect() == [100_000, 100_000]


@pytest.mark.parametrize(("number", "status"), [(errno.EIO, 1), (errno.ENOSPC, 1), (errno.EACCES, 2)])
def test_a_storage_fault_exits_2_only_if_trying_again_cannot_help(result, monkeypatch, number, status):
    def fail(*_):
        raise OSError(number, "it failed")

    stored = open_result(result)
    for operation, attempt in [
        ("create", lambda: store(result, {"itemsets": ROWS})),
        ("open", lambda: open_result(result)),
        ("open", lambda: stored.table("itemsets")),
    ]:
        monkeypatch.setattr(LocalFiles, operation, fail)
        with pytest.raises(BasketryError, match=r"Cannot (read|write) .* it failed") as failure:
            attempt()
        assert failure.value.status == status
