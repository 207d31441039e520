"""The built wheel, the lowest versions that it allows, Spark 3.5 among them, and Spark Connect."""

import json
import re
import socket
import sys
import zipfile
from pathlib import Path

import psutil
import pyspark
import pytest

from cluster.rigs import ROOT, environment, installed, listening, python_with, run, running, wait_until

pytestmark = pytest.mark.slow

# The requirements that have a floor and no condition, from the list of dependencies and the extra for Delta.
FLOORS = dict(
    re.findall(r'^(?:    |delta = \[)"([\w-]+)>=([\d.]+)"', (ROOT / "pyproject.toml").read_text(), re.M)
)
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run([*PIP, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], folder / "log")
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def lowest(wheel, tmp_path_factory):
    """A Python that had the lowest allowed version of every dependency, and then installed the wheel."""
    folder = tmp_path_factory.mktemp("lowest")
    python = python_with(folder / "python", installed() - {"basketry", "py4j", *FLOORS})
    install = [python, "-m", "pip", "--disable-pip-version-check", "install", "--no-compile"]
    # The tests' own libraries are named so that pip finds versions of them that suit the floors.
    pins = [f"{name}=={version}" for name, version in FLOORS.items()]
    run([*install, *pins, "mlxtend", "scipy"], folder / "floors.log")
    run([*install, wheel], folder / "wheel.log")
    return python


@pytest.fixture
def connect_url(tmp_path):
    """A server whose Python lacks Basketry. Without Numba too, such small inputs are done sooner."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    home, log = Path(pyspark.__file__).parent, tmp_path / "server.log"
    python = python_with(tmp_path / "server", installed() - {"basketry", "pyspark", "py4j", "numba"})
    settings = {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
        "spark.sql.shuffle.partitions": 2,
        "spark.ui.enabled": "false",
    }
    command = [home / "bin" / "spark-submit", "--master", "local[2]", "--driver-memory", "2g"]
    command += [word for name, value in settings.items() for word in ("--conf", f"{name}={value}")]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    env = environment(SPARK_HOME=home, SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=python)
    with running(command, log, env, cwd=tmp_path) as server:
        wait_until(lambda: "Spark Connect server started" in log.read_text(), server, log)
        assert listening([psutil.Process(server.pid)]) == {"127.0.0.1"}
        yield f"sc://127.0.0.1:{port}"
        server.terminate()
        server.wait(30)


def run_tests(marks, python, folder, env, ignored=()):
    # pytest's status is not 0 if it finds no such test.
    command = [python, "-m", "pytest", "-m", marks, "-q", "--tb=short", "-p", "no:cacheprovider"]
    command += [f"--ignore={ROOT / 'tests' / name}" for name in ignored]
    said = run([*command, "--basetemp", folder / "tests"], folder / "tests.log", env)
    assert " passed" in said.splitlines()[-1]


def test_the_wheel_is_pure_python(wheel):
    assert wheel.name.endswith("-py3-none-any.whl")
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if name.endswith((".so", ".pyd", ".jar"))]


def test_installing_the_wheel_leaves_pyspark_3_5_in_place(lowest, tmp_path):
    code = "import basketry, pyspark; print(pyspark.__version__, basketry.__file__)"
    version, source = run([lowest, "-c", code], tmp_path / "log", cwd=tmp_path).split()
    assert version.startswith("3.5.")
    assert Path(source).is_relative_to(lowest.parent.parent)


def test_the_wheel_runs_the_main_job_outside_the_checkout(lowest, tmp_path):
    (tmp_path / "mine.py").write_bytes((ROOT / "jobs" / "mine.py").read_bytes())
    (tmp_path / "baskets.csv").write_text("a,b\na,b\na,c\n")
    command = [ROOT / "scripts" / "submit", "mine.py", "baskets.csv", "--min-count", "2", "-o", "result"]
    run(command, tmp_path / "log", environment(BASKETRY_VENV=lowest.parent.parent), cwd=tmp_path)
    assert json.loads((tmp_path / "result" / "manifest.json").read_text())["tables"]["itemsets"]["rows"] == 3


def test_the_embedded_engine_passes_its_tests_on_the_lowest_versions(lowest, tmp_path):
    # These take long, and try file locks, prose and statistics, which no library's version changes.
    ignored = ("store/test_commit.py", "store/test_signals.py", "test_docs.py", "chance/test_claims.py")
    run_tests("not spark", lowest, tmp_path, environment(), ignored)


def test_the_portable_tests_pass_on_spark_3_5(lowest, tmp_path):
    run_tests("portable and spark", lowest, tmp_path, environment())


def test_the_portable_tests_pass_on_spark_connect(connect_url, tmp_path):
    run_tests("portable and spark", sys.executable, tmp_path, environment(SPARK_REMOTE=connect_url))
