import json
import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

import oracle
from basketry.store.result import open_result

ROOT = Path(__file__).parents[2]


@pytest.fixture
def baskets(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("baskets.csv").write_text("a,b,c\na,,\n\na,c\nb,c\n[red]x\x1b,a\n")
    return "baskets.csv"


@pytest.mark.portable
def test_mine_rules_recommend_export_and_report_follow_one_another(engine, cli, baskets, tmp_path):
    on = ("--engine", engine.name)
    baskets, mined, ruled, out = (tmp_path / name for name in (baskets, "mined", "ruled", "out"))
    first = cli("mine", baskets, "--min-count", 1, "-o", mined, *on)
    assert first.status == 0, first.err
    assert "5 (skipped 1 blank" in first.out
    assert "[red]x " in first.out
    assert "Using projection" in first.err
    assert oracle.itemsets_of(open_result(mined).table("itemsets"))[("a",)] == 4

    assert cli("rules", mined, "--min-confidence", "50%", "--consequent", "c", "-o", ruled, *on).status == 0
    assert oracle.rules_of(open_result(ruled).table("rules")).keys() == {
        (s, ("c",)) for s in oracle.subsets("ab")
    }

    one = cli("recommend", ruled, "--cart", "a", "b")
    assert [line.split()[:3] for line in one.out.splitlines()[4:]] == [["1", "c", "100.0%"]]
    many = cli("recommend", ruled, baskets, "-o", out, *on)
    assert "Carts with no suggestion  3" in many.out
    assert open_result(out).table("recommendations")["item"].to_pylist() == ["c", "c"]

    assert cli("export", ruled, "--to", "rules.jsonl", "--limit", 1).status == 0
    assert json.loads(Path("rules.jsonl").read_text())["antecedent"] == ["b"]
    assert cli("report", ruled, "--to", "report.html").status == 0


def test_an_item_cannot_steer_the_terminal(cli, tmp_path):
    (path := tmp_path / "baskets.jsonl").write_text(json.dumps({"items": ["[red]x\x1b"]}))
    assert "[red]x\\x1b" in cli("mine", path, "--min-count", 1).out


def test_stdout_is_the_same_whatever_the_algorithm_finds_first(cli, baskets):
    mine = ["mine", baskets, "--min-count", 1, "--min-lift", 0, "--engine", "embedded", "--algorithm"]
    runs = [cli(*mine, algorithm).out for algorithm in ("auto", "pcy")]
    assert len({out[out.index("Top itemsets") :] for out in runs}) == 1


def test_a_result_is_replaced_only_when_asked_and_only_by_enough_rows(cli, baskets):
    mine = ["mine", baskets, "-o", "result", "--min-count"]
    assert cli(*mine, 1).status == 0
    assert cli(*mine, 2).status == 2
    assert cli(*mine, 2, "--overwrite", "--min-results", 6).status == 3
    assert open_result("result").manifest["min_count"] == 1
    assert cli("rules", "result", "--min-confidence", 1, "-o", "result", "--overwrite").status == 0
    assert open_result("result").has("rules")


@pytest.mark.parametrize(
    "empty",
    [["mine", "BASKETS", "--min-count", 99], ["rules", "result", "--min-lift", 99]],
    ids=["mine", "rules"],
)
def test_an_empty_result_replaces_a_good_one_only_with_min_results_0(cli, baskets, empty):
    assert cli("mine", baskets, "--min-count", 1, "--min-results", 0, "-o", "result").status == 0
    replace = [*(baskets if word == "BASKETS" else word for word in empty), "-o", "result", "--overwrite"]
    refusal = cli(*replace)
    assert (refusal.status, "--min-results 0" in refusal.err) == (3, True)
    assert open_result("result").rows("itemsets") > 0
    assert cli(*replace, "--min-results", 0).status == 0
    assert cli(*replace).status == 0


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path, encoding):
    (tmp_path / "baskets.csv").write_text("茶,café\n" * 3, encoding="utf-8")
    mine = [sys.executable, "-m", "basketry", "mine", tmp_path / "baskets.csv", "--min-count", "1"]
    run = partial(subprocess.check_output, env=os.environ | {"PYTHONIOENCODING": encoding}, encoding=encoding)
    assert "\\u8336" in run(mine)
    assert ["café", "茶"] in [row["items"] for row in json.loads(run([*mine, "--json"]))["top_itemsets"]]


def test_rules_of_a_condensed_result_print_the_mine_command_that_gives_them(cli, baskets):
    cli("mine", baskets, "--min-support", "20%", "--kind", "maximal", "-o", "result")
    refused = cli("rules", "result", "--min-confidence", 0.9)
    assert refused.status == 2
    assert cli(*shlex.split(refused.err.splitlines()[-1])[1:]).status == 0
    assert open_result("NEW").manifest["request"] == {
        "min_support": 0.2,
        "kind": "maximal",
        "min_confidence": 0.9,
    }


def test_the_command_line_wins_over_a_config_file(cli, baskets):
    Path("job.toml").write_text(
        'input = "baskets.csv"\noutput = "result"\nmin-count = 1\nexclude = "a"\nmax_length = 1\n'
    )
    assert cli("mine", "--config", "job.toml", "--min-count", 3).status == 0
    assert oracle.itemsets_of(open_result("result").table("itemsets")) == {("c",): 3}


def test_json_is_one_object_with_the_summary_and_the_top_rows(cli, baskets):
    cli("mine", baskets, "--min-count", 2, "-o", "result")
    for command in (["mine", baskets, "--min-count", 2], ["rules", "result"]):
        summary = json.loads(cli(*command, "--min-confidence", 1, "--json").out)
        assert (summary["baskets"], summary["itemsets"], summary["rules"]) == (5, 5, 1)
        assert summary["top_rules"][0]["antecedent"] == ["b"]


def test_help_shows_the_main_flags_first(cli):
    shown = cli("mine", "--help").out
    assert max(map(shown.index, ["--min-support", "--basket", "--output"])) < shown.index("--top-k")


def test_the_example_config_runs(spark, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert cli("mine", "--config", "conf/job.toml", "-o", tmp_path / "result").status == 0
    assert open_result(tmp_path / "result").rows("rules") > 10


def test_inspect_shows_an_explosion_and_a_command_that_works(cli, tmp_path):
    rows = [(order, sku) for order in range(100) for sku in range(60 if order < 2 else 3)]
    (path := tmp_path / "my orders.csv").write_text(
        "order_id,sku\n" + "".join(f"{o},s{s}\n" for o, s in rows)
    )
    shown = cli("inspect", path).out
    assert "explodes" in shown
    assert "60 at most" in shown
    assert "Itemsets       7\n" in cli(*shlex.split(shown.splitlines()[-1])[1:]).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("mine baskets.csv", "--min-support 1%"),
        ("mine baskets.csv --min-support 5", "5% for a share of the baskets, or --min-count 5"),
        ("mine baskets.csv --min-count 1.5", "whole number"),
        ("mine baskets.csv --top-k 3 --kind maximal", "--kind closed"),
        ("mine baskets.csv --min-count 1 --algoritm son", "--algorithm"),
        ("mine absent.csv --min-count 1", "absent.csv"),
        ("mine empty.csv --min-count 1", "empty"),
        ("mine baskets.csv --min-count 1 -o taken", "Basketry result"),
        ("mine baskets.csv --config bad.toml", "Did you mean min-count?"),
        ("mine baskets.csv --min-count 1 --engine spark", "Java 17"),
        ("mine absent.csv --min-count 1 --engine spark", "absent.csv"),
        ("mine baskets.csv --min-count 1 --min-count 2", "given 2 times"),
        ("rules absent", "no result at"),
        ("recommend absent", "--cart"),
    ],
)
def test_a_mistake_gets_a_short_message_and_status_2_before_spark_starts(baskets, arguments, cause):
    Path("empty.csv").touch()
    Path("taken/notes").mkdir(parents=True)
    Path("bad.toml").write_text("mincount = 1")
    # There is no Java to start, so each refusal must come without it.
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("SPARK", "PYSPARK"))} | {
        "JAVA_HOME": os.getcwd()
    }
    ran = subprocess.run(
        [sys.executable, "-m", "basketry", *arguments.split()],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert (ran.returncode, ran.stdout) == (2, "")
    assert cause in ran.stderr
    assert len(ran.stderr.splitlines()) <= 3


def test_no_logger_of_py4j_prints_its_traceback():
    code = "from basketry.engine.spark.starting.launch import silence_libraries\n"
    code += "import logging; silence_libraries()\n"
    code += (
        "for name in ('', 'py4j.clientserver', 'SQLQueryContextLogger'): logging.getLogger(name).error('x')"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (ran.returncode, ran.stderr) == (0, "")
