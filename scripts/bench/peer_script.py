"""What an analyst would write in place of Basketry: read, mine with rusket or pyfim, and write the sets.

python peer_script.py rusket|pyfim INPUT MIN_COUNT OUTPUT. It prints the number of itemsets.
"""

import sys

miner, path, min_count, output = sys.argv[1], sys.argv[2], int(sys.argv[3]), sys.argv[4]
is_table = path.endswith(("long.csv", ".parquet"))

if is_table or miner == "rusket":
    import polars as pl

    if is_table:
        rows = (pl.scan_parquet if path.endswith(".parquet") else pl.scan_csv)(path).select("order", "sku")
    else:
        lines = pl.scan_csv(
            path, has_header=False, separator="\x01", new_columns=["line"], infer_schema=False
        )
        rows = lines.with_row_index("order").select("order", sku=pl.col("line").str.split(",")).explode("sku")

if miner == "pyfim":
    import fim

    if is_table:
        baskets = rows.group_by("order").agg("sku").collect()["sku"].to_list()
    else:
        with open(path) as file:
            baskets = [line.rstrip("\n").split(",") for line in file]
    found = fim.fpgrowth([*baskets, []], supp=-min_count, zmin=1, report="a")
    with open(output, "w") as file:
        file.writelines(f"{freq}\t{','.join(items)}\n" for items, freq in found)
else:
    import numpy as np
    import rusket
    from scipy import sparse

    coded = rows.select(pl.col("order").rank("dense") - 1, pl.col("sku").cast(pl.Categorical)).collect()
    items = coded["sku"].to_physical().to_numpy()
    matrix = sparse.csr_matrix((np.ones(len(items), bool), (coded["order"].to_numpy(), items)))
    names = [""] * matrix.shape[1]
    for code, name in zip((unique := coded["sku"].unique()).to_physical(), unique, strict=True):
        names[code] = name
    found = rusket.fpgrowth(matrix, min_support=(min_count - 0.5) / matrix.shape[0], column_names=names)
    found.to_parquet(output)
print(len(found))
