import json
import os
from collections import namedtuple
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import HealthCheck, settings

import basketry.cli
from basketry import local
from basketry.engine.embedded import EmbeddedEngine
from basketry.options import EngineOptions

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# Set before any Spark starts, so that no S3 client in any process asks a cloud's metadata service.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

ROOT = Path(__file__).parent.parent
Outcome = namedtuple("Outcome", "status out err")


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the slow tests")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "spark" in item.fixturenames:
            item.add_marker("spark")
        # Of the two processes that run the tests, only one starts each JVM, cluster or browser.
        if item.get_closest_marker("spark"):
            item.add_marker(pytest.mark.xdist_group("spark"))
        elif item.get_closest_marker("slow"):
            item.add_marker(pytest.mark.xdist_group(item.path.stem))
    if not config.getoption("--all"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


@pytest.fixture(scope="session")
def spark():
    import findspark
    import pyspark

    from basketry.engine.spark.starting import session

    # findspark alone would prefer a system Spark to the one that pip installed.
    findspark.init(os.environ.get("SPARK_HOME") or str(Path(pyspark.__file__).parent))
    remote = os.environ.get("SPARK_REMOTE")
    here = EngineOptions(master="local[2]", conf=("spark.driver.memory=2g",))
    started = session.start(EngineOptions(remote=remote) if remote else here)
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


@pytest.fixture(params=["embedded", pytest.param("spark", marks=pytest.mark.spark)])
def engine(request):
    """Each engine, with two cores."""
    if request.param == "embedded":
        return EmbeddedEngine(threads=2)
    from basketry.engine.spark.engine import SparkEngine

    return SparkEngine(request.getfixturevalue("spark"))


class Api:
    """The Python API of one engine. `api.mine(data, ...)` takes paths, lists of baskets or an Arrow table."""

    def __init__(self, engine, frame):
        self.engine, self._frame = engine, frame

    def data(self, data):
        """The data as this API takes it, in several partitions."""
        if isinstance(data, list) and not isinstance(data[0], str | Path):
            return self._frame(data) if self._frame else data
        if isinstance(data, pa.Table):
            if self._frame:
                from basketry.engine.spark.types import spark_schema

                rows = list(zip(*data.to_pydict().values(), strict=True))
                return self.engine.spark.createDataFrame(rows, spark_schema(data.schema)).repartition(3)
            return pa.Table.from_batches(data.to_batches(len(data) // 3 + 1), data.schema)
        return data

    def load(self, path, **options):
        return (
            basketry.load(self.engine.spark, path, **options) if self._frame else local.load(path, **options)
        )

    def __getattr__(self, name):
        function = getattr(basketry if self._frame else local, name)
        own = {"engine": "spark"} if self._frame else {"threads": 2}
        return lambda *data, **options: function(*map(self.data, data), **own | options)


@pytest.fixture
def api(engine, request):
    return Api(engine, request.getfixturevalue("frame") if engine.name == "spark" else None)


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. With `--engine spark` it needs the `spark` or `engine` fixture too."""

    def run(*arguments):
        capsys.readouterr()
        status = basketry.cli.run(list(map(str, arguments)))
        return Outcome(status, *capsys.readouterr())

    return run
