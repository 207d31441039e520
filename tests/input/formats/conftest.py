import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from basketry.engine.embedded import EmbeddedEngine
from basketry.engine.table import Table
from basketry.input import Input
from basketry.options import CatalogOptions, InputOptions, split_options


@pytest.fixture
def embedded():
    """The embedded engine, with tasks so small that every input is split."""
    engine = EmbeddedEngine(threads=3)
    engine.least_task_bytes = 16
    return engine


@pytest.fixture
def baskets(embedded):
    """Reads an input to its sorted baskets, each after its segment if there is one."""

    def baskets(data, engine=embedded, **options):
        data = data if isinstance(data, Table) else list(map(str, data if isinstance(data, list) else [data]))
        opened = Input(engine, data, *split_options(options, InputOptions, CatalogOptions))
        found = []
        for batch in opened.source.batches.collect():
            for row in batch.to_pylist():
                if row["items"] is not None:
                    items = opened.cleaning(pa.array(row["items"], opened.source.item_type))
                    items = sorted(set(items.drop_null().to_pylist()))
                    found.append((row["segment"], items) if "segment" in row else items)
        return sorted(found, key=repr)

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
