"""Writes the made-up grocery data in docs/example: python scripts/make_example.py"""

import csv
import random
from collections import Counter
from datetime import date, timedelta
from pathlib import Path

AISLES = {
    ("Fresh", "Fruit"): ["apples", "bananas", "lemons", "limes", "strawberries", "avocados"],
    ("Fresh", "Vegetables"): ["tomatoes", "onions", "garlic", "lettuce", "basil", "potatoes"],
    ("Fresh", "Bakery"): ["bread", "baguette", "burger buns", "croissants"],
    ("Chilled", "Dairy"): ["milk", "butter", "yogurt", "cream", "eggs"],
    ("Chilled", "Cheese"): ["parmesan", "mozzarella", "cheddar", "brie"],
    ("Chilled", "Meat"): ["minced beef", "bacon", "chicken"],
    ("Pantry", "Dry goods"): ["spaghetti", "rice", "flour", "sugar", "granola", "coffee", "tea"],
    ("Pantry", "Jars"): ["tomato sauce", "olive oil", "jam", "honey", "salsa", "ketchup"],
    ("Pantry", "Snacks"): ["tortilla chips", "chocolate", "crackers"],
    ("Drinks", "Alcohol"): ["red wine", "beer", "gin"],
    ("Drinks", "Soft drinks"): ["tonic water", "orange juice", "sparkling water"],
}
STORES = ["Harbour", "Old Town", "University"]
# What a shopper came for: the chance of each product, and how common the errand is in each store.
ERRANDS = [
    (
        {"spaghetti": 0.9, "tomato sauce": 0.8, "parmesan": 0.6, "minced beef": 0.4, "red wine": 0.3},
        [2, 3, 4],
    ),
    ({"mozzarella": 0.9, "tomatoes": 0.9, "basil": 0.7, "olive oil": 0.3}, [2, 2, 0.5]),
    ({"yogurt": 0.9, "granola": 0.7, "bananas": 0.5, "strawberries": 0.4, "honey": 0.3}, [2, 2, 3]),
    ({"bread": 0.9, "butter": 0.6, "jam": 0.4, "milk": 0.6, "coffee": 0.3}, [4, 4, 3]),
    ({"flour": 0.9, "sugar": 0.8, "eggs": 0.8, "butter": 0.7, "chocolate": 0.3}, [1, 2, 0.5]),
    ({"tortilla chips": 0.9, "salsa": 0.7, "avocados": 0.5, "limes": 0.3, "beer": 0.6}, [1, 0.5, 4]),
    ({"gin": 0.9, "tonic water": 0.9, "limes": 0.6}, [3, 0.5, 0.5]),
    ({"brie": 0.9, "baguette": 0.7, "red wine": 0.6, "crackers": 0.4}, [1, 3, 0.2]),
    ({"burger buns": 0.9, "minced beef": 0.9, "cheddar": 0.6, "lettuce": 0.5, "ketchup": 0.3}, [2, 1, 2]),
    ({"eggs": 0.9, "bacon": 0.8, "orange juice": 0.4}, [2, 1, 1]),
]
STAPLES = {"milk": 0.2, "bananas": 0.12, "bread": 0.1, "apples": 0.08, "onions": 0.08}
RECEIPTS, CUSTOMERS, RECEIPTS_A_DAY = 3000, 400, 20
FIRST_DAY = date(2025, 1, 6)
# Whoever bought the first is likely to come back soon for the second.
FOLLOW_UPS = [("flour", "strawberries"), ("gin", "bacon")]
SOON = 10 * RECEIPTS_A_DAY
PRICES = {"gin": 18.5, "red wine": 8.9, "olive oil": 6.4, "beer": 5.6, "coffee": 5.2, "minced beef": 4.8}


def write(name: str, rows: list[list[object]]) -> None:
    with (Path(__file__).parent.parent / "docs" / "example" / name).open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)


def buyers(baskets: list[list[str]], draw: random.Random) -> list[int]:
    """A customer for each basket. Customers tend to buy what they bought before."""
    bought: list[Counter[str]] = [Counter() for _ in range(CUSTOMERS)]
    visits, latest, chosen = [0] * CUSTOMERS, {}, []
    for at, basket in enumerate(baskets):
        weights = [
            0.3 + sum(own[name] for name in basket) / (1 + n) for own, n in zip(bought, visits, strict=True)
        ]
        for first, second in FOLLOW_UPS:
            for customer in range(CUSTOMERS) if second in basket else ():
                if at - SOON < latest.get((customer, first), -SOON) < at - RECEIPTS_A_DAY:
                    weights[customer] *= 40
        (customer,) = draw.choices(range(CUSTOMERS), weights)
        bought[customer].update(basket)
        visits[customer] += 1
        latest |= {(customer, name): at for name in basket}
        chosen.append(customer)
    return chosen


def dairy() -> list[list[object]]:
    """A year of weekly visits. Each takes at most one box of eggs and one milk, and any of the rest."""
    draw, rows = random.Random(11), []
    choices = {"Eggs": ["large eggs", "medium eggs"], "Milk": ["whole milk", "skimmed milk"]}
    others = {
        "Cheese": ["brie", "cheddar", "feta"],
        "Milk": ["cream"],
        "Bakery": ["bread", "bagels", "scones"],
    }
    for customer in range(1, 31):
        # Customers change their eggs, and keep to their milk.
        tastes = {"Eggs": [1, draw.uniform(0.3, 2)], "Milk": draw.choice([[1, 0], [0, 1]])}
        for week in range(52):
            basket = [
                (*draw.choices(choices[aisle], tastes[aisle]), aisle)
                for aisle in choices
                if draw.random() < 0.6
            ]
            basket += [
                (name, aisle) for aisle, names in others.items() for name in names if draw.random() < 0.25
            ]
            rows += [[100 * customer + week, f"C{customer:03}", *line] for line in basket]
    return [["receipt", "customer", "product", "aisle"], *rows]


def gym() -> list[list[object]]:
    """Monthly members leave if they seldom come, or live far away and take no class."""
    draw, rows = random.Random(11), []
    for member in range(1, 1501):
        plan, distance = draw.choice(["monthly", "yearly"]), draw.choice(["near", "near", "far"])
        visits, classes = (
            draw.choice(["seldom", "weekly", "weekly", "daily"]),
            draw.choice(["none", "yoga", "spin"]),
        )
        drifts = plan == "monthly" and (visits == "seldom" or (distance == "far" and classes == "none"))
        left = draw.random() < (0.85 if drifts else 0.08)
        rows.append([member, plan, visits, classes, distance, "yes" if left else "no"])
    return [["member", "plan", "visits", "classes", "distance", "quit"], *rows]


def main() -> None:
    draw = random.Random(7)
    products = [(name, aisle, department) for (department, aisle), names in AISLES.items() for name in names]
    skus = {name: f"P{number:03}" for number, (name, _, _) in enumerate(products, 1)}
    baskets, receipts = [], []
    for receipt in range(1, RECEIPTS + 1):
        store = draw.randrange(len(STORES))
        errands = draw.choices(
            [e for e, _ in ERRANDS], [w[store] for _, w in ERRANDS], k=draw.choice([0, 1, 1, 2])
        )
        wanted = {name for chances in [*errands, STAPLES] for name, p in chances.items() if draw.random() < p}
        basket = sorted(wanted | set(draw.sample(list(skus), draw.randint(0 if wanted else 1, 2))))
        baskets.append(basket)
        # A negative quantity is a return.
        receipts += [
            [receipt, STORES[store], skus[name], draw.choices([1, 2, -1], [80, 19, 1])[0]] for name in basket
        ]
    write("groceries.csv", baskets)
    prices = {sku: PRICES.get(name, draw.randrange(8, 36) / 10) for name, sku in skus.items()}
    customers = buyers(baskets, draw)
    for row in receipts:
        at = row[0] - 1
        row += [
            f"{prices[row[2]]:.2f}",
            f"C{customers[at] + 1:03}",
            FIRST_DAY + timedelta(at // RECEIPTS_A_DAY),
        ]
    write("receipts.csv", [["receipt", "store", "sku", "quantity", "price", "customer", "date"], *receipts])
    write("products.csv", [["sku", "name", "aisle", "department"], *([skus[p[0]], *p] for p in products)])
    write("dairy.csv", dairy())
    write("gym.csv", gym())
    # Not everyone has signed up.
    members = [[f"C{at + 1:03}", draw.choices([1, 2, 3, 4], [3, 4, 2, 2])[0]] for at in range(CUSTOMERS)]
    write(
        "customers.csv", [["customer", "household_size"], *(row for row in members if draw.random() < 0.95)]
    )


if __name__ == "__main__":
    main()
