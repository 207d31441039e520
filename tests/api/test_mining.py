import datetime
import decimal
import gc
import logging
import os

import pyarrow as pa
import pytest
from pyspark.sql import functions as F

import basketry
import oracle
from basketry import BasketryError, InputError, LimitError
from basketry.engine.spark.engine import SparkEngine
from basketry.pipeline import search as mining

BASKETS = oracle.random_baskets(8, 120, 9, 6)


@pytest.mark.portable
def test_a_result_is_saved_loaded_and_gives_new_rules(api, tmp_path):
    awkward = ["a,b", "007", "7", "NA", "it's", "=1+1", "<b>", "café"]
    baskets = [[awkward[item] for item in basket] for basket in oracle.random_baskets(2, 40, 8, 4)]
    api.mine(baskets, min_support="5%", min_confidence=0.8).save(tmp_path / "result")
    loaded, expected = api.load(tmp_path / "result"), oracle.frequent(baskets, 3)
    assert oracle.itemsets_of(loaded.itemsets) == expected
    assert oracle.rules_of(loaded.rules()) == oracle.rules(baskets, expected, 0.8)
    assert oracle.rules_of(loaded.rules(max_consequent="all")) == oracle.rules(baskets, expected, 0, "all")
    assert {"format_version", "created", "request", "input", "passes"} < loaded.manifest.keys()


@pytest.fixture
def joins(monkeypatch):
    """Counts the shuffles that bring questions to their answers."""
    seen, shuffle = [], SparkEngine.shuffle

    def counted(self, streams, tasks):
        seen.extend([tasks] * (len(streams) == 2))
        return shuffle(self, streams, tasks)

    monkeypatch.setattr(SparkEngine, "shuffle", counted)
    return seen


def test_rules_are_joined_when_the_itemsets_are_too_many_to_send(frame, joins):
    result = basketry.mine(frame(BASKETS), min_count=4, task_memory="16k", algorithm="projection")
    rules = result.rules(min_confidence=0.4, max_consequent=2)
    assert oracle.rules_of(rules) == oracle.rules(BASKETS, oracle.frequent(BASKETS, 4), 0.4, 2)
    assert min(joins) > 1


def test_generators_are_joined_when_they_are_too_many_to_send(frame, joins):
    asked = {"kind": "generators", "max_length": 4}
    result = basketry.mine(frame(BASKETS), min_count=2, task_memory="16k", algorithm="projection", **asked)
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(BASKETS, 2, **asked)
    assert min(joins) > 1


@pytest.mark.parametrize("algorithm", ["projection", "son"])
def test_rules_of_long_sets_only_still_know_their_short_subsets(api, algorithm):
    result = api.mine(BASKETS, min_count=6, min_length=3, algorithm=algorithm)
    expected = oracle.frequent(BASKETS, 6, min_length=3)
    assert oracle.itemsets_of(result.itemsets) == expected
    assert oracle.rules_of(result.rules(max_consequent=2)) == oracle.rules(BASKETS, expected, 0, 2)


def test_top_k_counts_only_longer_sets_when_rules_are_asked(api):
    min_count = sorted(oracle.frequent(BASKETS, 1, min_length=2).values())[-25]
    result = api.mine(BASKETS, top_k=25, min_confidence=0.5)
    assert result.manifest["min_count"] == min_count
    assert oracle.itemsets_of(result.itemsets) == oracle.frequent(BASKETS, min_count)


def test_item_counts_are_summed_in_several_tasks_when_they_are_many(api):
    baskets = [["x" if at else "X", str(at % 300)] for at in range(600)]
    result = api.mine(baskets, min_count=3, task_memory="64k", algorithm="projection")
    assert (result.manifest["items"], oracle.itemsets_of(result.itemsets)) == (302, {("x",): 599})
    assert "'X' and 'x'" in result.manifest["notes"][0]


def test_a_result_exports_reports_and_shows_itself_by_name_without_being_saved(api, tmp_path):
    rows = pa.table({"id": [1, 1, 2, 2, 3], "sku": [1, 2, 1, 2, 3], "name": ["<tea>", "milk"] * 2 + ["jam"]})
    result = api.mine(rows, basket="id", item="sku", label="name", min_count=2, min_confidence=1)
    assert (
        result.export(tmp_path / "rules.jsonl")
        == len((tmp_path / "rules.jsonl").read_text().splitlines())
        == 2
    )
    result.report(tmp_path / "report.html", title="Our shop")
    assert "Our shop" in (tmp_path / "report.html").read_text()
    assert ("&lt;tea&gt;" in result._repr_html_(), "3 itemsets, 2 rules from 3 baskets" in repr(result)) == (
        True,
        True,
    )


TYPED = {
    "7Y": 7,
    "date'2020-02-29'": datetime.date(2020, 2, 29),
    "2.5D": 2.5,
    "1.50BD": decimal.Decimal("1.50"),
    "true": True,
    "timestamp'2020-02-29 10:00'": datetime.datetime(2020, 2, 29, 10),
    "timestamp_ntz'2020-02-29 10:00'": datetime.datetime(2020, 2, 29, 10),
    "interval '2 0:0:0' day to second": datetime.timedelta(2),
}


@pytest.mark.parametrize(("sql", "item"), TYPED.items())
def test_typed_items_keep_their_type_also_when_stored(spark, tmp_path, sql, item):
    baskets = spark.sql(f"SELECT array({sql}, null) AS items")
    result = basketry.mine(baskets, min_count=1)
    result.save(tmp_path / "result")
    for itemsets in (result.itemsets, basketry.load(spark, tmp_path / "result").itemsets):
        assert itemsets.schema["items"].dataType.elementType == baskets.schema["items"].dataType.elementType
        assert oracle.itemsets_of(itemsets) == {(item,): 1}


@pytest.mark.portable
def test_a_timestamp_can_be_a_key_and_a_segment(spark):
    times = "(timestamp'2020-02-29 10:00', array(1, 2)), (timestamp'2020-02-29 10:00', array(1))"
    baskets = spark.sql(f"SELECT * FROM VALUES {times} AS baskets(time, items)")
    for by in ({}, {"by": "time"}):
        result = basketry.mine(baskets, min_count=1, min_confidence=0.5, **by)
        suggested = basketry.recommend(result, baskets).select("time", "item").collect()
        assert suggested == [(datetime.datetime(2020, 2, 29, 10), 2)]


@pytest.mark.parametrize("algorithm", ["son", "apriori", "projection"])
def test_a_source_that_changes_between_passes_is_an_error(spark, tmp_path, monkeypatch, algorithm):
    path, job_of = tmp_path / "baskets.txt", mining.job_of
    path.write_text("a b\nc d\n" * 5)

    def change_and_lose_the_cache(dataset, *others):
        listed = path.stat()
        path.write_text("a d\nc b\n" * 5)
        # With the same size and time, only the fingerprint can tell.
        os.utime(path, ns=(listed.st_atime_ns, listed.st_mtime_ns))
        dataset.cache.release()
        return job_of(dataset, *others)

    monkeypatch.setattr(mining, "job_of", change_and_lose_the_cache)
    with pytest.raises(BasketryError, match="changed while it was being mined"):
        basketry.mine(path, spark=spark, min_count=2, algorithm=algorithm)


@pytest.mark.parametrize(("algorithm", "tables"), [("auto", 0), ("projection", 1)])
def test_the_session_keeps_its_settings_and_only_the_result_stays_cached(spark, frame, algorithm, tables):
    spark.catalog.clearCache()
    settings, cached = spark.sql("SET").collect(), lambda: len(spark.sparkContext._jsc.getPersistentRDDs())
    before = cached()
    result = basketry.mine(frame(BASKETS), top_k=30, algorithm=algorithm)
    assert cached() == before + tables
    result.unpersist()
    basketry.mine(frame(BASKETS), min_count=9, algorithm=algorithm)
    gc.collect()
    with pytest.raises(LimitError):
        basketry.mine(frame(BASKETS), min_count=1, max_results=10)
    with pytest.raises(LimitError, match="--min-results"):
        basketry.mine(frame(BASKETS), min_count=50, min_results=1000)
    assert (cached(), spark.sql("SET").collect()) == (before, settings)


def test_a_low_count_and_an_empty_result_each_get_a_hint(api, caplog):
    with caplog.at_level(logging.WARNING, "basketry"):
        api.mine(oracle.letters("ab a c"), min_count=2)
        api.mine(oracle.letters("a b"), min_support=0.9)
    assert "mostly chance" in caplog.messages[0]
    assert "highest support is 0.5" in caplog.messages[1]


def test_mistakes_are_named(frame):
    with pytest.raises(InputError, match="Did you mean min_support"):
        basketry.mine(frame(BASKETS), min_suport=0.1)
    with pytest.raises(InputError, match=r"local\.mine"):
        basketry.mine(BASKETS, min_count=1)
    with pytest.raises(InputError, match="no baskets"):
        basketry.mine(frame(BASKETS).where(F.size("items") > 99), min_count=1)
