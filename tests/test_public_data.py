"""Known answers on public data sets, computed by other miners."""

import hashlib
import json
import shlex

import pytest

from basketry.store.result import open_result

pytestmark = pytest.mark.slow
COLUMNS = {
    "itemsets": ["items", "freq"],
    "rules": ["antecedent", "consequent", "freq", "antecedent_freq", "consequent_freq"],
}


def fingerprint(table):
    """The sum of each row's hash, as the known answers define it."""
    total = 0
    for row in zip(*table.to_pydict().values(), strict=True):
        written = "\x1e".join(
            "\x1f".join(sorted(cell)) if isinstance(cell, list) else str(cell) for cell in row
        )
        total += int(hashlib.sha256(written.encode()).hexdigest()[:16], 16)
    return {"rows": len(table), "fingerprint": format(total % 2**64, "016x")}


@pytest.fixture
def cases(public_data):
    return json.loads((public_data / "cases.json").read_text())


@pytest.fixture
def check(cli, cases, public_data, tmp_path):
    def run(name, *flags):
        case = cases[name]
        outcome = cli(
            "mine",
            public_data / case["input"],
            *case["flags"],
            *flags,
            "-o",
            tmp_path / "result",
            "--overwrite",
        )
        assert outcome.status == 0, (name, outcome.err)
        stored = open_result(tmp_path / "result")
        found = {key: stored.manifest[key] for key in ("baskets", "min_count")}
        found |= {
            table: fingerprint(stored.table(table).select(COLUMNS[table]))
            for table in COLUMNS.keys() & case.keys()
        }
        assert found == {key: case[key] for key in found}, name
        return stored.manifest

    return run


def test_every_known_answer_with_the_default_algorithm(engine, check, cases):
    manifests = [check(name, "--engine", engine.name) for name in cases]
    assert {(each["engine"], each["algorithm"]) for each in manifests} == {(engine.name, "projection")}


@pytest.mark.parametrize("algorithm", ["son", "apriori", "pcy", "toivonen"])
def test_sparse_and_dense_answers_with_each_algorithm(spark, check, algorithm):
    assert {check(name, "--algorithm", algorithm)["algorithm"] for name in ("bms1", "chess")} == {algorithm}


def test_son_merges_the_chunks_that_would_give_billions_of_candidates(spark, check):
    assert check("bms1", "--algorithm", "son", "--chunks", 8)["details"]["chunks"] < 8


def test_pcy_holds_at_most_a_quarter_of_the_pair_counters(spark, check):
    runs = [check("retail", "--algorithm", name, "--pair-table", "triples") for name in ("pcy", "apriori")]
    assert 4 * runs[0]["details"]["pair_counters"] <= runs[1]["details"]["pair_counters"]


def test_countries_mined_together_equal_countries_mined_apart(cli, public_data, tmp_path):
    def mine(where, *flags):
        common = "--basket InvoiceNo --item StockCode --min-support 2% --min-count 9 --overwrite"
        outcome = cli(
            "mine",
            public_data / "online_retail",
            *shlex.split(common),
            "--where",
            where,
            *flags,
            "-o",
            tmp_path / "r",
        )
        assert outcome.status == 0, outcome.err
        return open_result(tmp_path / "r").table("itemsets").to_pylist()

    kept = "InvoiceNo NOT LIKE 'C%'"
    together = mine(kept, "--by", "Country", "--label", "Description")
    counts = {(row["Country"], tuple(row["items"])): row["freq"] for row in together}
    for country, other in (("France", "United Kingdom"), ("United Kingdom", "France")):
        apart = {tuple(row["items"]): row["freq"] for row in mine(f"{kept} AND Country = '{country}'")}
        assert {
            tuple(r["items"]): r["freq"] for r in together if r["Country"] == country and r["frequent"]
        } == apart
        assert all((other, items) in counts for items in apart)
