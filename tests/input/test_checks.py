"""What is told before Spark starts."""

import json
import subprocess
import sys

import pytest

from basketry.errors import InputError
from basketry.input import check_input, layout_flags
from basketry.options import split_options
from basketry.options import CatalogOptions, InputOptions, as_flags

LONG = "order_id,product,price\n1,milk,2.5\n1,tea,3\n2,milk,2.5\n"


@pytest.fixture(autouse=True)
def _no_cluster(monkeypatch):
    """With a cluster in view, a path that is not on this machine is left for Spark to find."""
    for name in ("SPARK_REMOTE", "HADOOP_CONF_DIR"):
        monkeypatch.delenv(name, raising=False)


def check(path, **flags):
    check_input([str(path)], *split_options(flags, InputOptions, CatalogOptions))


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        (LONG, {}, "(?s)is a table.*Try: --basket order_id --item product"),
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
        (LONG, {"catalog": "absent.csv"}, "absent.csv: no such file"),
        ("a,b\n", {"by": "shop"}, "--by needs columns"),
        ("a,b\n", {"where": "a > 1"}, "--where needs columns"),
    ],
)
def test_a_mistake_is_refused_with_its_cause(write, content, flags, cause):
    with pytest.raises(InputError, match=cause):
        check(write(content), **flags)


@pytest.mark.parametrize(("name", "cause"), [("README.md", "several kinds"), ("_delta_log/0.json", "delta")])
def test_a_folder_that_holds_more_than_its_data_is_refused(write, name, cause):
    write("words", f"in/{name}")
    with pytest.raises(InputError, match=cause):
        check(write("a,b\n", "in/a.csv").parent)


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
        ("milk,tea\nbread,jam\nmilk,jam\n", ""),
        ("1,2,3\n1,2,4\n2,3,4\n", ""),
        ("a,b,c\nb,,\nc,a,\n", ""),
        ("a,b\nx,y\nx,y\n", ""),
    ],
)
def test_the_flags_that_fit_are_guessed_and_then_accepted(write, content, flags):
    guessed = layout_flags([str(write(content))], InputOptions())
    assert " ".join(as_flags(guessed)) == flags
    check(write(content), **guessed)


def test_tasks_import_nothing_heavy():
    code = "import sys, basketry.input; print({'pandas', 'rich', 'click', 'numba'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.slow
def test_the_public_data_has_its_known_numbers_of_baskets(read, public_data):
    cases = json.loads((public_data / "cases.json").read_text()).values()
    for case in {(each["input"], each["baskets"]): each for each in cases}.values():
        given = list(zip(case["flags"][::2], case["flags"][1::2], strict=True))
        flags = {flag[2:]: value for flag, value in given if flag in ("--item", "--items", "--layout")}
        if "--max-basket-size" not in case["flags"]:
            basket = [value for flag, value in given if flag == "--basket"]
            assert len(read(public_data / case["input"], basket=basket, **flags).rows) == case["baskets"]
            assert bool(layout_flags([str(public_data / case["input"])], InputOptions())) == bool(flags)
