import pytest

from basketry.engine.embedded import EmbeddedEngine
from basketry.input.opening import open_table
from basketry.input.where import selected


@pytest.fixture
def table_of(tmp_path):
    def table_of(text, engine=None):
        (path := tmp_path / "sales.csv").write_text(text)
        return open_table(engine or EmbeddedEngine(), str(path))

    return table_of


@pytest.fixture
def passing(table_of):
    """The first cells of the rows that pass, joined."""

    def passing(where, table, engine=None):
        engine = engine or EmbeddedEngine(threads=2)
        table = table_of(table, engine) if isinstance(table, str) else table
        batches = selected(engine, table, [0], where=where)[0].collect()
        return "".join(sorted(cell for batch in batches for cell in batch[0].to_pylist()))

    return passing
