"""How often suggestions and predictions are right, beside EASE with history and a decision tree."""

import itertools

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

from basketry import local
from bench.measuring import Table
from bench.workloads import PUBLIC

_LIMIT, _LARGEST_BASKET = 5, 100
_LONG, _WHO = {"basket": "order", "item": "sku"}, {"customer": "who", "time": "day"}


def run() -> None:
    shops, tables = (
        {"A generated grocer": _grocer()},
        {"Rules with noise": _noisy(False), "A sum with noise": _noisy(True)},
    )
    if (PUBLIC / "cases.json").exists():
        shops["Online Retail"] = _online_retail()
        mushrooms = pd.read_csv(PUBLIC / "mushroom.dat", sep=r"\s+", header=None).add_prefix("c")
        tables["mushroom.dat"] = mushrooms.rename(columns={"c0": "target"})
    table = Table("Hits at five, in percent, on the same carts")
    for name, (sales, first_held_out) in shops.items():
        table.add({"Sales": name} | _hits(sales, first_held_out))
    table = Table("Accuracy on held-out rows, in percent")
    for name, rows in tables.items():
        table.add({"Table": name} | _accuracy(rows))


def _hits(sales: pd.DataFrame, first_held_out: float) -> dict[str, object]:
    sales = sales.drop_duplicates(["order", "sku"])
    sales = sales[sales.groupby("order").sku.transform("size") <= _LARGEST_BASKET]
    sales = sales.assign(order=pd.factorize(sales.order)[0], sku=pd.factorize(sales.sku)[0])
    sales = sales.assign(day=sales.groupby("order").day.transform("min"))
    earlier, later = sales[sales.day < first_held_out], sales[sales.day >= first_held_out]
    later = later[later.groupby("order").sku.transform("size") > 1]
    hidden = later.groupby("order").sample(random_state=0)
    carts, asked = later.drop(hidden.index), {"min_count": 10, "max_length": 3, "min_confidence": 0.02}
    result = local.mine(earlier, **_LONG, **asked)

    def rate(**options: object) -> float:
        rows = local.recommend(result, carts, limit=_LIMIT, fill=True, **options).select(["order", "item"])
        return (
            100
            * len(hidden.merge(rows.to_pandas(), left_on=["order", "sku"], right_on=["order", "item"]))
            / len(hidden)
        )

    return {
        "Carts": len(hidden),
        "Rules": rate(),
        "Rules with history": rate(history=sales, **_WHO),
    } | _peers(sales, earlier, hidden)


def _peers(sales: pd.DataFrame, earlier: pd.DataFrame, hidden: pd.DataFrame) -> dict[str, float]:
    """Buying again, and Steck's EASE with the history as further input. EASE is tuned on these very carts."""
    baskets = sparse.csr_matrix((np.ones(len(sales), np.float32), (sales.order, sales.sku)))
    orders, rows, sought = sales.drop_duplicates("order"), np.arange(len(hidden)), hidden.sku.to_numpy()
    carts = baskets[hidden.order].toarray()
    carts[rows, sought] = 0
    pairs = hidden.assign(row=rows).dropna(subset="who").merge(orders, on="who", suffixes=("", "_before"))
    pairs = pairs[pairs.day_before < pairs.day]
    weights = 0.5 ** ((pairs.groupby("row").day_before.rank(ascending=False) - 1) / 20)
    weights /= weights.groupby(pairs.row).transform("sum") + 8
    by_cart = sparse.csr_matrix((weights, (pairs.row, pairs.order_before)), (len(hidden), baskets.shape[0]))
    shares = (by_cart @ baskets).toarray().astype(np.float32)

    def rate(scores: np.ndarray) -> float:
        # Ties are broken at random, and a score of 0 suggests nothing.
        scores = scores * tie_breaks
        own = scores[rows, sought]
        return float(100 * np.mean((own > 0) & ((scores > own[:, np.newaxis]).sum(axis=1) < _LIMIT)))

    tie_breaks = (1 - carts) * (1 + 1e-4 * np.random.default_rng(0).random(carts.shape, np.float32))
    mined, rates = baskets[earlier.order.unique()], []
    gram = (mined.T @ mined).toarray()
    for penalty in (100, 500):
        inverse = np.linalg.inv(gram + penalty * np.eye(len(gram), dtype=np.float32))
        model = np.eye(len(gram), dtype=np.float32) - inverse / np.diag(inverse)
        of_cart, of_history = carts @ model, shares @ model
        rates += [
            rate(of_cart + a * of_history + b * shares)
            for a, b in itertools.product((0, 0.3, 1), (0.3, 1, 3))
        ]
    return {"Buy again": rate(shares), "EASE with history": max(rates)}


def _accuracy(rows: pd.DataFrame) -> dict[str, object]:
    rows = rows.sample(frac=1, random_state=0).astype(str).reset_index(drop=True)
    marks, cut = pd.get_dummies(rows.drop(columns="target")), len(rows) * 7 // 10
    tree = DecisionTreeClassifier(random_state=0)
    peers = {
        "Tree": tree,
        "Tree of a tuned size": GridSearchCV(tree, {"max_leaf_nodes": [4, 8, 16, 32, 64, 128]}),
    }
    keyed = rows.assign(row=rows.index)
    result = local.mine(keyed[:cut], basket="row", predict="target")
    return {
        "Rules": result.manifest["rules"],
        "Basketry": 100 * local.evaluate(result, keyed[cut:]).accuracy,
    } | {
        name: 100 * peer.fit(marks[:cut], rows.target[:cut]).score(marks[cut:], rows.target[cut:])
        for name, peer in peers.items()
    }


def _online_retail() -> tuple[pd.DataFrame, float]:
    """November and December 2011 are held out. Returns and postage are left out."""
    files = sorted((PUBLIC / "online_retail").iterdir())
    sales = pd.concat([pd.read_csv(file, dtype=str) for file in files], ignore_index=True)
    sales = sales[(sales.Quantity.astype(int) > 0) & ~sales.StockCode.isin(["POST", "DOT"])]
    days = (pd.to_datetime(sales.InvoiceDate) - pd.Timestamp("2011-11-01")) / pd.Timedelta(days=1)
    return pd.DataFrame(
        {"order": sales.InvoiceNo, "sku": sales.StockCode, "who": sales.CustomerID, "day": days}
    ), 0


def _grocer(households: int = 600, weeks: int = 40) -> tuple[pd.DataFrame, float]:
    """Each household keeps buying its own staples, beside what is popular and the parts of a recipe."""
    random, rows = np.random.default_rng(7), []
    popularity = 1 / np.arange(10, 2010)
    popularity /= popularity.sum()
    recipes = random.integers(2000, size=(150, 4))
    for who in range(households):
        staples, rates = random.choice(2000, 25, p=popularity), random.beta(1, 4, 25)
        for week in range(weeks):
            recipe = recipes[random.integers(len(recipes))][random.random(4) < 0.5]
            items = [*staples[random.random(25) < rates], *random.choice(2000, 5, p=popularity), *recipe]
            rows += [(who * weeks + week, item, who, week) for item in items]
    return pd.DataFrame(rows, columns=["order", "sku", "who", "day"]), weeks - 5


def _noisy(is_sum: bool, count: int = 20_000) -> pd.DataFrame:
    """A tenth of the answers are wrong. A sum of many columns suits neither a list of rules nor a tree."""
    random = np.random.default_rng(7)
    columns = random.integers(0, [2, 3, 4, 3, 2, 5, 3, 4, 2, 3], (count, 10))
    a, b, c, d, e, f, *_ = columns.T
    if is_sum:
        target = a + 0.6 * b + 0.4 * c + 0.7 * d + e + 0.2 * f > 3.3
    else:
        target = (a == 0) & (c == 3) | (b == 1) & (d != 0) & (e == 1) | (f == 2) & (d == 0)
    return pd.DataFrame(columns).add_prefix("c").assign(target=target ^ (random.random(count) < 0.1))
