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
