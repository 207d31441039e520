"""One shop's baskets in every layout. They have named products, and a seed and a shape of their own."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from quest import Quest

from bench.workloads import FOLDER

_ONE_HOT_COLUMNS = 100
_WORKBOOK_ROWS = 2**20


@dataclass(frozen=True)
class Shop:
    baskets: int
    dense: bool = False

    def __truediv__(self, file: str) -> Path:
        folder = FOLDER / "inputs" / f"{'dense' if self.dense else 'shop'}-{self.baskets}"
        if not (folder / "_done").exists():
            folder.mkdir(parents=True, exist_ok=True)
            self._write(folder)
            (folder / "_done").touch()
        return folder / file

    def _write(self, folder: Path) -> None:
        shape = (25, 40, 30, 6) if self.dense else (8, 30_000, 800, 5)
        ids = pa.concat_arrays(list(Quest(self.baskets, *shape, seed=7).parts()))
        names = pa.array([f"Product no. {number}" for number in range(30_000)])
        lists, orders = pa.ListArray.from_arrays(ids.offsets, names.take(ids.values)), np.arange(self.baskets)
        table = pa.table({"order": orders, "store": orders % 20, "items": lists})
        pq.write_table(table, folder / "lists.parquet", row_group_size=250_000)
        table.to_pandas().to_json(folder / "lists.jsonl", orient="records", lines=True)
        cells = pc.binary_join(lists, ",")
        (folder / "lines.csv").write_text("\n".join(cells.to_pylist()))
        pyarrow.csv.write_csv(pa.table({"order": orders, "items": cells}), folder / "cells.csv")
        if self.baskets < _WORKBOOK_ROWS:
            sheet = pa.table({"order": orders, "items": cells}).to_pandas()
            sheet.to_excel(folder / "cells.xlsx", sheet_name="Sales", index=False, engine="xlsxwriter")
        owners = np.asarray(ids.value_parent_indices())
        days = (np.datetime64("2024-01-01") + owners * 366 // self.baskets).astype("datetime64[D]")
        about = {"store": owners % 20, "customer": owners * 7919 % (self.baskets // 10), "day": days}
        rows = pa.table(
            {"order": owners, **about, "sku": lists.values, "quantity": np.arange(len(owners)) % 50}
        )
        numbers = np.arange(len(names))
        products = {"sku": names, "name": [f"Name {at}" for at in numbers], "aisle": numbers % 23}
        pyarrow.csv.write_csv(pa.table(products), folder / "products.csv")
        people = {"order": orders, "age": orders * 31 % 70, "store": orders % 20, "card": orders % 3}
        pyarrow.csv.write_csv(pa.table(people), folder / "people.csv")
        pq.write_table(rows, folder / "long.parquet")
        pyarrow.csv.write_csv(rows, folder / "long.csv")
        values, marks = np.asarray(ids.values), {}
        for item in np.argsort(-np.bincount(values))[:_ONE_HOT_COLUMNS]:
            marks[names[item].as_py()] = np.bincount(owners[values == item], minlength=self.baskets)
        pyarrow.csv.write_csv(pa.table(marks), folder / "one-hot.csv")
