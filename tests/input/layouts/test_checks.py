"""Mistakes in the options, and the options that are advised for a table."""

import subprocess
import sys

import pytest

from basketry.errors import InputError
from basketry.options import as_flags

LONG = "order_id,product,price\n1,milk,2.5\n1,tea,3\n2,milk,2.5\n"
SHOP = """Name,Status,Lineitem quantity,Lineitem name,Billing Street
#1,paid,1,Mug,"1 Elm Road, Flat 2"
#1,,1,Tea,
#2,paid,1,Mug,"5 Oak Lane, Unit 9"
#2,,2,Tea,
"""
WORDS = ["tea", "jam", "rye", "oil", "egg"]


def rows(cells):
    return "".join(",".join(map(str, cells(n))) + "\n" for n in range(40))


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        (LONG, {}, "(?s)is a table.*Try: basket=.*order_id.*item=.*product"),
        (LONG, {"basket": "order_id"}, "no --item or --items"),
        (LONG, {"basket": "order_id", "item": "sku"}, "no column 'sku'.*: order_id, product, price"),
        (LONG, {"items": "product", "by": "shop"}, "no column 'shop'"),
        ("a,b,B\n1,2,3\n", {"basket": "a", "item": " b"}, "2 columns named"),
        ("o;item\n1;a,b\n", {"basket": "o", "item": "item", "separator": ","}, "columns are: o;item"),
        (LONG, {"item": "product"}, "needs both --basket"),
        (LONG, {"item": "a", "items": "b"}, "not both"),
        (LONG, {"items": "a", "layout": "one-hot"}, "belongs to --layout list"),
        (LONG, {"from_table": "sales"}, "not both"),
        (LONG, {"encoding": "klingon"}, "--encoding klingon is unknown"),
        (LONG, {"encoding": "base64"}, "--encoding base64 is unknown"),
        (LONG, {"separator": "::"}, "one character"),
        (LONG, {"bins": "price=2", "items": "product"}, "belongs to --layout attributes"),
        ("a,b\n", {"by": "shop"}, "--by needs columns"),
        ("a,b\n", {"where": "a > 1"}, "--where needs columns"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(read, write, content, flags, cause):
    with pytest.raises(InputError, match=cause):
        read(write(content), **flags)


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        (LONG, "--basket order_id --item product"),
        ("Sales report\n\n" + LONG.replace(",", ";"), "--basket order_id --item product"),
        ("Beleg,Ware\n1,Milch\n1,Tee\n2,Milch\n", "--basket Beleg --item Ware"),
        ("customer,item\nann,milk\nbob,tea\n", "--basket customer --item item"),
        ("user,day,sku\n1,2024-01-01,7\n2,2024-01-02,8\n", "--basket user --basket day --item sku"),
        ('id,goods\n1,"a,b"\n2,"b,c"\n', "--items goods"),
        ("milk,tea\n1,0\n0,1\n", "--layout one-hot"),
        (",milk,tea\n0,True,False\n1,False,True\n", "--layout one-hot --basket column_1"),
        ("id,101,102\n1,1,0\n2,0,1\n", "--layout one-hot --basket id"),
        ("id,Item 1,Item 2\n1,a,b\n2,c,\n", "--layout lines --basket id"),
        (SHOP, "--basket Name --item Lineitem name"),
        ("visit,product,units,segment.id\n1,tea,1,\n1,milk,2,\n2,tea,1,\n", "--basket visit --item product"),
        (
            "Bon;Ware;Preis\n1;Käse;2,55\n1;Brot, grob;1,20\n2;Käse;2,55\n2;Öl;4,00\n",
            "--basket Bon --item Ware",
        ),
        (
            "Zeile,Bon,Pos,Ware\n" + rows(lambda n: (n + 1, n // 3, n % 3, 100 + n % 7)),
            "--basket Bon --item Ware",
        ),
        (
            "Ware,Bon,Laden\n" + rows(lambda n: (WORDS[n % 5], n // 2, "NS"[n // 20])),
            "--basket Bon --item Ware",
        ),
        (
            "Kunde,Bon,Ware\n" + rows(lambda n: (f"K{n // 2 % 3}", 100 + n // 2, WORDS[n % 5])),
            "--basket Bon --item Ware",
        ),
        ("Bon,Ware\n" + rows(lambda n: (100 + n % 13, WORDS[n % 5])), "--basket Bon --item Ware"),
        (
            "Bon,Ware\n" + rows(lambda n: ("" if n % 2 else n, WORDS[n % 5])),
            "--basket Bon --item Ware --fill-down Bon",
        ),
        (
            "Tag,Adresse,Korb\n"
            + rows(
                lambda n: (
                    f"2024-01-0{1 + n // 9}",
                    f'"{n} Elm Road, York"',
                    "|".join(WORDS[n % 3 : 3 + n % 2]),
                )
            ),
            "--items Korb",
        ),
        (
            "Nr,Erstes,Zweites\n" + rows(lambda n: (n, WORDS[n % 5], WORDS[(n + 1) % 5] * (n % 4 > 0))),
            "--layout lines --basket Nr",
        ),
        (
            "Laden,a,b,c,d\n" + rows(lambda n: ("NS"[n % 2], n % 2, n % 3 // 2, n % 4 // 3, 1 - n % 2)),
            "--layout one-hot --basket Laden",
        ),
        ("smoker,sporty,sleep\n" + "yes,no,poor\nno,,good\nno,no,fair\n" * 8, "--layout attributes"),
        ("q1,q2,q3\n" + rows(lambda n: (1 + n % 5, 1 + n % 3, 1 + n % 4)), "--layout attributes"),
        (
            "id,age,job,car\n" + rows(lambda n: (n, 20 + n * 7 % 33, WORDS[n % 5], "yn"[n % 2])),
            "--layout attributes --basket id --bins age=4",
        ),
        ("Item 1,Item 2\n1,0\n1,1\n0,1\n", "--layout one-hot"),
        (
            "order_id,sku,n\n" + rows(lambda n: ("C" * (n % 4 < 2) + str(n // 2), WORDS[n % 5], 1)),
            "--basket order_id --item sku",
        ),
        (
            "Member,Date,itemText\n" + rows(lambda n: (n * n % 97, f"2024-01-{1 + n % 13:02}", WORDS[n % 5])),
            "--basket Member --basket Date --item itemText",
        ),
        ("milk,tea\nbread,jam\nmilk,jam\n", ""),
        ("1,2,3\n1,2,4\n2,3,4\n", ""),
        ("a,b,c\nb,,\nc,a,\n", ""),
        ("a,b\nx,y\nx,y\n", ""),
    ],
)
def test_the_flags_that_fit_are_advised_and_then_accepted(read, write, content, flags):
    path, advice = write(content), {}
    try:
        read(path)
    except InputError as refusal:
        advice = refusal.tries[0]
    assert " ".join(as_flags(advice)) == flags
    assert read(path, **advice).baskets


def test_tasks_import_nothing_heavy():
    code = "import sys, basketry.input; print({'pandas', 'rich', 'click', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
