import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from basketry.engine.embedded import EmbeddedEngine


@pytest.fixture
def embedded():
    """The embedded engine, with tasks so small that every input is split."""
    engine = EmbeddedEngine(threads=3)
    engine.least_task_bytes = 16
    return engine


@pytest.fixture
def baskets(read, embedded):
    """Reads an input to its sorted baskets, each after its segment if there is one."""

    def baskets(data, engine=embedded, **options):
        found = read(data, engine=engine, **options)
        return found.by("segment") if "by" in options else sorted(found.baskets, key=repr)

    return baskets


@pytest.fixture
def put(tmp_path):
    """Writes text, bytes, or columns as Parquet."""

    def put(name, content=None, **columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if columns:
            pq.write_table(pa.table(columns), path, row_group_size=2)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return put
