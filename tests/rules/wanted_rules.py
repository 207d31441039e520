"""The rules that filters ask for, straight from their definitions."""

from fractions import Fraction

from hypothesis import strategies as st

import chance_oracle
import oracle

ITEMS = st.lists(st.integers(0, 5), min_size=1, max_size=3)
FILTERS = st.fixed_dictionaries(
    {"max_consequent": st.sampled_from([1, 2, "all"])},
    optional={
        "min_confidence": st.sampled_from([0.3, 0.5, 0.75, 1]),
        "min_lift": st.sampled_from([0.8, 1, 1.2, 2]),
        "min_interest": st.sampled_from([0.05, 0.25]),
        "antecedent": ITEMS,
        "consequent": ITEMS,
        "drop_redundant": st.booleans(),
    },
)


def asked(baskets, itemsets, max_consequent=1, antecedent=(), consequent=(), **_):
    """Every split with the named items where they belong."""
    return {
        (left, right): counts
        for (left, right), counts in oracle.rules(baskets, itemsets, 0, max_consequent).items()
        if (not antecedent or set(left) & set(antecedent))
        and (not consequent or set(right) <= set(consequent))
    }


def p_value(baskets, left, right, items, segments=1, max_consequent=1, antecedent=(), consequent=(), **_):
    """`items` are the frequent ones."""
    named = (len(items & set(side)) if side else None for side in (antecedent, consequent))
    tests = chance_oracle.rule_tests(len(items), len(left) + len(right), max_consequent, *named) * segments
    freq, trials = (sum(set(side) <= set(basket) for basket in baskets) for side in ([*left, *right], left))
    return chance_oracle.p_value(freq, trials, chance_oracle.expected_freq(baskets, left, right), tests)


def frequent_items(baskets, min_count):
    return {item for (item,) in oracle.frequent(baskets, min_count, max_length=1)}


def passing(baskets, itemsets, category_of=None, items=None, **filters):
    family, total = asked(baskets, itemsets, **filters), len(baskets)
    least = {
        name: Fraction(str(filters.get(f"min_{name}", 0))) for name in ("confidence", "lift", "interest")
    }

    def passes(left, right, freq, left_freq, right_freq):
        confidence, share = Fraction(freq, left_freq), Fraction(right_freq, total)
        most = filters.get("max_p_value")
        return (
            confidence >= least["confidence"]
            and confidence / share >= least["lift"]
            and abs(confidence - share) >= least["interest"]
            and not (category_of and {*map(category_of, left)} & {*map(category_of, right)})
            and not (most and p_value(baskets, left, right, items, **filters) > most)
        )

    rules = {sides: counts for sides, counts in family.items() if passes(*sides, *counts)}
    return without_redundant(rules) if filters.get("drop_redundant") else rules


def without_redundant(rules):
    confidence = {sides: Fraction(*counts[:2]) for sides, counts in rules.items()}
    return {
        (left, right): counts
        for (left, right), counts in rules.items()
        if not any(
            confidence.get((part, right), -1) >= confidence[left, right] for part in oracle.subsets(left)[:-1]
        )
    }
