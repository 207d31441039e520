"""Suggestions by a plain loop over the rules."""

from collections import Counter
from fractions import Fraction

import oracle


def rules(baskets, min_count=1, min_confidence=0, max_length=None, max_consequent=1):
    """Rows as a result has them."""
    itemsets = oracle.frequent(baskets, min_count, max_length=max_length)
    found = oracle.rules(baskets, itemsets, min_confidence, max_consequent)
    return [
        {
            "antecedent": left,
            "consequent": right,
            "freq": freq,
            "confidence": freq / left_freq,
            "lift": float(Fraction(freq * len(baskets), left_freq * right_freq)),
        }
        for (left, right), (freq, left_freq, right_freq) in found.items()
    ]


def best_sellers(baskets):
    counts = Counter(item for basket in baskets for item in set(basket))
    return [
        {"antecedent": (), "consequent": (item,), "freq": n, "confidence": n / len(baskets), "lift": 1.0}
        for item, n in counts.items()
    ]


def sources(stores, store, **thresholds):
    """The rules for a cart of this store, in the order of filling. The store None stands for no segments."""
    baskets = [basket for each in stores.values() for basket in each]
    overall = rules(baskets, **thresholds)
    if None in stores:
        return {"all_baskets": overall, "best_sellers": best_sellers(baskets)}
    own = {name: rules(each, **thresholds) for name, each in stores.items()}
    stored = {(rule["antecedent"], rule["consequent"]) for each in own.values() for rule in each}
    return {
        "segment": own.get(store, []),
        "all_baskets": [rule for rule in overall if (rule["antecedent"], rule["consequent"]) in stored],
        "best_sellers": best_sellers(baskets),
    }


def suggest(sources, cart, limit=None, rank_by="confidence", fill=False):
    """(item, confidence, lift, antecedent, source), from the best."""
    best = {}
    for source, rules in list(sources.items())[: None if fill else 1]:
        offers = [
            (-rule[rank_by], -rule["freq"], item, len(left), left, -rule["confidence"], -rule["lift"])
            for rule in rules
            for item in rule["consequent"]
            if set(left := rule["antecedent"]) <= set(cart) and item not in cart
        ]
        for _, _, item, _, left, confidence, lift in sorted(offers):
            best.setdefault(item, (item, -confidence, -lift, left, source))
    return list(best.values())[:limit]


def shares(history):
    """Each item's share of these (time, basket) pairs. A basket counts half once twenty have followed."""
    weights = [0.5 ** (sum(other > time for other, _ in history) / 20) for time, _ in history]
    items = {item for _, basket in history for item in basket}
    return {
        item: sum(w for w, (_, basket) in zip(weights, history, strict=True) if item in basket)
        / (sum(weights) + 8)
        for item in items
    }


def suggest_with_history(
    sources, cart, history, limit=None, rank_by="confidence", fill=False, new_only=False
):
    """The same as `suggest`, for a customer with these (time, basket) pairs."""
    plain, habits = suggest(sources, cart, None, rank_by, fill), shares(history)
    if new_only or not history:
        return [each for each in plain if each[0] not in habits][:limit]
    source, rules = next(iter(sources.items()))
    scored = []
    for rule in rules if source != "best_sellers" else ():
        left, (item,) = rule["antecedent"], rule["consequent"]
        if set(left) <= set(cart):
            score = (rule["confidence"] + 4 * habits.get(item, 0)) * max(rule["lift"], 1) ** 0.25
            order = (0, -rule[rank_by], -rule["freq"], item, len(left), left)
            scored.append((-round(score, 12), order, (item, rule["confidence"], rule["lift"], left, source)))
    supports = {rule["consequent"][0]: rule["confidence"] for rule in sources["best_sellers"]}
    for item in habits.keys() & supports.keys():
        scored.append((-round(4 * habits[item], 12), (1, -supports[item], item), (item, 0)))
    best = {}
    for *_, (item, confidence, *rest) in sorted(scored):
        share = habits.get(item, 0)
        by_habit = (item, share, share / supports[item], (), "history")
        best.setdefault(item, by_habit if 4 * share > confidence else (item, confidence, *rest))
    listed = [each for item, each in best.items() if item not in cart]
    return (listed + [each for each in plain if each[0] not in best])[:limit]


def column_of(item):
    return item.split("=")[0]


def suggest_values(sources, row, limit=None, rank_by="confidence", fill=False):
    """For a row of an attribute table: one value for each column that it lacks."""
    best = dict.fromkeys(map(column_of, row))
    for each in suggest(sources, row, None, rank_by, fill):
        best.setdefault(column_of(each[0]), each)
    return list(filter(None, best.values()))[:limit]


def predict(rules, commonest, row):
    """The value of the most confident rule that the row meets, with that rule's left side."""
    known = [item for item in row if column_of(item) != column_of(commonest)]
    return next(((item, left) for item, _, _, left, _ in suggest({"": rules}, known)), (commonest, ()))
