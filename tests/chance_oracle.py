"""What chance would give, straight from the definitions in docs/measures.md."""

import math
from collections import Counter

from scipy import special


def band(size):
    least = min(size, 17)
    while size >= 17 and math.ceil(least * 1.15) <= size:
        least = math.ceil(least * 1.15)
    return least


def expected_freq(baskets, antecedent, consequent, sizes=None):
    """`sizes` are those of the baskets, if they are not their lengths."""
    bands = [band(size) for size in sizes or map(len, baskets)]
    all_of = Counter(bands)

    def spread(side):
        held = [
            Counter(size for size, basket in zip(bands, baskets, strict=True) if item in basket)
            for item in side
        ]
        weights = {size: n * math.prod(each[size] / n for each in held) for size, n in all_of.items()}
        freq = sum(set(side) <= set(basket) for basket in baskets)
        return freq, {
            size: freq and freq * weight / sum(weights.values()) for size, weight in weights.items()
        }

    (left_freq, left), (right_freq, right) = spread(antecedent), spread(consequent)
    return min(sum(left[size] * right[size] / n for size, n in all_of.items()), left_freq, right_freq)


def repeats(baskets, customers, items):
    """A basket whose customer is None has one of its own."""
    each = Counter(
        ("nobody", at) if customer is None else customer
        for at, (basket, customer) in enumerate(zip(baskets, customers, strict=True))
        if set(items) <= set(basket)
    )
    return sum(n * n for n in each.values()) / each.total() if each else 1


def p_value(freq, trials, expected, tests, repeats=1):
    if freq <= expected * (1 + 1e-12):
        return 1.0
    return min(1.0, tests * special.betainc(freq / repeats, (trials - freq) / repeats + 1, expected / trials))


def rule_tests(items, length, max_consequent=1, antecedents=None, consequents=None):
    """The rules of this length among so many items, of which some may be named, times the length's factor."""
    longest = length if max_consequent == "all" else max_consequent
    on_left, on_right = (items if named is None else named for named in (antecedents, consequents))
    rules = sum(
        math.comb(on_right, right)
        * (
            math.comb(items - right, length - right)
            - math.comb(max(items - right - on_left, 0), length - right)
        )
        for right in range(1, min(longest, length - 1) + 1)
    )
    return max(rules * 2 ** (length - 1), 2)
