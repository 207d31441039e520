"""Baskets with known links, and their results from the embedded engine."""

import random
from functools import cache

import pyarrow as pa

from basketry import local

COMMON = ["milk", "bread", "soda", "eggs", "rolls", "water", "beer", "coffee", "sugar"]
CREAMS = ["cream", "cream cheese", "sour cream"]
BAG = "LUNCH BAG  BLACK SKULL"
RARE = ["caviar", "vodka"]
# The chance of the second item, given the first.
LINKS = [("yogurt", "curd", 0.6), ("yogurt", "berries", 0.4), ("678", "960", 0.7), ("gin", "limes", 0.8)]
AWKWARD = ["a,b", "007", "7", "NA", "it's", "=1+1", "<b>", "café", 'say "hi"', "back\\slash", "two\nlines"]
MARKUP = ["</script><i>", "<!--<script>", '<i class="x">', "constructor", "__proto__", "{{ 1 + 1 }}", "']"]


def shop(size=2000, seed=1, links=LINKS):
    """The common items are independent of all others. The rare ones are together in 12 baskets."""
    chance, baskets = random.Random(seed).random, []
    for number in range(size):
        basket = [item for item in COMMON if chance() < 0.2]
        basket += [item for item in [*CREAMS, BAG, "6789"] if chance() < 0.05]
        firsts = [item for item in dict.fromkeys(first for first, _, _ in links) if chance() < 0.15]
        basket += [
            second for first, second, often in links if chance() < (often if first in firsts else 0.03)
        ]
        baskets.append(basket + firsts + RARE * (number < 12) or ["salt"])
    return baskets


def countries():
    """Ten segments. Gin and limes are linked in all but Germany, and Malta has too few baskets to tell."""
    unlinked = [*LINKS[:-1], ("gin", "limes", 0.03)]
    small = {f"Island {number}": shop(40, number)[12:] for number in range(7)}
    malta = [["bread", "milk"], ["gin", "limes"], ["gin", "limes"]]
    return {"Britain": shop(2109), "Germany": shop(600, 2, unlinked), "Malta": malta} | small


def sales(segments):
    """A long table, in which a customer has every 50th basket and each item costs 2."""
    baskets = [(name, basket) for name, own in segments.items() for basket in own]
    return pa.Table.from_pylist(
        [
            {"receipt": number, "country": name, "sku": item, "buyer": number % 50, "price": 2.0}
            for number, (name, basket) in enumerate(baskets)
            for item in basket
        ]
    )


@cache
def plain(**options):
    return local.mine(shop(), **{"min_count": 10, "min_confidence": 0.3} | options)


@cache
def by_country(**options):
    thresholds = {"min_support": 0.01, "min_count": 8, "min_confidence": 0.3}
    return local.mine(sales(countries()), basket="receipt", item="sku", by="country", **thresholds | options)


@cache
def companions(**options):
    table = sales(countries())
    return local.companions(table, basket="receipt", item="sku", value="price", customer="buyer", **options)


def count(baskets, *items):
    return sum(set(items) <= set(basket) for basket in baskets)
