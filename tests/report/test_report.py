import datetime
import json
import re
from functools import cache

import pytest
import vl_convert

from basketry.errors import InputError
from basketry.output.report import write_report
from report.made_results import SHOP, mined

bundle = cache(vl_convert.javascript_bundle)


@pytest.fixture
def report(tmp_path, monkeypatch):
    monkeypatch.setattr(vl_convert, "javascript_bundle", bundle)

    def page_and_data(baskets, **options):
        write_report(mined(tmp_path / "r", baskets, **options), tmp_path / "r.html", overwrite=True)
        page = (tmp_path / "r.html").read_text(encoding="utf-8")
        return page, json.loads(re.search('id="data">(.*?)</script>', page)[1], parse_constant=pytest.fail)

    return page_and_data


def test_the_summary_is_in_plain_words(report):
    page, _ = report(SHOP)
    assert "The most common item is “milk”, in 70% of the baskets." in page
    assert "This result is approximate" not in page
    assert "leaves out" not in page


def test_an_approximate_result_says_so(report):
    assert "This result is approximate" in report(SHOP, exact=False)[0]


def test_labels_are_used_and_shared_ones_told_apart(report):
    _, data = report([[1, 2, 3, 4]], labels={1: "tea", 2: "tea", 3: "milk"})
    assert sorted(data["names"]) == ["4", "milk", "tea (1)", "tea (2)"]


def test_a_large_result_keeps_its_best_rules_and_says_how_many_are_left_out(report, monkeypatch):
    monkeypatch.setattr("basketry.output.report.contents.MAX_RULES", 5)
    page, data = report(SHOP)
    assert "the 5 most confident of 22 rules and leaves out 17" in page
    assert [measures[2] for _, measures in data["rules"]] == [1] * 5


def test_long_names_cannot_push_the_page_past_five_megabytes(report):
    page, data = report([[f"{n}{'<' * 280}", f"{n}{'>' * 280}"] for n in range(1500)])
    assert len(page.encode()) < 5_000_000
    assert f"leaves out {3000 - len(data['rules']):,}" in page


def test_segments_are_compared_and_their_items_summed(report):
    monday, tuesday = datetime.date(2024, 1, 1), datetime.date(2024, 1, 2)
    _, data = report({monday: [["a", "b"]], tuesday: [["a"], ["a"]]})
    assert data["segments"] == [["2024-01-02", 2], ["2024-01-01", 1]]
    assert [(data["names"][item], freq) for item, freq in data["items"]] == [("a", 3), ("b", 1)]
    assert [[passes for _, passes in cells] for _, cells in data["compared"]] == [[False, True]] * 2


def test_a_report_overwrites_only_when_asked(tmp_path):
    (to := tmp_path / "r.html").write_text("earlier")
    with pytest.raises(InputError, match="--overwrite"):
        write_report(mined(tmp_path / "r", SHOP), to)
    assert to.read_text() == "earlier"
