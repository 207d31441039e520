"""A run with no rules says which threshold removed them, and what value would give some."""

import re

import pyarrow as pa
import pytest

from basketry import local

BASKETS = [["tea", "jam"]] * 4 + [["tea"]] * 2 + [["jam"]] * 3 + [["oil"]] * 11


def reason(result):
    (note,) = [note for note in result.manifest["notes"] if note.startswith("No rules")]
    return note


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"min_confidence": 0.9}, "--min-confidence 0.9 removed all 2 rules. --min-confidence 0.66 would"),
        ({"min_confidence": 0.6, "min_lift": 5}, "removed all 1 rule. --min-lift 1.9 would"),
        ({"min_interest": 0.9}, "--min-interest 0.31 would"),
        ({"max_p_value": 1e-9}, "--max-p-value 1e-09 removed all 2 rules. --max-p-value"),
        ({"min_confidence": 0.5, "min_count": 6}, "together in 6 baskets. --min-count 4 would"),
    ],
)
def test_the_value_that_it_names_gives_rules(caplog, options, said):
    options = {"min_count": 2, **options}
    note = reason(local.mine(BASKETS, **options))
    assert said in note
    assert note in caplog.text
    name, value = re.search(r"--(\S+) (\S+) would", note).groups()
    assert local.mine(BASKETS, **options | {name.replace("-", "_"): value}).manifest["rules"] > 0


@pytest.mark.parametrize(
    ("baskets", "options", "said"),
    [
        (BASKETS, {"min_lift": 5}, "On its own, --min-confidence 0.66 or --min-lift 1.9 would give some"),
        (BASKETS, {"max_length": 1}, "--max-length is 1"),
        (BASKETS, {"antecedent": "oil"}, "no pair for --antecedent oil reaches the minimum count"),
        ([["tea"], ["tea"]], {}, "No basket has two items"),
    ],
)
def test_it_names_other_causes_too(baskets, options, said):
    assert said in reason(local.mine(baskets, min_count=2, min_confidence=0.9, **options))


def test_segments_and_stored_results_are_explained_and_later_rules_drop_the_note(cli, tmp_path):
    table = pa.table({"items": BASKETS * 2, "store": ["a"] * 20 + ["b"] * 20})
    result = local.mine(table, by="store", min_count=2, min_confidence=0.9)
    assert "--min-confidence 0.66 would" in reason(result)
    assert not any("No rules" in note for note in result.with_rules(min_confidence=0.5).manifest["notes"])
    result.save(tmp_path / "result")
    assert "--min-lift 1.9 would" in cli("rules", tmp_path / "result", "--min-lift", 3).err
