"""Whatever the page lacks, it says why."""

import re

import pytest

from basketry import local
from basketry.output.report.listings import ROOM
from report import shops

pytestmark = pytest.mark.slow


def test_an_item_under_the_threshold_is_found_with_its_count(visit):
    page = visit(shops.spoons(), "#q=BLUE+PUDDING+SPOON")
    assert (
        page.text("#answer")
        == "BLUE PUDDING SPOON (21A) is in 9 baskets, which is under the threshold of 10."
    )
    assert page.texts("#items td.names")[0].endswith("under the threshold")
    assert page.column("items", "item") == ["BLUE PUDDING SPOON"]
    assert page.status("rules") == "None, because an item under the threshold is not searched for rules."


def test_an_item_with_no_pair_or_rule_an_excluded_one_and_an_unknown_one_each_have_their_reason(visit):
    page = visit(shops.spoons(), "#q=mug")
    assert page.status("pairs") == "None, because no other item is with it in 10 baskets or more."
    assert page.status("rules") == "None, because no rules with it pass the settings of this result."
    page.fill("q", "9")
    assert page.text("#answer").endswith("was left out of the count with --exclude.")
    page.fill("q", "blue fork")
    assert page.text("#answer") == "No item on this page matches “fork”."
    assert page.column("items", "item") == []
    page.fill("q", "red bowl")
    assert page.text("#answer").endswith("the tables show “red” together with “bowl”.")


def test_each_item_is_told_how_many_of_its_own_rules_are_left_out(visit, monkeypatch):
    monkeypatch.setitem(ROOM, "rules", 60)
    baskets = [list("abcdefg")] * 300 + [["704", "39"]] * 30 + [["704"], ["39"], ["39"], ["390"]] * 20
    page = visit(local.mine(baskets, min_count=10, min_confidence=0.5))
    assert "room for 60 of the 442 rules, and leaves out 382" in page.status("rules")
    page.fill("q", "704")
    assert (page.pairs(), page.status("rules")) == ([("704", "39")], "Showing 1 of 1.")
    page.fill("q", "g")
    assert re.match(
        r"Showing 10 of (\d+)\. This page has room for \1 of the 255 rules with g,", page.status("rules")
    )


def test_the_rarest_items_of_a_large_range_are_counted(visit, monkeypatch):
    monkeypatch.setitem(ROOM, "items", 2)
    page = visit(shops.spoons(), "#q=blue+pudding+fork")
    assert page.text("#answer").endswith("The page has no room for the 2 rarest.")
    page.fill("q", "red")
    assert page.text("#answer") == "RED SPOON (24) is not among the 2 best sellers that this page holds."


def test_a_small_segment_says_down_to_where_its_items_are_complete(visit):
    segments = {"large": [["tea", "milk"]] * 50, "small": [["tea"]] * 12 + [["figs"]] * 9 + [["milk"]]}
    result = local.mine(shops.sales(segments), basket="receipt", item="sku", by="country", min_count=10)
    page = visit(result, "#segment=small")
    assert page.column("items", "item") == ["tea", "milk"]
    assert "complete down to 10 baskets, the threshold in small" in page.text("#items .caption")
    page.fill("q", "figs")
    assert (
        page.text("#answer")
        == "This result has no count of figs in small. It may be under the threshold there."
    )


def test_the_figures_of_the_header_and_of_the_tables_add_up(visit):
    page = visit(shops.companions())
    once, mirrors = map(
        int, re.match(r"Showing 10 of (\d+)\. Another (\d+) only repeat", page.status("companions")).groups()
    )
    assert once + mirrors == len(shops.companions().companions)
    assert [name.lower() for name in page.texts("header dt")] == ["baskets", "items"]
    assert page.status("items") == f"Showing 10 of {page.texts('header dd')[1]}."


def test_segments_that_the_page_cannot_compare_are_sent_to_the_command(visit, monkeypatch):
    monkeypatch.setattr("basketry.output.report.differences.MAX_TESTS", 1)
    page = visit(shops.by_country(), "#segment=Germany&against=Malta")
    assert "“basketry compare” tests Germany against Malta" in page.text("#differences .caption")
    assert page.status("moved") == "Not compared."
