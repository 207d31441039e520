"""Which sequences people see first, and that chance alone never gives one whose order matters."""

import numpy as np
import pyarrow as pa
import pytest

from basketry import local
from basketry.core.chance import LEVEL

VISITS = {"customer": "who", "time": "at", "item": "what"}
MILK, COT, MATTRESS, SHEETS = 0, 50, 51, 52


def shop(seed, planted=0):
    """Customers with habits of their own and baskets of uneven size, whose visits come in no order."""
    random, rows = np.random.default_rng(seed), []
    for who in range(400):
        taste = random.dirichlet(8 / np.arange(1, 31))
        for at in random.choice(200, 1 + random.geometric(0.25), replace=False):
            rows += [(who, at, what) for what in random.choice(30, random.geometric(0.5), p=taste)]
        rows += [(who, 60, COT), (who, 70, MATTRESS), (who, 70, SHEETS)] * (who < planted)
    return pa.table(list(zip(*rows, strict=True)), list(VISITS.values()))


@pytest.mark.parametrize("gaps", [{}, {"max_gap": 20}])
def test_no_order_is_claimed_among_shuffled_visits(gaps):
    results = [local.sequences(shop(seed), **VISITS, min_count=5, max_length=3, **gaps) for seed in range(8)]
    assert min(len(result.sequences) for result in results) > 300
    assert min(result.sequences["p_value"].drop_null().to_numpy().min() for result in results) > LEVEL


def test_a_planted_order_comes_first_and_a_repeat_is_no_order():
    result = local.sequences(shop(0, planted=40), **VISITS, min_count=10, max_length=3)
    rows = result.outcome.top("sequences", len(result.sequences)).to_pylist()
    assert [row["sequence"] for row in rows if (row["p_value"] or 1) <= LEVEL] == [
        [[COT], [MATTRESS]],
        [[COT], [MATTRESS, SHEETS]],
        [[COT], [SHEETS]],
    ]
    assert rows[0]["sequence"] == [[COT], [MATTRESS]]
    (repeat,) = [row for row in rows if row["sequence"] == [[MILK]] * 3]
    assert (repeat["p_value"], repeat["freq"] > rows[0]["freq"]) == (1, True)
    assert len(rows[-1]["sequence"]) == 1


def test_the_p_value_is_a_sign_test_times_the_ordered_pairs():
    rows = local.sequences(
        [["a", "b"]] * 12 + [["b", "a"]] + [["c"]], min_count=1, starts_with="a", min_length=2
    )
    (row,) = rows.sequences.to_pylist()
    assert row["p_value"] == pytest.approx(3 * 2 * 14 / 2**13)


def test_a_stored_result_is_exported_in_both_orders(tmp_path):
    import openpyxl

    customers = [["cot", "mat"]] * 20 + [["milk", "milk"]] * 30
    local.sequences(customers, min_count=2).save(tmp_path / "result")
    stored = local.load(tmp_path / "result")
    stored.export(tmp_path / "all.jsonl")
    lines = (tmp_path / "all.jsonl").read_text().splitlines()
    assert [line.split(', "freq"')[0].removeprefix('{"sequence": ') for line in lines] == [
        *('[["milk"]]', '[["milk"], ["milk"]]'),
        *('[["cot"]]', '[["cot"], ["mat"]]', '[["mat"]]'),
    ]
    stored.export(tmp_path / "all.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "all.xlsx")["Sequences"]
    assert [row[:2] for row in sheet.values][:3] == [
        ("Sequence", "Customers"),
        ("cot → mat", 20),
        ("milk → milk", 30),
    ]
