"""The first advice comes from how the rows group, whatever the columns are called."""

import random

import pytest

from basketry.errors import InputError

MENU = ["Tea", "Soup", "Tart", "Wrap", "Chips", "Mocha", "Bagel", "Salad", "Stew", "Juice"]
OPTIONS = ["Salsa", "Rice", "Beans", "Cheese", "Cream"]


def lines(row, count=240, sizes=(1, 2, 3), items=MENU):
    choose = random.Random(count)
    return [row(n, item) for n in range(count) for item in choose.sample(items, choose.choice(sizes))]


def options_of(n, item):
    return f'"[{", ".join(random.Random(f"{n}{item}").sample(OPTIONS, 1 + n % 3))}]"'


def counted(n):
    return ", ".join(f"{1 + n % 5 // 4}x {item}" for item in random.Random(n).sample(MENU, 1 + (n % 6 == 0)))


NUMBERS = lines(lambda n, item: (item, n, 1 + n % 7 // 6), 2500, (3,), range(1, 7))
TABLES = {
    "numbers that restart each day": (
        lines(lambda n, item: f"{n % 30 + 1},2022-03-{n // 30 + 1:02},{item}"),
        {"basket": ("a", "b"), "item": ("c",)},
    ),
    "numbers that restart in each shop": (
        lines(lambda n, item: f"{n % 80 + 1},{'NSW'[n // 80]},{item}"),
        {"basket": ("a", "b"), "item": ("c",)},
    ),
    "orders whose lines were sent on different days": (
        lines(lambda n, item: f"{n},2022-03-{10 + (n + MENU.index(item)) % 19},{item}"),
        {"basket": ("a",), "item": ("c",)},
    ),
    "orders of mostly one line": (
        lines(lambda n, item: f"{n},Buyer {n * 7 % 110},{item}", sizes=(1, 1, 1, 1, 1, 2)),
        {"basket": ("a",), "item": ("c",)},
    ),
    "lists of mostly one item": (
        [f'{n},Buyer {n * 7 % 110},"{counted(n)}"' for n in range(200)],
        {"items": "c"},
    ),
    "ids sorted by product": (
        [f"{order},{item},{quantity}" for item, order, quantity in sorted(NUMBERS)],
        {"basket": ("a",), "item": ("b",)},
    ),
    "options beside the item": (
        lines(lambda n, item: f"{n},{item},{options_of(n, item)}"),
        {"basket": ("a",), "item": ("b",)},
    ),
}


@pytest.mark.parametrize("kind", TABLES)
def test_the_first_advice_fits_the_rows(read, write, kind):
    rows, advice = TABLES[kind]
    with pytest.raises(InputError) as refusal:
        read(write("\n".join(["a,b,c", *rows])))
    assert {name: value for name, value in refusal.value.tries[0].items() if name != "header"} == advice


@pytest.mark.parametrize("seed", range(8))
def test_a_filter_on_a_column_that_is_seldom_filled_is_not_refused(read, write, seed):
    choose = random.Random(seed)
    rows = lines(lambda n, item: (n, item, "x" * (choose.random() < 0.01)), 200 + seed)
    path = write("order,sku,void\n" + "".join(f"{n},{item},{void}\n" for n, item, void in rows))
    found = read(path, basket="order", item="sku", where="void IS NULL").baskets
    assert sum(map(len, found)) == sum(not void for *_, void in rows)


def test_a_column_on_first_rows_can_be_taken_as_it_stands(read, write):
    path = write("order,sku,main\n" + "".join(f"{n},tea,x\n{n},jam,\n" for n in range(5)))
    options = {"basket": "order", "item": "sku", "where": "main IS NULL"}
    with pytest.raises(InputError, match="only on the first row") as refusal:
        read(path, **options)
    assert read(path, **options, **refusal.value.tries[1]).baskets == [["jam"]] * 5
