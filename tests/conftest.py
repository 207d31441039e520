import os
from pathlib import Path

import findspark
import pyspark
import pytest
from hypothesis import HealthCheck, settings

from basketry.request import Connection
from basketry.spark import session

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent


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
