import datetime
import html
import json
import re
import subprocess
import sys
from functools import partial
from itertools import combinations
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from basketry import local
from basketry.errors import InputError
from basketry.output.report import write_report
from basketry.output.report.scopes import scoped_rows, scopes_of
from basketry.output.report.shortlist import Shortlist
from report import shops
from report.shops import count

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1" / "result"


class Page:
    def __init__(self, file):
        self.source = file.read_text(encoding="utf-8")
        self.data = json.loads(
            re.search('id="data">(.*?)</script>', self.source)[1], parse_constant=pytest.fail
        )
        visible = re.sub(r"(?s)<(script|style|details).*?</\1>|<.*?>", "", self.source)
        self.text = " ".join(html.unescape(visible).split())
        self.findings = self.text.partition("Open this file")[0]

    def rows(self, table, *columns, scope=0):
        def cell(name, value):
            if isinstance(value, list):
                return " ".join(self.data["names"][item] for item in value)
            return self.data["names"][value] if name == "item" else value

        held = self.data["listings"][table]["cells"]
        return [
            tuple(cell(name, held[name][at]) for name in columns)
            for at, own in enumerate(held["scope"])
            if own == scope
        ]


@pytest.fixture
def report(tmp_path):
    def page(result):
        result.report(tmp_path / "r.html", overwrite=True)
        return Page(tmp_path / "r.html")

    return page


def test_the_findings_are_in_plain_words_and_do_not_repeat_a_link(report):
    page, baskets = report(shops.plain(exclude="sugar")), shops.shop()
    both, gin = count(baskets, "gin", "limes"), count(baskets, "gin")
    assert f"Of the {gin} baskets with gin, {both} also have limes." in page.findings
    assert page.findings.count("limes") == 1
    for absent in ("itemset", "--", "approximate", "leaves out", "could be chance"):
        assert absent not in page.findings
    assert "--exclude sugar" in page.source


def test_one_best_seller_does_not_fill_the_findings(report):
    others = [[f"x{n}", f"y{n}"] for n in range(900)]
    baskets = [[first, "milk"] for first in "abc" for _ in range(60)] + [["gin", "limes"]] * 9 + others
    text = report(local.mine(baskets, min_count=5, min_confidence=0.5)).findings
    assert (text.count("also have milk"), text.count("limes")) == (1, 1)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("command", [partial(local.mine, max_length=3, min_confidence=0.3), local.companions])
def test_nothing_is_headlined_where_nothing_is_real(report, command, seed):
    segments = {store: shops.noise(400, 20, seed * 10 + store) for store in range(6)}
    page = report(command(shops.sales(segments), basket="receipt", item="sku", by="country", min_count=20))
    assert "<li>" not in page.source.partition("<script")[0]
    assert "Nothing here stands out" in page.findings


def test_one_households_habit_is_no_finding_in_any_segment_or_in_all(report):
    months = {month: shops.noise(200, 20, month) + [["figs", "brie"]] * 9 for month in range(12)}
    table = shops.sales(months)
    is_habit = pc.is_in(table["sku"], pa.array(["figs", "brie"]))
    table = table.append_column("home", pc.if_else(is_habit, -1, table["receipt"]))
    asked = {"basket": "receipt", "item": "sku", "by": "country", "min_count": 8, "max_length": 2}
    assert "figs" in report(local.mine(table, **asked)).findings
    assert "figs" not in report(local.mine(table, customer="home", **asked)).findings


@pytest.mark.parametrize(
    "stored",
    sorted(path.parent for path in RELEASED.parent.glob("*/itemsets")),
    ids=lambda path: path.name,
)
def test_every_released_result_has_a_report(tmp_path, stored):
    local.report(stored, tmp_path / "r.html")
    page = Page(tmp_path / "r.html")
    assert page.rows("items", "item", "freq")
    assert ("stored without the sizes of its baskets" in page.text) == (
        "companions" not in page.data["listings"]
    )


def test_a_search_by_value_leads_with_the_most_valuable_and_claims_no_more(report):
    sales = shops.sales({"": [["a", "b"]] * 5 + [["c"]] * 2})
    text = report(
        local.mine(sales, basket="receipt", item="sku", value="price", min_count=1, min_value=9)
    ).findings
    assert "were not tested against chance. a + b is in 5 baskets" in text
    assert "Combinations worth less than 9" in text


def test_an_unsaved_result_of_either_engine_has_a_report(api, report):
    page = report(api.mine([[1, 2], [1, 2], [1], [3]], min_count=1, min_confidence=0.5))
    assert page.rows("rules", "antecedent", "consequent", "freq") == [("2", "1", 2), ("1", "2", 2)]


def test_labels_are_used_and_shared_ones_told_apart(report):
    table = pa.table({"id": [1] * 4, "sku": [1, 2, 3, 4], "name": ["tea", "tea", "milk", None]})
    page = report(local.mine(table, basket="id", item="sku", label="name", min_count=1))
    assert sorted(page.data["names"]) == ["4", "milk", "tea (1)", "tea (2)"]


def test_a_condensed_result_has_the_counts_of_all_its_items(report):
    page = report(local.mine([["a", "b"], ["a", "b"], ["a", "c"], ["c"]], min_count=1, kind="closed"))
    assert page.rows("pairs", "antecedent", "consequent", "confidence", "consequent_freq") == [
        ("b", "a", 1, 3),
        ("c", "a", 0.5, 3),
    ]
    assert page.rows("items", "item", "freq") == [("a", 3), ("b", 2), ("c", 2)]
    assert "pairs may be missing" in page.text


def test_a_result_without_pairs_or_rules_does_not_deny_links(report):
    assert (
        "lacks the counts that tell a link from chance"
        in report(shops.plain(min_length=3, min_confidence=None)).text
    )


def test_long_names_cannot_push_the_page_past_five_megabytes(report):
    baskets = [[f"{n}{'<' * 400}", f"{'>' * 400}{n}"] for n in range(1500)]
    page = report(local.mine(baskets, min_count=1, min_confidence=0.5))
    assert len(page.source.encode()) < 5_000_000
    assert len(page.rows("rules")) < 3000 == page.data["listings"]["rules"]["totals"][0]


def test_segments_of_any_type_have_their_own_counts_and_a_total(report):
    monday, tuesday = datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)
    table = shops.sales({monday: [["a", "b"]], tuesday: [["a"]] * 3, None: [["b"]] * 2})
    page = report(local.mine(table, basket="receipt", item="sku", by="country", min_count=1))
    assert [scope["name"] for scope in page.data["scopes"]] == ["", "2024-01-02", "(none)", "2024-01-01"]
    counts = [page.rows("items", "item", "freq", scope=scope) for scope in range(4)]
    assert counts == [[("a", 4), ("b", 3)], [("a", 3)], [("b", 2)], [("a", 1), ("b", 1)]]


def test_totals_hold_every_segment_however_the_rows_are_stored(monkeypatch):
    monkeypatch.setattr("basketry.output.report.scopes.MAX_SEGMENTS", 2)
    result = shops.by_country().outcome
    stored = result.table("rules").sort_by("lift")
    monkeypatch.setattr(type(result), "batches", lambda *_: iter(stored.to_batches(97)))
    rows = pa.concat_tables(
        scoped_rows(result, "rules", scopes_of(result)), promote_options="default"
    ).to_pylist()
    totals = [row for row in rows if row["scope"] == 0]
    baskets = [basket for own in shops.countries().values() for basket in own]
    assert len(totals) == len(stored) // 10 == len(rows) // 3
    for row in totals[::10]:
        assert row["freq"] == count(baskets, *row["antecedent"], *row["consequent"])
        assert row["antecedent_freq"] == count(baskets, *row["antecedent"])


def test_segments_that_are_not_offered_are_counted(report, monkeypatch):
    monkeypatch.setattr("basketry.output.report.scopes.MAX_SEGMENTS", 3)
    text = report(shops.by_country()).text
    assert "the 3 largest of 10" in text


def test_companions_by_segment_have_no_total(report):
    page = report(shops.companions(by="country"))
    assert page.data["scopes"][0]["name"] == "Britain"
    assert "are together in" in page.findings


@settings(max_examples=25)
@given(st.permutations(list(combinations(range(12), 3))), st.integers(1, 220))
def test_a_shortlist_keeps_the_leaders_and_each_items_best(sets, batch_rows):
    rows = pa.table(
        {"scope": [0] * len(sets), "items": sets, "freq": [a * 144 + b * 12 + c for a, b, c in sets]}
    )
    shortlist = Shortlist(["items"], lambda rows: rows.sort_by([("freq", "descending")]), room=20, scopes=1)
    for batch in rows.to_batches(batch_rows):
        shortlist.add(pa.Table.from_batches([batch]))
    kept = set(map(tuple, shortlist.rows()["items"].to_pylist()))
    assert (len(kept), shortlist.offered[0]) == (20, 220)
    assert set(shortlist.offered_by_item()["rows"].to_pylist()) == {55}
    assert kept >= {*sorted(sets)[-4:], *(max(each for each in sets if item in each) for item in range(12))}


def test_the_command_takes_a_title_and_a_released_result_without_numba(tmp_path):
    script = "import sys, basketry.cli; sys.exit(basketry.cli.run(sys.argv[1:]) or 'numba' in sys.modules)"
    words = ["report", RELEASED, "--to", tmp_path / "r.html", "--title", "Q1 <b>", "--json"]
    printed = subprocess.run([sys.executable, "-c", script, *words], capture_output=True, check=True).stdout
    assert json.loads(printed) == {"to": str(tmp_path / "r.html")}
    page = Page(tmp_path / "r.html")
    assert "<h1>Q1 &lt;b&gt;</h1>" in page.source
    assert len(page.rows("rules")) == 2


def test_a_report_overwrites_only_when_asked(tmp_path):
    (to := tmp_path / "r.html").write_text("earlier")
    with pytest.raises(InputError, match="--overwrite"):
        write_report(shops.plain().outcome, to)
    assert to.read_text() == "earlier"
