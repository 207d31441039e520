import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

import oracle
from basketry import local
from basketry.core.ordering import first_rows, streamed
from basketry.results import RULES


@given(oracle.small_baskets(5).filter(lambda baskets: max(map(len, baskets)) > 1), st.integers(1, 20))
def test_top_rows_are_the_first_of_a_full_sort(baskets, limit):
    rules = local.mine(baskets, min_count=1).rules(max_consequent=2)
    ordered = sorted(
        rules.to_pylist(),
        key=lambda r: (-r["confidence"], -r["lift"], -r["freq"], r["antecedent"], r["consequent"]),
    )
    best = streamed(rules.to_batches(7), limit, lambda rows: first_rows(rows, limit))
    assert best.to_pylist() == ordered[:limit]


@given(st.integers(0, 999), st.integers(1, 40) | st.none(), st.booleans())
def test_people_read_the_best_rule_of_each_itemset_before_any_other(seed, limit, segmented):
    baskets = oracle.random_baskets(seed, 12, 5, 5) + [[0, 1]] * 2
    table = pa.table({"half": [at % 2 for at in range(len(baskets))], "items": baskets})
    rules = local.mine(table, min_count=1, by="half" if segmented else None).rules(
        max_consequent=2, min_lift=0.9
    )
    rows, seen, repeats = rules.to_pylist(), set(), []

    def score(row):
        measures = (
            -row[name] if row[name] == row[name] else 1 for name in ("evidence", "confidence", "lift", "freq")
        )
        return not row.get("frequent"), *measures, row["antecedent"], row["consequent"], row.get("half")

    for row in sorted(rows, key=score):
        itemset = frozenset(row["antecedent"] + row["consequent"]), row.get("half")
        repeats.append((not row.get("frequent"), itemset in seen, score(row)))
        seen.add(itemset)
    leading = RULES.leading(rules.to_batches(7), {}, limit).to_pylist()
    assert list(map(score, leading)) == [key for _, _, key in sorted(repeats)][:limit]


def test_the_terminal_shows_one_rule_of_each_pair_by_evidence_and_marks_what_could_be_chance(cli, tmp_path):
    lines = (
        ["a,b"] * 30
        + ["c,d"] * 2
        + ["c,e", "d,f"]
        + [f"a,x{n}" for n in range(5)]
        + [f"y{n},z{n}" for n in range(9)]
    )
    (tmp_path / "baskets.txt").write_text("\n".join(lines + [f"v{n},w{n}" for n in range(20)]))
    out = cli("mine", tmp_path / "baskets.txt", "--no-header", "--min-count", 2, "--min-confidence", 0.1).out
    rows = out.split("Top rules")[1].splitlines()[3:]
    assert [line.split()[:2] for line in rows] == [["b", "a"], ["c", "d"], ["a", "b"], ["d", "c"]]
    assert [line.endswith("could be chance") for line in rows] == [False, True, False, True]
