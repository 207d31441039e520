"""A real master and two workers. `local[*]` hides missing files, and never loses a task."""

import csv
import json
import os
import signal
import sys
import tarfile
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pyspark
import pytest
import xlsxwriter

import oracle
from basketry import local
from basketry.store.result import open_result
from cluster.rigs import (
    GROCERIES,
    NO_HOME,
    ROOT,
    daemons,
    environment,
    executors,
    installed,
    listening,
    python_with,
    run,
    running,
    wait_until,
)

pytestmark = pytest.mark.slow

SUBMIT, JOBS = ROOT / "scripts" / "submit", ROOT / "jobs"
BASKETS = list(csv.reader(GROCERIES.read_text().splitlines()))
MIN_COUNT, MANY_MIN_COUNT, SECRET = 90, 2000, "hunter2"
THRESHOLD = ["--min-count", MIN_COUNT]
RECEIPTS = [GROCERIES.with_name("receipts.csv"), "--basket", "receipt", "--item", "sku"]


@pytest.fixture(scope="module")
def known():
    return oracle.frequent(BASKETS, MIN_COUNT)


@pytest.fixture(scope="module")
def many_baskets(tmp_path_factory):
    """Enough baskets that a pass lasts a while."""
    folder, random = tmp_path_factory.mktemp("many"), np.random.default_rng(1)
    for part in range(4):
        items = (random.random(1_200_000) ** 2 * 100).astype(np.int32)
        lists = pa.ListArray.from_arrays(np.arange(0, len(items) + 1, 12, dtype=np.int32), items)
        pq.write_table(pa.table({"items": lists}), folder / f"{part}.parquet")
    return folder


@pytest.fixture(scope="module")
def without_numba(tmp_path_factory):
    return python_with(tmp_path_factory.mktemp("executors") / "python", ["numpy", "pyarrow"])


@pytest.fixture(scope="module")
def ran(cluster, dist, many_baskets, tmp_path_factory):
    """One application, which gets everything from the packed environment and runs every job."""
    folder = tmp_path_factory.mktemp("application")
    (folder / "groceries.csv").write_bytes(GROCERIES.read_bytes())
    (folder / "later.csv").write_text("gin,limes\n" * 7)
    with xlsxwriter.Workbook(folder / "groceries.xlsx") as book:
        sheet = book.add_worksheet()
        for row, basket in enumerate(BASKETS):
            sheet.write_row(row, 0, basket)
    mount = f"viewfs://me:{SECRET}@sales/mount"
    plan = {name: [name, GROCERIES, *THRESHOLD] for name in ("apriori", "pcy", "toivonen", "sample")} | {
        "son": ["son", GROCERIES, *THRESHOLD, "--chunks", "2"],
        "mine": ["mine", GROCERIES, *THRESHOLD, "--min-confidence", "0.5"],
        "projection": ["mine", GROCERIES, *THRESHOLD, "--algorithm", "projection"],
        "rules": ["rules", folder / "mine", "--min-confidence", "0.7"],
        "recommend": ["recommend", folder / "mine", GROCERIES, "--limit", "1"],
        "companions": ["companions", GROCERIES],
        "bundles": ["bundles", *RECEIPTS, "--value", "price", *THRESHOLD],
        "substitutes": ["substitutes", *RECEIPTS, "--customer", "customer"],
        "baskets": ["baskets", folder / "mine", "--with", "gin", "limes", "--to", folder / "baskets.parquet"],
        "evaluate": ["evaluate", folder / "mine", GROCERIES, folder / "later.csv", "--json"],
        "workbook": ["mine", folder / "groceries.xlsx", *THRESHOLD],
        "viewfs": ["mine", f"{mount}/groceries.csv", *THRESHOLD, "-o", f"{mount}/viewfs"],
        "absent": ["mine", f"{mount}/absent.csv", *THRESHOLD, "--verbose"],
        "killed": ["apriori", many_baskets, "--min-count", MANY_MIN_COUNT],
        # Each list is one customer's items in order, and all of them are too many for one task.
        "killed-sequences": [
            "sequences",
            many_baskets,
            "--min-count",
            MANY_MIN_COUNT,
            "--task-memory",
            "64m",
        ],
    }
    for name, (job, *words) in plan.items():
        words += [] if "-o" in words or job in ("evaluate", "baskets") else ["-o", folder / name]
        plan[name] = [str(JOBS / f"{job}.py"), *map(str, words), "--conf", f"spark.store.password={SECRET}"]
    (folder / "plan.json").write_text(json.dumps(plan))
    settings = [
        f"spark.hadoop.fs.viewfs.mounttable.me:{SECRET}@sales.link./mount={folder.as_uri()}",
        f"spark.hadoop.fs.s3a.secret.key={SECRET}",
        # The killer needs to see a task as soon as it starts.
        "spark.ui.liveUpdate.period=0",
        *event_log(folder),
    ]
    command = [SUBMIT, "--properties-file", ROOT / "conf" / "standalone.properties", "--master", cluster.url]
    script = [Path(__file__).with_name("application.py"), folder / "plan.json", folder / "report.json"]
    env = environment(BASKETRY_DIST=dist, BASKETRY_CLUSTER=cluster.state)
    said = run([*command, *confs(settings), *script], folder / "log", env)
    report = json.loads((folder / "report.json").read_text())

    def table(name, which="itemsets"):
        assert report[name]["status"] == 0, report[name]["said"]
        return open_result(folder / name).table(which)

    return SimpleNamespace(folder=folder, plan=plan, report=report, said=said, table=table)


def confs(settings):
    return [word for setting in settings for word in ("--conf", setting)]


def event_log(folder):
    (folder / "events").mkdir()
    wanted = {"enabled": "true", "dir": folder / "events", "compress": "false", "rolling.enabled": "false"}
    return [f"spark.eventLog.{name}={value}" for name, value in wanted.items()]


def events(folder, kind):
    lines = [line for log in folder.glob("events/app-*") for line in log.read_text().split("\n")[:-1]]
    return [json.loads(line) for line in lines if line.startswith(f'{{"Event":"SparkListener{kind}"')]


def test_the_master_and_both_workers_listen_only_on_loopback(cluster):
    assert [listening([each]) for each in daemons(cluster.state)] == [{"127.0.0.1"}] * 3


def test_a_second_start_is_refused(cluster, tmp_path):
    said = run([ROOT / "scripts" / "cluster", "start"], tmp_path / "log", cluster.env, status=2)
    assert "running already" in said


def test_a_client_without_the_secret_runs_nothing(cluster, tmp_path):
    assert cluster.state.stat().st_mode & 0o077 == 0
    command = [sys.executable, "-m", "basketry", "mine", GROCERIES, *THRESHOLD, "--master", cluster.url]
    log = cluster.state / "master.log"
    start = len(log.read_text())
    with running(command, tmp_path / "log") as process:
        # Spark would keep trying for a minute.
        wait_until(lambda: "Expected SaslMessage" in log.read_text()[start:], process, tmp_path / "log")
    assert "Registering app" not in log.read_text()[start:]


def test_the_packed_environment_has_compiled_python_and_no_spark_of_its_own(dist):
    with tarfile.open(dist / "environment.tar.gz", "r|gz") as archive:
        names = [Path(member.name) for member in archive]
    compiled = {name.parts[1] for name in names if name.suffix == ".pyc"}
    assert compiled >= {"basketry", "numpy", "pyarrow", "numba"}
    assert not {part for name in names for part in name.parts[1:2]} & {"pyspark", "py4j"}


def test_every_job_is_among_those_run(ran):
    assert {Path(command[0]) for command in ran.plan.values()} == set(JOBS.glob("*.py"))


def test_bundles_substitutes_and_baskets_are_those_of_the_embedded_engine(ran):
    path, long = RECEIPTS[0], {"basket": "receipt", "item": "sku"}
    for name, options in {
        "bundles": {"value": "price", "min_count": MIN_COUNT},
        "substitutes": {"customer": "customer"},
    }.items():
        expected = getattr(local, name)(path, **long, **options).table(name)
        assert sorted(ran.table(name, name)["freq"].to_pylist()) == sorted(expected["freq"].to_pylist()) != []
    assert len(pq.read_table(ran.folder / "baskets.parquet")) == sum(
        {"gin", "limes"} <= set(b) for b in BASKETS
    )


def test_executors_without_a_home_compile_the_shipped_kernels_and_cache_them(ran, cluster):
    for facts in ran.report["executors"]:
        assert facts["home"] == NO_HOME
        assert Path(facts["source"]).is_relative_to(cluster.state)
        assert facts["compiled"]
        assert facts["kernels"] > 0


def test_the_driver_and_executors_listen_only_on_loopback(ran):
    assert ran.report["listening"] == ["127.0.0.1"]


@pytest.mark.parametrize(
    "name", ["mine", "projection", "son", "apriori", "pcy", "toivonen", "workbook", "viewfs"]
)
def test_an_exact_job_gives_the_known_answer(ran, known, name):
    assert oracle.itemsets_of(ran.table(name)) == known


def test_the_sample_job_gives_most_of_the_known_answer_and_nothing_else(ran, known):
    found = oracle.itemsets_of(ran.table("sample"))
    assert found.items() <= known.items()
    assert len(found) > len(known) / 2


def test_the_rules_job_gives_the_known_rules(ran, known):
    assert oracle.rules_of(ran.table("rules", "rules")) == oracle.rules(BASKETS, known, 0.7)


def test_the_recommend_job_gives_each_cart_its_most_confident_rule(ran, known):
    rules, best = oracle.rules(BASKETS, known, 0.5), []
    for cart in map(set, BASKETS):
        fitting = [
            n[0] / n[1] for (left, right), n in rules.items() if cart >= {*left} and right[0] not in cart
        ]
        best += sorted(fitting)[-1:]
    assert sorted(ran.table("recommend", "recommendations")["confidence"].to_pylist()) == sorted(best)


def test_the_companions_and_evaluate_jobs_agree_with_the_embedded_engine(ran):
    order = [("item", "ascending"), ("rank", "ascending")]
    counts = ["item", "companion", "freq"]
    found, expected = ran.table("companions", "companions"), local.companions(GROCERIES).table("companions")
    assert (
        found.sort_by(order).select(counts).to_pylist() == expected.sort_by(order).select(counts).to_pylist()
    )
    (summary,) = [line for line in ran.report["evaluate"]["said"].splitlines() if line.startswith("{")]
    assert (json.loads(summary)["carts"], json.loads(summary)["mined"]) == (7, len(BASKETS))


def test_an_executor_killed_in_the_middle_of_a_pass_changes_no_count(ran, many_baskets):
    found = oracle.itemsets_of(ran.table("killed"))
    reasons = {event["Task End Reason"]["Reason"] for event in events(ran.folder, "TaskEnd")}
    assert "ExecutorLostFailure" in reasons
    expected = local.mine(pq.read_table(many_baskets), min_count=MANY_MIN_COUNT)
    assert found == oracle.itemsets_of(expected.itemsets)
    assert max(map(len, found)) > 2


def test_an_executor_killed_while_sequences_are_counted_changes_no_row(ran, many_baskets):
    found = ran.table("killed-sequences", "sequences").to_pylist()
    failures = [event for event in events(ran.folder, "TaskEnd") if "Executor ID" in event["Task End Reason"]]
    assert len({event["Task End Reason"]["Executor ID"] for event in failures}) == 2
    expected = local.sequences(pq.read_table(many_baskets), min_count=MANY_MIN_COUNT).sequences.to_pylist()
    assert sorted(map(str, found)) == sorted(map(str, expected))
    assert max(len(row["sequence"]) for row in found) > 2


def test_no_credential_reaches_a_manifest_or_a_line_of_ours(ran):
    assert ran.report["absent"]["status"] == 2
    manifests = [file.read_text() for file in ran.folder.glob("*/manifest.json")]
    assert any("viewfs://***@sales/mount/groceries.csv" in manifest for manifest in manifests)
    texts = [*manifests, *(ran.report[name]["said"] for name in ran.plan), ran.said]
    assert [text for text in texts if SECRET in text] == []


def test_scripts_submit_keeps_spark_quiet(ran):
    assert " INFO " not in ran.said
    assert "\tat " not in ran.said


def test_the_zip_alone_serves_the_driver_and_executors_without_numba_warn_once(
    cluster, dist, without_numba, known, tmp_path
):
    driver = python_with(tmp_path / "driver", installed() - {"basketry", "pyspark", "py4j"})
    home = Path(pyspark.__file__).parent
    env = environment(
        SPARK_HOME=home,
        SPARK_LOCAL_IP="127.0.0.1",
        PYSPARK_DRIVER_PYTHON=driver,
        PYSPARK_PYTHON=without_numba,
        **cluster.client,
    )
    command = [home / "bin" / "spark-submit", "--master", cluster.url, "--py-files", dist / "basketry.zip"]
    job = [JOBS / "mine.py", GROCERIES, *THRESHOLD, "--min-confidence", "0.5", "-o", "result"]
    said = run(command + job, tmp_path / "log", env, cwd=tmp_path)
    (warning,) = [line for line in said.splitlines() if "Warning:" in line]
    assert "no Numba" in warning
    result = open_result(tmp_path / "result")
    assert oracle.itemsets_of(result.table("itemsets")) == known
    assert oracle.rules_of(result.table("rules")) == oracle.rules(BASKETS, known, 0.5)


def test_missing_numpy_and_pyarrow_are_found_at_the_start_and_explained(cluster, tmp_path):
    job = [JOBS / "mine.py", GROCERIES.as_uri(), *THRESHOLD, "-o", tmp_path / "result"]
    env = environment(BASKETRY_DIST=tmp_path / "nothing packed", BASKETRY_CLUSTER=cluster.state)
    said = run([SUBMIT, "--master", cluster.url, *job], tmp_path / "log", env, status=2)
    assert "cannot import numpy and pyarrow" in said
    assert "scripts/package" in said
    assert "Read and pack" not in said
    assert "Traceback" not in said


def test_ctrl_c_cancels_the_spark_jobs_and_leaves_the_earlier_result(
    cluster, without_numba, many_baskets, known, tmp_path
):
    def contents():
        return {file: file.read_bytes() for file in result.rglob("*") if file.is_file()}

    def under_way():
        return len(events(tmp_path, "JobStart")) > len(events(tmp_path, "JobEnd"))

    result, log = tmp_path / "result", tmp_path / "log"
    local.mine(BASKETS, min_count=MIN_COUNT).save(result)
    earlier = contents()
    # Without Numba this would take many minutes. Nothing ships Basketry here, so it sends itself.
    command = [sys.executable, "-m", "basketry", "mine", many_baskets / "0.parquet", "--min-count", 50]
    settings = [*event_log(tmp_path), f"spark.store.password={SECRET}"]
    # A named algorithm keeps the search off the driver.
    command += ["--algorithm", "projection"]
    command += ["-o", result, "--overwrite", "--master", cluster.url, *confs(settings)]
    with running(command, log, environment(PYSPARK_PYTHON=without_numba, **cluster.client)) as process:
        wait_until(lambda: "Count items" in log.read_text() and under_way(), process, log)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(30) == 130, log.read_text()
    assert "Interrupted" in log.read_text()
    assert "Traceback" not in log.read_text()
    assert SECRET not in log.read_text()
    assert "cancel" in events(tmp_path, "JobEnd")[-1]["Job Result"]["Exception"]["Message"]
    deadline = time.monotonic() + 30
    while executors(cluster.state):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert contents() == earlier
    assert oracle.itemsets_of(open_result(result).table("itemsets")) == known
