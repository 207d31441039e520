"""The report in headless Chromium. Every test also fails on a console complaint or a network request."""

import shutil

import pytest

from basketry.output.report import write_report
from report.made_results import AWKWARD, SHOP, mined

pytestmark = pytest.mark.slow

MARKUP = ["</script><i>", "<!--<script>", '<i class="x">', "constructor", "__proto__", "{{ 1 + 1 }}", "']"]
STORES = {"<i>north": SHOP, "south": SHOP[:10], None: SHOP[10:]}


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (
        chromium := next(
            filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
        )
    ):
        pytest.skip("there is no Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    file, faults = tmp_path / "report.html", []
    page = browser.new_page(offline=True)
    page.set_default_timeout(10_000)
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.url != file.as_uri() and faults.append(request.url))

    def opened(baskets, width=1280, **options):
        write_report(mined(tmp_path / "result", baskets, **options), file)
        page.set_viewport_size({"width": width, "height": 900})
        page.goto(file.as_uri())
        page.wait_for_selector("body[data-ready]")
        return page

    yield opened
    page.close()
    assert faults == []


def column(page, table, number):
    return page.locator(f"#{table} tbody td:nth-child({number})").all_text_contents()


def test_typing_an_item_shows_what_sells_with_it(visit):
    page = visit(SHOP)
    page.fill("#search", "Yogurt")
    assert "of 9 matching rules" in page.inner_text("#rules .pager")
    assert page.locator("#companions .item").all_text_contents() == ["granola", "milk", "berries"]
    page.select_option("#side", label="As what follows")
    assert set(column(page, "rules", 2)) == {"yogurt"}
    page.fill("#search", "yog")
    assert set(column(page, "rules", 2)) == {"yogurt", "frozen yogurt"}
    page.fill("#search", "caviar")
    assert "No rules on this page match" in page.inner_text("#rules .pager")


def test_clicking_an_item_searches_for_it(visit):
    page = visit(SHOP)
    page.click("#shortcuts >> text=berries")
    assert column(page, "rules", 2) == ["yogurt", "berries"]


def test_a_header_sorts_both_ways(visit):
    page = visit(SHOP)
    page.click("#rules th >> text=Lift")
    page.click("#rules >> text=Show more")
    lifts = [float(lift) for lift in column(page, "rules", 4)]
    assert lifts == sorted(lifts, reverse=True)
    page.click("#rules th >> text=Lift")
    assert [float(lift) for lift in column(page, "rules", 4)] == lifts[::-1]


def test_names_stay_text_in_tables_charts_and_tooltips(visit):
    names = AWKWARD + MARKUP
    page = visit([[name] for name in names] + [["<b>", MARKUP[2]]], notes=MARKUP, input={"paths": ["<i>"]})
    page.click("#itemsets >> text=Show more")
    assert set(page.locator("#itemsets .item").all_text_contents()) == set(names)
    assert {*MARKUP} <= set(page.locator("#frequencies svg text").all_text_contents())
    page.locator("#matrix .mark-rect path").first.hover(force=True)
    assert MARKUP[2] in page.inner_text("#vg-tooltip-element")
    assert page.locator("i, b").count() == 0


def test_segments_stand_side_by_side(visit):
    page = visit(STORES)
    assert page.locator("#segments th span").all_text_contents()[2:] == ["<i>north", "south", "(none)"]
    page.fill("#search", "berries")
    assert column(page, "segments", 5) == ["\N{EN DASH}"] * 2
    page.select_option("#segment", "south")
    assert column(page, "rules", 3) == ["south"] * 2


@pytest.mark.parametrize(
    ("baskets", "options", "charts"),
    [
        (SHOP, {}, {"scatter", "frequencies", "matrix", "passes"}),
        (STORES, {"rules": False}, {"frequencies", "matrix", "passes"}),
        (SHOP, {"keep": lambda items: len(items) == 3, "passes": []}, {"scatter", "frequencies", "matrix"}),
        (SHOP, {"keep": lambda items: len(items) == 1}, {"frequencies", "passes"}),
        (SHOP, {"keep": lambda items: False}, {"passes"}),
    ],
)
def test_a_narrow_page_draws_what_the_result_allows_without_scrolling_sideways(
    visit, baskets, options, charts
):
    page = visit(baskets, width=375, **options)
    assert (
        set(page.locator(".marks").evaluate_all("all => all.map(each => each.closest('[id]').id)")) == charts
    )
    assert page.evaluate("document.documentElement.scrollWidth") == 375
