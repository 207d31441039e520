"""Dropping rules that a simpler rule makes needless."""

import numpy as np

from basketry.core.index import distinct
from basketry.core.rules.maker import Rules
from basketry.core.sets import Sets
from basketry.core.subsets import SubsetIndex


def drop_redundant(rules: Rules) -> Rules:
    """Drop a rule when one with the same consequent and part of its antecedent is at least as confident."""
    consequents, places = distinct(rules.consequents)
    # With its consequent's number in front, an antecedent lies only inside those of the same consequent.
    shifted = Sets(rules.antecedents.offsets, rules.antecedents.items + np.int32(consequents.size))
    keys = shifted.take(np.arange(rules.size), add=places)
    exact = np.int64 if rules.antecedent_freq.max(initial=0) < 2**31 else object
    freq, base = rules.freq.astype(exact), rules.antecedent_freq.astype(exact)
    keep = np.ones(rules.size, bool)
    for longer, simpler in SubsetIndex(keys).inside(keys):
        beaten = (simpler != longer) & (freq[simpler] * base[longer] >= freq[longer] * base[simpler])
        keep[longer[beaten]] = False
    return rules.take(keep)
