import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import basketry
import oracle
from basketry.store.result import open_result

BASKETS = oracle.random_baskets(2, 3000, 30, 5)


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "baskets.jsonl").write_text("".join(json.dumps({"items": b}) + "\n" for b in BASKETS))
    return path


@pytest.fixture
def mine(cli, path, tmp_path):
    def run(*flags):
        outcome = cli("mine", path, "--min-count", 20, "-o", tmp_path / "result", *flags)
        assert outcome.status == 0, outcome.err
        stored = open_result(tmp_path / "result")
        assert oracle.itemsets_of(stored.table("itemsets")) == oracle.frequent(BASKETS, 20)
        assert stored.manifest["engine_reason"] in outcome.err
        return stored.manifest["engine"], stored.manifest["engine_reason"]

    return run


@pytest.mark.parametrize("flags", [[], ["--engine", "embedded", "--algorithm", "son"]])
def test_the_embedded_engine_comes_first(mine, flags):
    assert mine(*flags)[0] == "embedded"


@pytest.mark.parametrize(
    ("flags", "reason"),
    [
        ("--engine spark", "asked for"),
        ("--algorithm son", "--algorithm son"),
        ("--conf a=b", "--conf"),
        ("--memory 40k", "40 KiB"),
    ],
)
def test_spark_is_chosen_with_its_reason(spark, mine, flags, reason):
    engine, said = mine(*flags.split())
    assert (engine, reason in said) == ("spark", True)


def without_java(*arguments):
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("SPARK", "PYSPARK"))
    }
    program = "import sys, basketry.cli as cli; status = cli.run(sys.argv[1:])\n"
    program += "print('pyspark' in sys.modules); sys.exit(status)"
    command = [sys.executable, "-c", program, *map(str, arguments)]
    return subprocess.run(
        command, env=environment | {"JAVA_HOME": str(Path(__file__).parent)}, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("flags", "status", "said"), [([], 0, "embedded"), (["--memory", "40k"], 3, "Java 17")]
)
def test_without_java_a_run_ends_or_is_refused_and_never_imports_pyspark(path, flags, status, said):
    ran = without_java("mine", path, "--min-count", 20, *flags)
    assert (ran.returncode, ran.stdout.splitlines()[-1], said in ran.stderr) == (status, "False", True)


def test_the_embedded_engine_when_named_never_hands_over(cli, path):
    outgrown = cli("mine", path, "--min-count", 20, "--engine", "embedded", "--memory", "40k")
    assert (outgrown.status, "--memory" in outgrown.err) == (3, True)


def test_small_packed_baskets_go_to_the_driver_unless_an_algorithm_is_named(frame):
    runs = [
        basketry.mine(frame(BASKETS[:99]), min_count=3, algorithm=name) for name in ("auto", "projection")
    ]
    assert [run.manifest["details"].get("mined_on") for run in runs] == ["the driver", None]
    assert oracle.itemsets_of(runs[0].itemsets) == oracle.frequent(BASKETS[:99], 3)


def test_a_source_that_only_looks_small_stays_on_the_executors(spark):
    baskets = spark.range(40).selectExpr("sequence(id * 100, id * 100 + 100) AS items")
    result = basketry.mine(baskets, min_count=2, task_memory="64k")
    assert (result.itemsets.count(), "mined_on" in result.manifest["details"]) == (39, False)


def test_rules_that_outgrow_a_local_driver_are_made_on_the_executors(spark, tmp_path):
    (path := tmp_path / "baskets.txt").write_text("1 2 3 4 5 6 7 8 9\n" * 2)
    result = basketry.mine(path, spark=spark, min_count=2, memory="100k")
    assert result.manifest["engine"] == "embedded"
    assert result.rules(drop_redundant=True).count() == 9 * 8
