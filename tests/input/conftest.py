import pytest
from pyspark import cloudpickle

from basketry.input import frame_source, read_source
from basketry.options import split_options
from basketry.options import CatalogOptions, InputOptions
from basketry.engine.spark.failures import unmarked_errors
from basketry.engine.embedded import Tasks


class Read:
    """A Source, read to its end as a task would read it."""

    def __init__(self, source, driver_memory):
        self.source = source
        with unmarked_errors():
            batches = source.batches.on_driver(driver_memory).collect()
        if isinstance(source.batches, Tasks):
            # What threads ran must be fit to send to executors too.
            cloudpickle.loads(cloudpickle.dumps(source.batches.spread().read))
        everything = [row for batch in batches for row in batch.to_pylist()]
        self.skipped = sum(row.get("skipped", row["items"] is None) for row in everything)
        self.rows = [row for row in everything if row["items"] is not None]
        for row in self.rows:
            items = (item.strip() if source.from_text and item else item for item in row["items"])
            row["items"] = sorted({item for item in items if item not in (None, "")})

    @property
    def baskets(self):
        return sorted(row["items"] for row in self.rows)

    def by(self, *columns):
        return sorted(((*(row[name] for name in columns), row["items"]) for row in self.rows), key=repr)


@pytest.fixture
def read(spark):
    def read(origin, keys=False, driver_memory=2**30, **flags):
        reading, naming = split_options(flags, InputOptions, CatalogOptions)
        if hasattr(origin, "sparkSession"):
            return Read(frame_source(origin, reading, naming, keys), driver_memory)
        paths = origin if isinstance(origin, list) else [origin]
        return Read(read_source(spark, list(map(str, paths)), reading, naming, keys), driver_memory)

    return read


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
