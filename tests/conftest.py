import json
import os
from collections import namedtuple
from pathlib import Path

import findspark
import pyspark
import pytest
from hypothesis import HealthCheck, settings

import basketry.cli
from basketry.options import Connection
from basketry.engine.spark import session

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
Outcome = namedtuple("Outcome", "status out err")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow tests")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session")
def spark():
    # findspark alone would prefer a system Spark to the one that pip installed.
    findspark.init(os.environ.get("SPARK_HOME") or str(Path(pyspark.__file__).parent))
    remote = os.environ.get("SPARK_REMOTE")
    local = Connection(master="local[2]", conf=("spark.driver.memory=2g",))
    started = session.start(Connection(remote=remote) if remote else local)
    yield started
    started.stop()


@pytest.fixture(scope="session")
def public_data():
    folder = Path(os.environ.get("BASKETRY_DATA", ROOT.parent / "shared" / "data"))
    if not (folder / "cases.json").exists():
        pytest.skip("the public data sets are not here; BASKETRY_DATA names their folder")
    return folder


@pytest.fixture
def frame(spark):
    """Makes a DataFrame of baskets, on several partitions."""

    def make(baskets, partitions=3):
        kind = (
            "string" if any(isinstance(item, str) for basket in baskets for item in basket or ()) else "long"
        )
        rows = ", ".join(f"({at}, {_literal(basket)})" for at, basket in enumerate(baskets))
        values = f"SELECT cast(items AS array<{kind}>) AS items FROM VALUES {rows} AS baskets(id, items)"
        # SQL literals spare every scan a stage of Python workers.
        return spark.sql(values).repartition(partitions)

    return make


def _literal(basket):
    if basket is None:
        return "null"
    items = (json.dumps(item, ensure_ascii=False) for item in basket)
    return f"array({', '.join(items)})"


@pytest.fixture
def cli(spark, capsys):
    """Runs a command in this process, on the running session."""

    def run(*arguments):
        capsys.readouterr()
        status = basketry.cli.run(list(map(str, arguments)))
        return Outcome(status, *capsys.readouterr())

    return run
