"""Small shops, and their companions and customers straight from the definitions."""

from collections import Counter, defaultdict, namedtuple
from fractions import Fraction

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import strategies as st

import chance_oracle

# `lines` are (sku, money). A sku may repeat.
Sale = namedtuple("Sale", "lines customer store")
KEYS = {"basket": "receipt", "item": "sku"}
SKUS = "abcdefghijkl"
# Some have no aisle or brand, and one of those has an aisle's name.
AISLES = dict(zip("abcdeghijk", "xxyyfzzzww", strict=True))
BRANDS = dict(zip("abcdghij", "pqpqqqrp", strict=True))

_lines = st.tuples(st.sampled_from(SKUS[:7]), st.sampled_from([None, -3.0, 0.0, 0.5, 1.0, 2.0, 7.25]))
_sale = st.builds(
    Sale, st.lists(_lines, min_size=1, max_size=6), st.sampled_from([None, 1, 2, 3]), st.sampled_from("NS")
)
# One receipt with every sku lets any of them be named.
_EVERYTHING = Sale([(sku, 1.0) for sku in SKUS], 1, "N")
shops = st.lists(_sale, min_size=4, max_size=30).map(lambda sales: [_EVERYTHING, *sales])


def busy_shop(receipts, seed=0):
    """Best sellers, rare items, and pairs that go together."""
    random, sales = np.random.default_rng(seed), []
    for _ in range(receipts):
        held = random.random(len(SKUS)) < 0.6 / np.arange(1, len(SKUS) + 1)
        held[random.integers(len(SKUS))] = True
        held[6:] |= held[:6] & (random.random(6) < 0.3)
        lines = [(SKUS[at], float(random.integers(1, 9))) for at in np.flatnonzero(held)]
        sales.append(Sale(lines, int(random.integers(40)) or None, "NS"[random.integers(2)]))
    return sales


def receipts(sales):
    rows = [
        (number, sku, money, sale.customer, sale.store, AISLES.get(sku), BRANDS.get(sku))
        for number, sale in enumerate(sales)
        for sku, money in sale.lines
    ]
    types = {"receipt": "int64", "sku": "string", "money": "double", "customer": "int64"}
    schema = pa.schema(types | dict.fromkeys(["store", "aisle", "brand"], "string"))
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)


def skus_of(sale):
    return {sku for sku, _ in sale.lines}


def customers(sales):
    return len({sale.customer or ("nobody", at) for at, sale in enumerate(sales)})


def companions(sales, by=None, **options):
    """The rows, by segment, item and rank."""
    if by is None:
        return _companions(sales, sales, **options)
    return [
        row | {by: store, "frequent": True}
        for store in sorted({sale.store for sale in sales})
        for row in _companions([sale for sale in sales if sale.store == store], sales, **options)
    ]


def _companions(sales, all_sales, min_count=5, limit=10, for_=None, value=None, customer=None, **filters):
    level, sold = filters.get("companion_level"), set().union(*map(skus_of, all_sales))
    aisles = {AISLES[sku] for sku in sold if sku in AISLES}

    def counts_as(sku):
        return AISLES.get(sku, f"sku={sku}" if sku in aisles else sku) if level else sku

    def brand(companion):
        votes = Counter(BRANDS[sku] for sku in sold if counts_as(sku) == companion and sku in BRANDS)
        return min(votes, key=lambda name: (-votes[name], name), default=None)

    with_item, with_companion, money = defaultdict(set), defaultdict(set), Counter()
    for at, sale in enumerate(sales):
        for sku, amount in sale.lines:
            with_item[sku].add(at)
            with_companion[counts_as(sku)].add(at)
            money[at, counts_as(sku)] += Fraction(amount or 0)
    size = [chance_oracle.band(len(skus_of(sale))) for sale in sales]
    pairs = [
        (item, companion)
        for item, left in with_item.items()
        for companion, right in with_companion.items()
        if min(len(left), len(right)) >= min_count and companion != counts_as(item) and item in (for_ or SKUS)
    ]
    stores = [
        [sale for sale in all_sales if sale.store == store] for store in {sale.store for sale in all_sales}
    ]
    parts, found = [sales] if sales is all_sales else stores, defaultdict(list)

    def frequent(name):
        counts = (Counter(each for sale in part for each in set(map(name, skus_of(sale)))) for part in parts)
        return {each for counted in counts for each in counted if counted[each] >= min_count}

    items, others = frequent(str), len(frequent(counts_as))
    named = len(items & set(for_ or SKUS))
    rules = named * others if level else others * min(named, others - 1)
    tests = max(2 * rules, 2) * len(parts)
    for item, companion in pairs:
        left, right = with_item[item], with_companion[companion]
        n_left, n_right = (Counter(size[at] for at in side) for side in (left, right))
        expected = sum(Fraction(n_left[s] * n_right[s], baskets) for s, baskets in Counter(size).items())
        freq, buyers = len(left & right), customers([sales[at] for at in left & right])
        both = [sales[at] for at in left & right]
        repeats = chance_oracle.repeats([()] * freq, [sale.customer for sale in both], ()) if customer else 1
        p_value = chance_oracle.p_value(freq, len(left), float(expected), tests, repeats)
        spent = sum(money[at, companion] for at in left & right)
        score = (freq - expected) * (spent / max(freq, 1) if value else 1)
        if (
            freq >= max(min_count, expected + Fraction(1, 10**12))
            and p_value <= filters.get("max_p_value", 1)
            and buyers >= filters.get("min_customers", 0)
            and not (filters.get("across") and BRANDS.get(item, "none") == brand(companion))
        ):
            row = {"item": item, "companion": companion, "freq": freq, "p_value": p_value}
            row |= {"item_freq": len(left), "companion_freq": len(right), "confidence": freq / len(left)}
            row |= {"lift": freq * len(sales) / len(left) / len(right), "expected_freq": float(expected)}
            row |= {"adjusted_lift": float(freq / expected), "excess": float(freq - expected)}
            row |= {"excess_value": float(score)} if value else {}
            row |= {"customers": buyers, "effective_customers": freq / repeats} if customer else {}
            found[item].append((-score, companion, row))
    return [
        row | {"rank": rank}
        for item in sorted(found)
        for rank, (*_, row) in enumerate(sorted(found[item])[: None if limit == "all" else limit], 1)
    ]


def rows_of(result, table, *order):
    return sorted(result.outcome.table(table).to_pylist(), key=lambda row: [row.get(name) for name in order])


def about(rows):
    def near(value):
        return pytest.approx(value, rel=1e-8, abs=1e-300, nan_ok=True) if isinstance(value, float) else value

    return [{name: near(value) for name, value in row.items()} for row in rows]


def check_companions(result, sales, **options):
    found, expected = rows_of(result, "companions", "store", "item", "rank"), companions(sales, **options)
    assert [(row["item"], row["companion"]) for row in found] == [
        (row["item"], row["companion"]) for row in expected
    ]
    evidence = np.array([row.pop("evidence") for row in found])
    assert found == about(expected)
    assert 10.0 ** -evidence.clip(0) == pytest.approx([row["p_value"] for row in found])
    assert result.manifest["companions"] == len(expected)
    return found
