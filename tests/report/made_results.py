"""Stored results made without Spark, by counting every subset of a few baskets."""

import math
from collections import Counter
from itertools import combinations

import pyarrow as pa

from basketry.store.result import open_result, writing

AWKWARD = ["a,b", "007", "7", "NA", "it's", "=1+1", "<b>", "café", 'say "hi"', "back\\slash", "two\nlines"]
SHOP = (
    [["yogurt", "granola", "milk"]] * 6
    + [["yogurt", "berries"]] * 4
    + [["bread", "butter", "milk"]] * 8
    + [["bread", "frozen yogurt"]] * 2
)
PASSES = [
    {"name": "pack", "seconds": 1.5, "candidates": None, "survivors": None},
    {"name": "count candidates", "seconds": 0.25, "candidates": 1234, "survivors": 19},
]


def store(path, tables, **manifest):
    with writing(None, path, overwrite=True) as draft:
        for name, table in tables.items():
            draft.write(name, table)
        draft.manifest = {"baskets": 20, "min_count": 1, "algorithm": "son", "exact": True} | manifest
    return open_result(path)


def mined(path, baskets, *, rules=True, labels=None, keep=lambda items: True, **manifest):
    """`baskets` is a list, or a dict of lists by store. `keep` picks the itemsets that are stored."""
    by = isinstance(baskets, dict)
    segments = baskets if by else {None: baskets}
    everything = [basket for each in segments.values() for basket in each]
    found = [items for items in _counts(everything) if items]
    item_list = pa.array([everything[0]]).type
    itemset_rows, rule_rows = [], []
    for segment, own in segments.items():
        counts = _counts(own)
        for items in filter(keep, found):
            freq = counts[items]
            where = {"store": segment, "frequent": freq > 0} if by else {}
            itemset_rows.append({"items": items, "freq": freq, "support": freq / len(own)} | where)
            rule_rows += [_rule(items, item, counts) | where for item in items if len(items) > 1]
    extra = [("store", pa.array(list(segments)).type), ("frequent", pa.bool_())] if by else []
    tables = {"itemsets": _table(itemset_rows, ["items"], item_list, ["freq", "support"], extra)}
    if rules:
        measures = ["confidence", "lift", "support", "freq", "antecedent_freq", "conviction"]
        tables["rules"] = _table(rule_rows, ["antecedent", "consequent"], item_list, measures, extra)
    if labels:
        tables["labels"] = pa.table({"item": list(labels), "label": list(labels.values())})
    if by:
        sizes = [{"segment": name, "baskets": len(own), "min_count": 1} for name, own in segments.items()]
        manifest |= {"by": "store", "segments": sizes}
    facts = {"baskets": len(everything), "input": {"paths": ["data/shop.csv"]}, "passes": PASSES}
    return store(path, tables, **facts | manifest)


def _counts(baskets):
    return Counter(
        items
        for basket in baskets
        for size in range(len(basket) + 1)
        for items in combinations(sorted(basket), size)
    )


def _rule(items, item, counts):
    left = tuple(each for each in items if each != item)
    support, usual = counts[items] / counts[()], counts[(item,)] / counts[()]
    confidence = counts[items] / counts[left] if counts[left] else math.nan
    return {
        "antecedent": left,
        "consequent": [item],
        "confidence": confidence,
        "lift": confidence / usual if usual else math.nan,
        "support": support,
        "freq": counts[items],
        "antecedent_freq": counts[left],
        "conviction": math.inf if confidence == 1 else (1 - usual) / (1 - confidence),
    }


def _table(rows, sides, item_list, measures, extra):
    numbers = [(name, pa.int64() if name.endswith("freq") else pa.float64()) for name in measures]
    return pa.Table.from_pylist(rows, pa.schema([(side, item_list) for side in sides] + numbers + extra))
