import pyarrow as pa
import pytest
import xlsxwriter

from basketry.engine.embedded import EmbeddedEngine
from basketry.errors import InputError
from basketry.input import Input
from basketry.options import CatalogOptions, InputOptions, split_options


class Read:
    """An input, read to its end and cleaned as the miner would have it."""

    def __init__(self, opened):
        self.source = opened.source
        everything = [row for batch in self.source.batches.collect() for row in batch.to_pylist()]
        self.skipped = sum(row.get("skipped", row["items"] is None) for row in everything)
        self.rows = [row for row in everything if row["items"] is not None]
        items = pa.array([row["items"] for row in self.rows], pa.list_(self.source.item_type))
        clean = pa.ListArray.from_arrays(items.offsets, opened.cleaning(items.values)).to_pylist()
        for row, items in zip(self.rows, clean, strict=True):
            row["entries"], row["items"] = items, sorted(set(items) - {None})

    @property
    def baskets(self):
        return sorted(row["items"] for row in self.rows)

    def by(self, *columns):
        return sorted(((*(row[name] for name in columns), row["items"]) for row in self.rows), key=repr)


@pytest.fixture(scope="session")
def read():
    """By default on the embedded engine, with tasks so small that every file is split."""
    embedded = EmbeddedEngine(threads=3)
    embedded.least_task_bytes = 16

    def read(data, keys=False, value=None, engine=embedded, **options):
        if not hasattr(data, "schema_of"):
            data = list(map(str, data if isinstance(data, list) else [data]))
        return Read(Input(engine, data, *split_options(options, InputOptions, CatalogOptions), keys, value))

    return read


@pytest.fixture(scope="session")
def advised(read):
    """The baskets after one refusal, with the options of its first advice."""

    def advised(data, **options):
        with pytest.raises(InputError) as refusal:
            read(data, **options)
        return read(data, **options | refusal.value.tries[0]).baskets

    return advised


@pytest.fixture
def write(tmp_path):
    def write(content, name="input.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def workbook(tmp_path):
    """Writes sheets of rows, which may be keyed by their first cells. A sheet named Hidden is hidden."""

    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
            for title, rows in sheets.items():
                sheet = book.add_worksheet(title)
                for place, row in rows.items() if isinstance(rows, dict) else enumerate(rows, 1):
                    sheet.write_row(place if isinstance(place, str) else f"A{place}", row)
                if title.startswith("Hidden"):
                    sheet.hide()
        return tmp_path / "book.xlsx"

    return workbook
