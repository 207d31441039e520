"""The forms in which histories come, and bad ones."""

import datetime
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import sequence_oracle as oracle
from basketry import InputError, local

HISTORIES = [[["a", "b"], ["c"], ["a"]], [["a"], ["b", "c"]], [["b"], ["a", "b"], ["c"]]]
EXPECTED = oracle.frequent([list(enumerate(steps)) for steps in HISTORIES], min_count=2)
VISITS = {"customer": "who", "time": "at", "item": "what"}


def found(result):
    rows = result.outcome.table("sequences").to_pylist()
    return {tuple(map(tuple, row["sequence"])): row["freq"] for row in rows}


def written(folder, text, name="input.csv"):
    (folder / name).write_text(text)
    return str(folder / name)


def visits(*times, items="abcdefgh"):
    return pa.table({"who": [1] * len(times), "at": times, "what": list(items[: len(times)])})


def follows(data, **options):
    return {
        sequence[0] + sequence[1]
        for sequence in found(local.sequences(data, **VISITS, min_count=1, max_length=2, **options))
        if len(sequence) == 2
    }


def test_a_long_table_a_cell_of_items_and_receipts_give_the_same(api, tmp_path):
    steps = [
        (who, f"2025-03-0{at + 1}", step)
        for who, each in enumerate(HISTORIES)
        for at, step in enumerate(each)
    ]
    rows = [f"{who},{at},{what},{who}{at}{what}" for who, at, step in steps[::-1] for what in step]
    long = written(tmp_path, "\n".join(["who,at,what,receipt", *rows]))
    cells = written(
        tmp_path, "who,at,all\n" + "".join(f"{who},{at},{';'.join(s)}\n" for who, at, s in steps), "c.csv"
    )
    assert found(api.sequences(long, **VISITS, min_count=2)) == EXPECTED
    # Two receipts at one time are one step.
    assert found(api.sequences(long, **VISITS, basket="receipt", min_count=2)) == EXPECTED
    assert found(api.sequences(cells, customer="who", time="at", items="all", min_count=2)) == EXPECTED


def test_arrays_of_arrays_and_the_files_of_spmf_and_cspade_give_the_same(api, tmp_path):
    numbers = {"a": "1", "b": "2", "c": "3"}
    spmf = "".join(
        "".join(f"{' '.join(map(numbers.get, s))} -1 " for s in each) + "-2\r\n" for each in HISTORIES
    )
    names = "@CONVERTED_FROM_TEXT\n" + "".join(f"@ITEM={code}={name}\n" for name, code in numbers.items())
    steps = [
        f"{who} {at} {len(s)} {' '.join(s)}"
        for who, each in enumerate(HISTORIES)
        for at, s in enumerate(each)
    ]
    arrays = pa.table({"id": [1, 2, 3], "steps": HISTORIES})
    pq.write_table(arrays, tmp_path / "arrays.parquet")
    lines = "".join(f"{json.dumps(row)}\n" for row in arrays.to_pylist())
    for data in (
        arrays,
        str(tmp_path / "arrays.parquet"),
        written(tmp_path, lines, "arrays.jsonl"),
        written(tmp_path, names + spmf + "\n", "spmf.txt"),
        written(tmp_path, "\n".join(steps), "cspade.txt"),
    ):
        result = api.sequences(data, min_count=2)
        assert (found(result), result.manifest["customers"]) == (EXPECTED, 3)


def test_null_rows_are_no_customers_and_empty_steps_are_no_steps():
    result = local.sequences([[["a"], [], None, ["b", "b", None]], None, []], min_count=1, max_gap=1)
    assert (found(result)[("a",), ("b",)], result.manifest["customers"]) == (1, 2)


def test_the_files_of_other_miners_have_their_times(tmp_path):
    for text in ("<0> 1 -1 <5> 2 -1 <6> 3 -1 -2\n" * 2, "7 0 1 1\n7 5 1 2\n7 6 1 3\n8 1 1 1\n"):
        result = local.sequences(written(tmp_path, text, "in.txt"), min_count=1, min_length=2, max_gap=4)
        assert list(found(result)) == [(("2",), ("3",))]


@pytest.mark.parametrize(
    ("good", "bad"),
    [
        ("1 -1 2 -1 -2", "1 -1 2"),
        ("1 -1 2 -1 -2", "1 -1 -2 3 -1 -2"),
        ("{} 1 1 5", "1 9 2 5"),
        ("{} 1 1 5", "1 x 1 5"),
    ],
)
def test_a_damaged_line_of_such_a_file_is_refused(tmp_path, good, bad):
    lines = [good.format(at // 2).replace(" 1 1", f" {at} 1") for at in range(200_000)]
    with pytest.raises(InputError, match=f"the line '{bad}' does not have"):
        local.sequences(written(tmp_path, "\n".join([*lines, bad]), "in.txt"), min_count=1)


def test_mine_refuses_sequences_and_names_the_command(tmp_path):
    for data in (written(tmp_path, "1 -1 2 -1 -2\n" * 3, "in.txt"), HISTORIES):
        with pytest.raises(InputError, match="`basketry sequences`"):
            local.mine(data, min_count=1)


def test_a_line_or_a_list_is_one_customers_single_items(tmp_path):
    lists = [["home", "cart", "home"], ["home", "help", "cart"], ["cart", "home"]]
    lines = written(tmp_path, "home,cart,home\nhome,,help,cart\n\ncart,home,,\n")
    for gaps in ({}, {"max_gap": 1}, {"min_gap": 2}):
        expected = oracle.frequent([[(at, [item]) for at, item in enumerate(each)] for each in lists], **gaps)
        assert found(local.sequences(lists, min_count=1, **gaps)) == expected
        assert found(local.sequences(lines, min_count=1, **gaps)) == expected


def test_an_excluded_item_still_takes_its_step():
    assert (("a",), ("b",)) not in found(
        local.sequences([["a", "x", "b"]], min_count=1, exclude="x", max_gap=1)
    )


def test_rows_with_no_customer_or_time_are_skipped_and_counted(api, tmp_path):
    text = "who,at,what\n1,1,a\n1,2,b\n,3,a\nNULL,4,b\n1,,c\n1,,d\n2,,a\n3,1,\n4,1,a\n"
    result = api.sequences(written(tmp_path, text), **VISITS, min_count=1)
    assert found(result) == {(("a",),): 2, (("b",),): 1, (("a",), ("b",)): 1}
    assert [result.manifest[key] for key in ("customers", "baskets")] == [2, 3]
    assert result.manifest["skipped"]["rows"] == 6


def test_a_customer_with_only_empty_baskets_counts():
    rows = pa.table({"who": [1, 2, 3], "at": [1, 1, 1], "all": [["a"], [], None]})
    result = local.sequences(rows, customer="who", time="at", items="all", min_count=1)
    assert (result.manifest["customers"], result.manifest["skipped"]["rows"]) == (2, 1)


def test_max_basket_size_skips_a_step_and_keeps_its_customer():
    result = local.sequences(visits(1, 2, 2, 2, 3), **VISITS, min_count=1, max_basket_size=2)
    assert set(found(result)) == {(("a",),), (("e",),), (("a",), ("e",))}
    assert result.manifest["skipped"]["large_baskets"] == 1


def test_gaps_are_inclusive_in_the_units_of_the_time():
    noon, day = datetime.datetime(2025, 3, 1, 12), datetime.timedelta(days=1)
    moments = visits(noon, noon + 14 * day, noon + 28 * day + datetime.timedelta(microseconds=1))
    for two_weeks in ("14d", "2 weeks", "336h", 14 * day):
        assert follows(moments, max_gap=two_weeks) == {("a", "b")}
    dates = visits(*(noon.date() + days * day for days in (0, 1, 3)))
    assert follows(dates, max_gap="47h") == {("a", "b")}
    assert follows(dates, min_gap="25h", max_span="2d") == {("b", "c")}
    fractions = visits(-0.2, 0.1, 0.4, 0.4000001, 1e300)
    assert follows(fractions, min_gap=0.3, max_gap=0.3) == {("a", "b"), ("b", "c")}
    assert len(follows(fractions)) == 10
    assert follows(visits(-(2**62), 2**62, 2**62 + 1), max_gap=1) == {("b", "c")}


def test_an_expression_makes_a_step_of_each_day(tmp_path):
    path = written(tmp_path, "who,at,what\n1,2025-03-01 09:00,a\n1,2025-03-01 17:00,b\n")
    assert (("a",), ("b",)) in found(local.sequences(path, **VISITS, min_count=1))
    assert (("a", "b"),) in found(local.sequences(path, **VISITS | {"time": "to_date(at)"}, min_count=1))


def test_levels_labels_joins_and_filters_come_as_for_mine():
    rows = pa.table({"receipt": [1, 2, 3, 4, 5], "what": ["p1", "p2", "p3", "p2", "bag"]})
    receipts = pa.table({"receipt": [1, 2, 3, 4, 5], "who": [1, 1, 2, 2, 2], "at": [1, 2, 1, 2, 3]})
    products = pa.table(
        {"what": ["p1", "p2", "p3"], "name": ["Oak", "Foam", "Pine"], "aisle": ["cot", "mat", "cot"]}
    )
    asked = {**VISITS, "join": receipts, "catalog": products, "min_length": 2, "exclude": "bag"}
    assert found(local.sequences(rows, **asked, level="aisle", min_count=2)) == {(("cot",), ("mat",)): 2}
    named = local.sequences(rows, **asked, label="name", starts_with="oak", min_count=1)
    assert found(named) == {(("p1",), ("p2",)): 1}
    assert "Oak → Foam" in named._repr_html_()
    assert found(local.sequences(rows, **asked, where="who = 2", min_count=1)) == {(("p3",), ("p2",)): 1}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"max_gap": "14d"}, "at holds plain numbers"),
        ({"max_gap": "2 months"}, "30d or 365d"),
        ({"max_gap": "1M"}, "30d or 365d"),
        ({"max_gap": -1}, "cannot be negative"),
        ({"min_gap": 3, "max_gap": 2}, "--min-gap 3 is above --max-gap 2"),
        ({"kind": "closed", "max_gap": 2}, "--kind closed does not go with"),
        ({"kind": "maximal"}, "choose from all, closed"),
        ({"time": None}, "--time COLUMN"),
        ({"customer": None}, "--customer COLUMN"),
        ({"by": "who"}, "no --by"),
        ({"min_count": None}, "how frequent a sequence"),
        ({"ends_with": "z"}, "--ends-with: no item is named 'z'"),
    ],
)
def test_options_that_cannot_hold_are_refused(options, said):
    with pytest.raises(InputError, match=said):
        local.sequences(visits(1, 2), **VISITS | {"min_count": 1} | options)


def test_a_time_that_cannot_be_read_is_named(cli, tmp_path):
    path = written(tmp_path, "who,at,what\n" + "1,2025-03-01,a\n" * 3 + "1,soon,b\n")
    flags = ["--customer", "who", "--time", "at", "--item", "what", "--min-count", 1]
    status, _, said = cli("sequences", path, *flags, "-o", tmp_path / "result")
    assert (status, "soon" in said, (tmp_path / "result").exists()) == (2, True, False)
    path = written(tmp_path, "who,at,what\n1,2025-03-01,a\n")
    status, _, said = cli("sequences", path, *flags, "--max-gap", 14)
    assert (status, "--max-gap 14d" in said) == (2, True)
    assert json.loads(cli("sequences", path, *flags, "--json").out)["top_sequences"][0]["sequence"] == [["a"]]
