"""From a sequence back to its customers, and MLlib's class."""

import json
import random

import pyarrow as pa
import pyarrow.csv
import pytest

import sequence_oracle as oracle
from basketry import InputError, local

VISITS = {"customer": "who", "time": "at", "item": "what"}
_chance = random.Random(3)
CUSTOMERS = [
    [
        (at, _chance.sample("abc", _chance.randint(1, 2)))
        for at in _chance.sample(range(9), _chance.randint(1, 5))
    ]
    for _ in range(30)
]
ROWS = pa.Table.from_pylist(
    [
        {"who": who, "at": at, "what": what}
        for who, each in enumerate(CUSTOMERS)
        for at, items in each
        for what in items
    ]
)


@pytest.mark.parametrize("gaps", [{}, {"min_gap": 2, "max_gap": 3}, {"max_gap": 3, "max_span": 4}])
def test_baskets_lists_the_customers_that_were_counted(gaps):
    result = local.sequences(ROWS, **VISITS, min_count=3, max_length=3, **gaps)
    had = [oracle.sequences_in(each, **gaps) for each in CUSTOMERS]
    for row in result.sequences.to_pylist()[::4]:
        listed = local.baskets(result, with_=row["sequence"]).to_pylist()
        expected = [who for who, each in enumerate(had) if tuple(map(tuple, row["sequence"])) in each]
        assert ([each["who"] for each in listed], len(listed)) == (expected, row["freq"])
        assert listed[0]["items"] == [items for _, items in oracle.steps_of(CUSTOMERS[expected[0]])]


def test_a_stored_sequence_is_asked_for_as_it_is_shown(cli, engine, tmp_path):
    pyarrow.csv.write_csv(ROWS, tmp_path / "visits.csv")
    result = local.sequences(tmp_path / "visits.csv", **VISITS, min_count=2, max_gap=3)
    result.save(tmp_path / "result")
    freq = oracle.counts(CUSTOMERS, max_gap=3)[("a", "b"), ("c",)]
    for words in (["a + b → c"], ["b + a", "c"])[: 1 + engine.shares_memory]:
        said = json.loads(
            cli("baskets", tmp_path / "result", "--with", *words, "--json", "--engine", engine.name).out
        )
        assert (said["baskets"], said["searched"], said["input_changed"]) == (freq, 30, False)


def test_exactly_leaves_out_those_with_anything_else():
    result = local.sequences([[["a"], ["b"]], [["a"], ["b", "c"]], [["a"], ["a"], ["b"]]], min_count=1)
    assert local.baskets(result, with_="a -> b", exactly=True).to_pylist() == [{"items": [["a"], ["b"]]}]
    assert len(local.baskets(result, with_=["a", "b"])) == 3


@pytest.mark.portable
def test_prefix_span_gives_mllibs_rows(spark):
    from pyspark.ml import fpm

    from basketry import ml

    rows = [([items for _, items in oracle.steps_of(each)],) for each in CUSTOMERS] + [
        (None,),
        ([],),
        ([[]],),
    ]
    frame = spark.createDataFrame(rows, "history array<array<string>>").repartition(3)
    asked = {"minSupport": 0.25, "maxPatternLength": 3, "sequenceCol": "history"}
    ours, theirs = (
        kind(**asked).findFrequentSequentialPatterns(frame) for kind in (ml.PrefixSpan, fpm.PrefixSpan)
    )
    assert ours.dtypes == theirs.dtypes
    found = sorted((row.sequence, row.freq) for row in ours.collect())
    assert found == sorted((list(map(sorted, row.sequence)), row.freq) for row in theirs.collect())
    assert len(found) > 10
    defaults = [
        {p.name: each.getOrDefault(p) for p in each.params} for each in (ml.PrefixSpan(), fpm.PrefixSpan())
    ]
    assert defaults[0] == defaults[1]
    assert {name for name in dir(fpm.PrefixSpan) if name[0] != "_"} <= set(dir(ml.PrefixSpan))
    with pytest.raises(InputError, match="array of arrays"):
        ml.PrefixSpan(sequenceCol="id").findFrequentSequentialPatterns(spark.range(1))
