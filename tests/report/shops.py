"""Baskets with known links, and their results from the embedded engine."""

import random
from functools import cache
from pathlib import Path

import pyarrow as pa

from basketry import local

EXAMPLE = Path(__file__).parents[2] / "docs" / "example"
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


def noise(size=3000, items=30, seed=1):
    """Baskets of very uneven sizes, in which no item has to do with another."""
    chosen = random.Random(seed)
    return [
        chosen.sample([f"item {n}" for n in range(items)], chosen.choice([1, 2, 3, 15])) for _ in range(size)
    ]


def families(count, size=6, seed=1):
    """Baskets that each hold some of the items of one family."""
    chosen, baskets = random.Random(seed), []
    for family in range(count):
        members = [f"FAMILY {family} OF RATHER LONG NAMES, MEMBER {n}" for n in range(size)]
        baskets += [chosen.sample(members, min(4, size)) for _ in range(12 * size)]
    return baskets


@cache
def catalogue(count, size=6):
    return local.mine(families(count, size), min_count=5, max_length=2)


@cache
def spoons():
    """With labels. The blue spoon is just under the threshold, and the mug is above it but has no pair."""
    names = {
        "21A": "BLUE PUDDING SPOON",
        "22": "BLUE MUG",
        "23": "PUDDING BOWL",
        "24": "RED SPOON",
        "9": "BAG",
    }
    baskets = [["23", "24", "9"]] * 30 + [["21A", "23"]] * 9 + [["22"]] * 60
    table = sales({"": baskets})
    table = table.append_column("name", [[names[sku] for sku in table["sku"].to_pylist()]])
    thresholds = {"min_count": 10, "min_confidence": 0.5}
    return local.mine(table, basket="receipt", item="sku", label="name", exclude="9", **thresholds)


@cache
def changed_link(**options):
    """Gin and limes sell alike in both halves, but together only in the north. Only the south buys ice."""
    chance, halves = random.Random(1).random, {"north": [], "south": []}
    for name, baskets in halves.items():
        for _ in range(2000):
            gin = chance() < 0.15
            limes = gin if name == "north" else chance() < 0.15
            rare = (
                ["gin"] * gin + ["limes"] * limes + ["ice"] * (chance() < (0.01 if name == "north" else 0.1))
            )
            baskets.append(rare + [item for item in COMMON if chance() < 0.3] + ["salt"])
    thresholds = {"min_count": 20, "min_confidence": 0.5, "max_length": 2} | options
    return local.mine(sales(halves), basket="receipt", item="sku", by="country", **thresholds)


@cache
def sequences():
    """Of 200 customers, 80 buy a cot and then a mattress, half of them with sheets. The rest is random."""
    chosen, rows = random.Random(1), []
    for customer in range(200):
        steps = [[chosen.choice(COMMON)] for _ in range(3)]
        steps += [["cot"], ["mattress", *["sheets"] * (customer % 2)]] * (customer < 80)
        rows += [
            {"who": customer, "day": day, "sku": item} for day, step in enumerate(steps) for item in step
        ]
    asked = {"customer": "who", "time": "day", "item": "sku", "min_count": 10, "max_gap": 3}
    return local.sequences(pa.Table.from_pylist(rows), **asked)


@cache
def bundles():
    return local.bundles(EXAMPLE / "receipts.csv", basket="receipt", item="sku", value="price", min_count=15)


@cache
def substitutes():
    asked = {"basket": "receipt", "item": "product", "customer": "customer", "within": "aisle"}
    return local.substitutes(EXAMPLE / "dairy.csv", **asked)
