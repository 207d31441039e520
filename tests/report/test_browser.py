"""The report in headless Chromium. Every test also fails on a console complaint or a network request."""

import csv
import shutil

import pytest

from basketry import local
from basketry.output.report.contents import ROOM
from report import shops
from report.shops import AWKWARD, BAG, COMMON, CREAMS, MARKUP, count

pytestmark = pytest.mark.slow

WIDE, NARROW = 1280, 390
QUIET = ["background-networking", "component-update", "sync", "quic"]
both_widths = pytest.mark.parametrize("width", [WIDE, NARROW])


@pytest.fixture(scope="module")
def context():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not chromium:
        pytest.skip("there is no Chromium on the PATH")
    with playwright.sync_playwright() as driver:
        flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        yield browser.new_context(offline=True, permissions=["clipboard-read"])
        browser.close()


@pytest.fixture
def visit(context, tmp_path):
    file, faults, page = tmp_path / "report.html", [], context.new_page()
    page.set_default_timeout(10_000)
    page.on("console", lambda message: message.type in ("error", "warning") and faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.url.startswith(file.as_uri()) or faults.append(request.url))

    def opened(result, width=WIDE, **options):
        result.report(file, **options)
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(file.as_uri())
        return page

    yield opened
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.close()
    assert faults == []


def column(page, table, key):
    """The text of its cells, without the notes under them."""
    own_text = (
        "cell => [...cell.childNodes].filter(n => n.nodeName != 'SMALL').map(n => n.textContent).join('')"
    )
    return page.locator(f"#{table} td.{key}").evaluate_all(f"cells => cells.map({own_text})")


def numbers(page, table, key):
    return [float(text.replace(",", "").rstrip("%")) for text in column(page, table, key)]


def rules(page, table="rules"):
    return list(zip(column(page, table, "antecedent"), column(page, table, "consequent"), strict=True))


def search(page, query):
    page.fill("[name=q]", query)


def focused(page):
    return page.evaluate(
        "[document.activeElement.closest('section')?.id, document.activeElement.textContent]"
    )


@both_widths
def test_it_opens_on_what_matters_and_filters_by_baskets_and_lift(visit, width):
    page = visit(shops.plain(), width, title="Spring review")
    assert page.inner_text("h1") == page.title() == "Spring review"
    first = page.locator("#findings li").first
    assert f"{count(shops.shop(), 'gin', 'limes')} also have" in first.inner_text()
    assert first.bounding_box()["y"] < 400
    assert [set(rule) for rule in rules(page)[:3]] == [{"gin", "limes"}, {"678", "960"}, {"yogurt", "curd"}]
    page.fill("[name=baskets]", "150")
    assert len(rules(page)) == 6
    assert min(numbers(page, "rules", "freq")) >= 150
    page.fill("[name=baskets]", "")
    page.fill("[name=lift]", "50")
    assert set(rules(page)) == {("caviar", "vodka"), ("vodka", "caviar")}


@both_widths
def test_selected_rows_copy_as_a_table(visit, width):
    page = visit(shops.plain(), width)
    search(page, "678, 960")
    page.locator("[name=q]").blur()
    page.evaluate(
        """() => { const [a, b] = document.querySelectorAll("#combinations tbody tr");
                   getSelection().setBaseAndExtent(a.cells[0], 0, b.cells[1], 1); }"""
    )
    page.keyboard.press("Control+c")
    lines = [line.split("\t") for line in page.evaluate("navigator.clipboard.readText()").splitlines()]
    both = count(shops.shop(), "678", "960")
    assert lines[:2] == [
        ["Items", "Share of baskets", "Baskets"],
        ["678 + 960", column(page, "combinations", "support")[0], str(both)],
    ]
    assert len(lines) == 3


def test_names_stay_text_on_the_page_and_in_a_download(visit):
    names = [*AWKWARD, *MARKUP, "@SUM(A1)", "-1", "gin + limes"]
    page = visit(
        local.mine([[name, "x"] for name in names] + [["y"]], min_count=1, min_confidence=1), title="<i>"
    )
    page.click("#rules .more")
    assert set(column(page, "rules", "antecedent")) == set(names)
    assert page.locator("i, b").count() == 0
    with page.expect_download() as download:
        page.click("#rules .save")
    with open(download.value.path(), encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    changed = {name: f"'{name}" for name in ("=1+1", "@SUM(A1)", "-1", "']")} | {
        name: f'"{name}"' for name in names if " + " in name
    }
    assert {row["Baskets with"] for row in rows} == {changed.get(name, name) for name in names}
    assert {(row["Also have"], row["How often"], row["Baskets"]) for row in rows} == {("x", "1", "1")}
    for name in names:
        search(page, f'"{name}"'.replace("\n", " "))
        assert column(page, "rules", "antecedent") == [name]


@both_widths
def test_reload_and_back_keep_the_view(visit, width):
    page = visit(shops.by_country(), width)
    opening = rules(page)
    page.select_option("[name=segment]", "Britain")
    page.type("[name=q]", "yogurt")
    page.click("#rules th >> text=Lift")
    page.click("#rules .more")
    chosen, lifts = rules(page), numbers(page, "rules", "lift")
    assert len(chosen) > 10
    assert lifts == sorted(lifts, reverse=True)
    page.reload()
    assert (rules(page), page.input_value("[name=q]")) == (chosen, "yogurt")
    page.go_back()
    page.go_back()
    assert (page.input_value("[name=q]"), page.input_value("[name=segment]")) == ("", "Britain")
    page.go_back()
    assert rules(page) == opening


@both_widths
def test_an_items_strongest_companions_are_told_from_chance_ones(visit, width):
    page = visit(shops.plain(), width)
    page.locator("#rules .item", has_text="yogurt").first.click()
    assert 0 <= page.locator("#pairs h2").bounding_box()["y"] < 800
    companions = page.locator("#pairs td.consequent").all_inner_texts()
    assert set(companions[:2]) == {"curd", "berries"}
    assert all(each.endswith("could be chance") for each in companions[2:])
    assert set(COMMON) & set(column(page, "pairs", "consequent"))


@both_widths
def test_a_large_result_keeps_a_rule_for_every_item(visit, monkeypatch, width):
    monkeypatch.setitem(ROOM, "rules", 60)
    baskets = [list("abcdefg")] * 300 + [["704", "39"]] * 30 + [["704"], ["39"], ["39"], ["390"]] * 20
    page = visit(local.mine(baskets, min_count=10, min_confidence=0.5), width)
    assert "holds 60 of the 442 rules and leaves out 382" in page.inner_text("#rules .left-out")
    search(page, "704")
    assert (rules(page), column(page, "rules", "freq")) == ([("704", "39")], ["30"])


@both_widths
def test_a_chosen_segment_has_its_own_figures_throughout(visit, width):
    page, german = visit(shops.by_country(), width), shops.countries()["Germany"]
    assert page.locator("[name=segment] option").count() == 11
    page.select_option("[name=segment]", "Germany")
    assert "600" in page.inner_text("header dl:visible")
    assert "What stands out in Germany" in page.inner_text("#findings")
    assert "limes" not in page.inner_text("#findings ol:visible")
    search(page, "yogurt")
    both, yogurt, curd = (count(german, *items) for items in (["yogurt", "curd"], ["yogurt"], ["curd"]))
    at = column(page, "pairs", "consequent").index("curd")
    assert numbers(page, "pairs", "lift")[at] == round(both * 600 / (yogurt * curd), 2)
    assert numbers(page, "items", "freq") == [yogurt]
    assert numbers(page, "rules", "freq")[0] == numbers(page, "combinations", "freq")[0] == both


@both_widths
def test_a_comparison_shows_real_differences_and_counts_the_rest(visit, width):
    result = shops.by_country()
    page, tests = visit(result, width), local.compare(result, "Germany")
    page.select_option("[name=segment]", "Germany")
    assert set(rules(page, "differences")[0]) == {"gin", "limes"}
    assert numbers(page, "differences", "difference")[0] < -50
    differing = sum(q_value <= 0.05 for q_value in tests["q_value"].to_pylist())
    assert f"the other {len(tests) - differing:,} are left out" in page.inner_text("#differences .caption")
    assert f"of {differing}" in page.inner_text("#differences [role=status]")
    page.select_option("[name=segment]", "Malta")
    assert rules(page, "differences") == []
    assert "cannot be compared" in page.inner_text("#differences .caption")


@both_widths
def test_search_goes_by_words_and_takes_several_items(visit, width):
    page = visit(shops.plain(), width)
    for query, items in [
        ("cream", CREAMS),
        ('"cream"', ["cream"]),
        ("lunch bag black skull", [BAG]),
        (" Skull   LUNCH", [BAG]),
        ("678", ["678"]),
    ]:
        search(page, query)
        assert sorted(column(page, "items", "items")) == items
    for query in ["yogurt, curd", "curd + yogurt", "yogurt curd"]:
        search(page, query)
        assert column(page, "combinations", "items")[0] == "curd + yogurt"
        assert all("curd" in " ".join(rule) and "yogurt" in " ".join(rule) for rule in rules(page))
    search(page, "curd")
    page.select_option("[name=side]", "consequent")
    assert set(column(page, "rules", "consequent")) == {"curd"}
    search(page, "truffles")
    assert page.is_visible("text=No item on this page")
    assert rules(page) == []


@pytest.mark.parametrize("result", [shops.by_country, shops.companions])
@pytest.mark.parametrize("width", [NARROW, 850])
def test_a_narrow_page_shows_names_and_whole_figures_together(visit, result, width):
    page = visit(result(), width)
    search(page, "gin")
    page.click("#run summary")
    misfits = """cells => cells.filter(cell => cell.getBoundingClientRect().right > innerWidth
                                              || cell.scrollWidth > cell.clientWidth + 1).length"""
    cells = page.locator("td:visible, th:visible")
    assert cells.count() > 30
    assert cells.evaluate_all(misfits) == 0


@both_widths
def test_the_focus_stays_put_and_show_more_is_near(visit, width):
    page = visit(shops.plain(), width)
    page.locator("#rules .item").first.focus()
    page.keyboard.press("ArrowDown")
    before = focused(page)
    page.keyboard.press("Enter")
    assert page.input_value("[name=q]") == f'"{before[1]}"'
    assert focused(page) == before
    assert 0 <= page.locator(":focus").bounding_box()["y"] < 800
    page.keyboard.press("Tab")
    assert focused(page) == ["rules", "Show more"]
    page.keyboard.press("Enter")
    assert len(rules(page)) > 10
    assert focused(page) == ["rules", "Show more"]


@both_widths
def test_companions_show_their_value_and_customers(visit, width):
    page = visit(shops.companions(), width)
    pairs = [frozenset(pair) for pair in rules(page, "companions")]
    assert len(set(pairs)) == len(pairs) == 10
    extra, value = (numbers(page, "companions", key) for key in ("excess", "excess_value"))
    assert value == sorted(value, reverse=True) == pytest.approx([2 * each for each in extra], abs=0.11)
    assert 40 < numbers(page, "companions", "customers")[0] <= 50
    search(page, "curd")
    assert rules(page, "companions")[0] == ("curd", "yogurt")


def test_companions_are_those_of_the_chosen_segment(visit):
    page = visit(shops.companions(by="country"))
    for country in ("Britain", "Germany"):
        page.select_option("[name=segment]", country)
        search(page, "yogurt, curd")
        assert numbers(page, "companions", "freq") == [count(shops.countries()[country], "yogurt", "curd")]
    page.fill("[name=q]", "gin, limes")
    assert all(freq < 10 for freq in numbers(page, "companions", "freq"))


@both_widths
def test_a_result_without_rules_shows_its_pairs_and_differences(visit, width):
    page = visit(shops.by_country(min_confidence=None), width)
    assert page.locator("#rules").count() == 0
    assert "times the usual rate" in page.inner_text("#findings")
    assert "gin + limes" in column(page, "differences", "items")
    assert "itemset" not in page.inner_text("body").lower()


@both_widths
def test_an_approximate_result_says_so(visit, width):
    page = visit(shops.plain(algorithm="sample"), width)
    assert "This result is approximate" in page.inner_text("#findings")


def test_an_empty_result_says_so(visit):
    page = visit(local.mine([["a"], ["b"]], min_count=2, min_confidence=0.5))
    assert "no items that go together" in page.inner_text("#findings")
