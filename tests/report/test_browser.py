"""Searching, sorting, sharing and copying, in real browsers."""

import pytest

from basketry import local
from report import shops
from report.shops import AWKWARD, BAG, COMMON, CREAMS, MARKUP, count

pytestmark = pytest.mark.slow

COPY = """(() => {
  const [first, last] = [arguments[0].cells[0], arguments[1].cells[1]];
  getSelection().setBaseAndExtent(first, 0, last, 1);
  const event = new ClipboardEvent("copy", {clipboardData: new DataTransfer()});
  document.dispatchEvent(event);
  return event.clipboardData.getData("text/plain");
})()"""


def test_it_opens_on_what_matters_and_filters_by_baskets_and_lift(visit):
    page = visit(shops.plain(), title="Spring review")
    assert page.text("h1") == page.driver.title == "Spring review"
    assert f"{count(shops.shop(), 'gin', 'limes')} also have" in page.text("#findings li")
    assert page.is_on_screen("#findings li")
    assert {"gin", "limes"} in [set(rule) for rule in page.pairs()[:3]]
    page.fill("baskets", 150)
    assert len(page.pairs()) == 6
    assert min(page.numbers("rules", "freq")) >= 150
    assert f"The filters hide {len(shops.plain().rules()) - 6}." in page.status("rules")
    page.fill("baskets", "")
    page.fill("lift", 30)
    assert set(page.pairs()) == {("caviar", "vodka"), ("vodka", "caviar")}


def test_lift_is_that_which_allows_for_basket_size_in_every_table(visit):
    page = visit(shops.plain(), "#q=gin")
    rules = shops.plain().rules().to_pylist()
    (rule,) = (each for each in rules if (each["antecedent"], each["consequent"]) == (["gin"], ["limes"]))
    shown = page.numbers("rules", "adjusted_lift")[page.pairs().index(("gin", "limes"))]
    assert shown == page.numbers("pairs", "adjusted_lift")[0] == round(rule["adjusted_lift"], 2)


def test_rows_that_could_be_chance_stay_marked_in_a_copy_and_can_be_hidden(visit):
    page = visit(shops.plain(), "#q=yogurt")
    partners = page.texts("#pairs td.names")
    assert set(partners[:2]) == {"curd", "berries"}
    assert all(each.endswith("could be chance") for each in partners[2:])
    assert set(COMMON) & set(page.column("pairs", "consequent"))
    rows = page.each("#pairs tbody tr", "node")
    header, clear, doubtful = (line.split("\t") for line in page.run(COPY, *rows[1:3]).splitlines())
    assert header == ["Baskets with", "Also have", "How often", "Baskets", "Lift", "Note"]
    assert clear[:3] == ["yogurt", partners[1], page.column("pairs", "confidence")[1]]
    assert (clear[-1], doubtful[-1]) == ("", "could be chance")
    page.click("[name=clear]")
    assert page.column("pairs", "consequent") == partners[:2]
    assert page.texts("td small") == []


def test_a_download_names_its_item_and_segment_and_rounds_as_the_page_does(visit, saved):
    page = visit(shops.by_country(), "#q=yogurt&segment=Germany")
    name, rows = saved(page, "pairs")
    assert name == "pairs - yogurt - Germany.csv"
    assert [row["How often"] for row in rows[:10]] == page.column("pairs", "confidence")
    assert [row["Lift"] for row in rows[:10]] == page.column("pairs", "adjusted_lift")


def test_names_stay_text_on_the_page_and_in_a_download(visit, saved):
    names = [*AWKWARD, *MARKUP, "@SUM(A1)", "-1", "gin + limes"]
    baskets = [[name, f"{name}!"] for name in names] * 20
    page = visit(local.mine(baskets, min_count=1, min_confidence=1), "#rules.rows=99", title="<i>")
    names += [f"{name}!" for name in names]
    assert set(page.column("rules", "antecedent")) == set(names)
    assert page.run("document.querySelectorAll('i, b:not(summary b)').length") == 0
    changed = {name: f"'{name}" for name in names if name[0] in "=@-'"}
    changed |= {name: f'"{name}"' for name in names if " + " in name}
    rows = saved(page, "rules")[1]
    assert {row["Baskets with"] for row in rows} == {changed.get(name, name) for name in names}
    for name in names[::3]:
        page.fill("q", f'"{name}"'.replace("\n", " "))
        assert page.column("items", "item") == [name]


def test_reload_and_back_keep_the_view(visit):
    page = visit(shops.by_country())
    opening = page.pairs()
    page.fill("segment", "Britain")
    page.find("[name=q]").send_keys("yogurt")
    page.click("#rules th button", "Lift")
    page.click("#rules .more")
    chosen, lifts = page.pairs(), page.numbers("rules", "adjusted_lift")
    assert len(chosen) > 10
    assert lifts == sorted(lifts, reverse=True)
    page.driver.refresh()
    assert (page.pairs(), page.value("q")) == (chosen, "yogurt")
    page.driver.back()
    page.driver.back()
    assert (page.value("q"), page.value("segment")) == ("", "Britain")
    page.driver.back()
    assert page.pairs() == opening


def test_a_shared_link_a_click_and_enter_bring_the_answer_on_screen(visit, every_screen):
    page = visit(shops.plain(), "#q=gin")
    assert page.is_on_screen("#pairs tbody tr")
    page.click("#findings .item", "yogurt")
    assert page.text("#pairs h2") == "What sells with yogurt"
    assert page.is_on_screen("#pairs tbody tr")
    page.fill("q", "")
    page.run("arguments[0].scrollIntoView(false)", field := page.find("[name=q]"))
    field.send_keys("limes")
    assert not page.is_on_screen("#pairs tbody tr")
    page.press("ENTER")
    assert page.is_on_screen("#pairs tbody tr")


def test_a_chosen_segment_has_its_own_figures_throughout(visit):
    page, german = visit(shops.by_country()), shops.countries()["Germany"]
    page.fill("segment", "Germany")
    assert "600" in page.text("header dl")
    assert page.text("#findings h2") == "What stands out in Germany"
    assert "limes" not in page.texts("#findings ol")[0] + page.text("#map .groups")
    page.fill("q", "yogurt")
    both, yogurt = count(german, "yogurt", "curd"), count(german, "yogurt")
    at = page.column("pairs", "consequent").index("curd")
    assert page.numbers("pairs", "confidence")[at] == round(100 * both / yogurt, 1)
    assert page.numbers("items", "freq") == [yogurt]
    assert page.numbers("rules", "freq")[0] == page.numbers("itemsets", "freq")[0] == both


def test_any_two_segments_are_compared_and_the_differences_obey_the_filters(visit):
    page, countries = visit(shops.by_country(), "#segment=Germany&against=Britain&q=limes"), shops.countries()
    assert page.is_on_screen("#differences h2")
    limes = [count(countries[name], "limes") for name in ("Germany", "Britain")]
    assert page.column("moved", "item") == ["limes"]
    assert page.numbers("moved", "freq_a") + page.numbers("moved", "freq_b") == limes
    assert page.numbers("moved", "difference")[0] < -10
    page.fill("first", "Britain")
    page.fill("against", "Germany")
    assert page.numbers("moved", "freq_b") + page.numbers("moved", "freq_a") == limes
    assert page.numbers("moved", "difference")[0] > 10
    page.fill("baskets", max(limes) + 1)
    assert "The filters hide 1." in page.status("moved")
    page.fill("against", "Malta")
    assert "0 show more than chance would explain" in page.status("moved")


def test_a_changed_link_is_told_from_an_item_that_moved(visit):
    page = visit(shops.changed_link(), "#segment=south")
    assert page.column("moved", "item") == ["ice"]
    assert [set(each) for each in page.pairs("changed")] == [{"gin", "limes"}]
    assert page.texts("#findings h3") == ["Items that moved", "Links that changed"]
    page.fill("lift", 1 + page.numbers("changed", "adjusted_lift_b")[0])
    assert page.pairs("changed") == []


def test_search_goes_by_words_and_takes_several_items(visit):
    page = visit(shops.plain())
    for query, items in [
        ("cream", CREAMS),
        ('"cream"', ["cream"]),
        ("lunch bag black skull", [BAG]),
        (" Skull   LUNCH", [BAG]),
        ("678", ["678"]),
    ]:
        page.fill("q", query)
        assert sorted(page.column("items", "item")) == items
    for query in ["yogurt, curd", "curd + yogurt", "yogurt curd"]:
        page.fill("q", query)
        assert page.column("itemsets", "items")[0] == "curd + yogurt"
        assert all("curd" in " ".join(rule) and "yogurt" in " ".join(rule) for rule in page.pairs())
    page.fill("q", "curd")
    page.fill("side", "consequent")
    assert set(page.column("rules", "consequent")) == {"curd"}


def test_an_id_finds_its_item(visit):
    page = visit(shops.spoons(), "#q=24")
    assert page.text("#answer") == "RED SPOON (24) is in 30 baskets."
    page.fill("q", "21a")
    assert page.column("items", "item") == ["BLUE PUDDING SPOON"]


@pytest.mark.parametrize("result", [shops.by_country, shops.companions])
def test_names_and_whole_figures_fit_and_a_finger_can_hit_every_control(visit, result):
    page = visit(result(), "#q=limes")
    page.click("#run summary")
    for width in (850, 360):
        page.resize(width)
        fits = "node.getBoundingClientRect().right <= innerWidth && node.scrollWidth <= node.clientWidth + 1"
        cells = page.each("td, th", fits)
        assert len(cells) > 30
        assert all(cells)
    for targets, least in [("button, select, summary, input:not([type=checkbox]), .tick", 44), (".item", 32)]:
        assert min(min(box["width"], box["height"]) for box in page.boxes(targets)) > least - 0.5


def test_the_focus_stays_put_and_show_more_is_near(visit):
    page = visit(shops.plain())
    page.run("arguments[0].focus()", page.find("#rules .item"))
    page.press("ARROW_DOWN")
    before = page.focused()
    page.press("ENTER")
    assert page.value("q") == f'"{before[1]}"'
    assert page.focused() == before
    assert page.is_on_screen(":focus")
    page.press("TAB")
    assert page.focused() == ["rules", "Show more"]
    page.press("ENTER")
    assert len(page.pairs()) > 10
    assert page.focused() == ["rules", "Show more"]


def test_without_its_script_the_page_has_its_findings_and_groups_and_nothing_dead(visit, tmp_path):
    page = visit(shops.by_country())
    source = (tmp_path / "0.html").read_text(encoding="utf-8")
    (still := tmp_path / "still.html").write_text(
        source.replace('type="module"', 'type="text/plain"'), "utf-8"
    )
    page.open(still.as_uri())
    assert "also have" in page.text("#findings li")
    assert "gin" in page.text("#map summary")
    assert "Open this file in a browser" in page.text("#findings")
    assert page.texts("input, select, button, table, [role=button], #picture") == []
    assert "pointer" not in page.each(".item", "getComputedStyle(node).cursor")


def test_companions_show_their_value_and_are_those_of_the_chosen_segment(visit):
    page, sides = visit(shops.companions()), ("item", "companion")
    extra, value = (page.numbers("companions", key) for key in ("excess", "excess_value"))
    assert value == pytest.approx([2 * each for each in extra], abs=0.11)
    assert 40 < page.numbers("companions", "customers")[0] <= 50
    page.fill("q", "curd")
    assert page.pairs("companions", sides)[0] == ("curd", "yogurt")
    page = visit(shops.companions(by="country"), "#q=yogurt,curd")
    for country in ("Britain", "Germany"):
        page.fill("segment", country)
        assert page.numbers("companions", "freq") == [count(shops.countries()[country], "yogurt", "curd")]


def test_sequences_have_their_findings_and_table_in_customers(visit, saved):
    page = visit(shops.sequences())
    assert page.texts("#findings li p")[0].startswith("cot → mattress is true of 80 customers")
    assert page.texts("header dd")[0] == "200"
    page.click("#findings .item", "mattress")
    assert page.text("#answer") == "mattress has 80 customers."
    assert page.is_on_screen("#sequences tbody tr")
    assert "cot → mattress + sheets" in page.column("sequences", "sequence")
    first = saved(page, "sequences")[1][0]
    assert (first["Sequence"], first["Customers"], first["The other way round"]) == (
        "cot → mattress",
        "80",
        "0",
    )


def test_bundles_and_substitutes_have_their_findings_and_tables(visit):
    page = visit(shops.bundles())
    (best, *_) = sorted(
        shops.bundles().outcome.table("bundles").to_pylist(), key=lambda row: -row["excess_value"]
    )
    assert f"sold together in {best['freq']} baskets" in page.texts("#findings li")[0]
    assert page.column("bundles", "items")[0] == " + ".join(best["items"])
    assert page.numbers("bundles", "excess_value")[0] == round(best["excess_value"], 2)
    page = visit(shops.substitutes(), "#q=medium+eggs")
    assert "customers bought both" in page.texts("#findings li")[0]
    assert page.pairs("substitutes", ("item", "substitute"))[0] == ("medium eggs", "large eggs")
    assert page.texts("#map") == []


def test_a_result_without_rules_shows_its_pairs_and_differences(visit):
    page = visit(shops.changed_link(min_confidence=None))
    assert page.texts("#rules") == []
    assert "also have" in page.text("#findings")
    assert "gin + limes" in page.column("changed", "items")
    assert "itemset" not in page.text("body").lower()


def test_approximate_and_empty_results_say_so(visit):
    assert "This result is approximate" in visit(shops.plain(algorithm="sample")).text("#findings")
    page = visit(local.mine([["a"], ["b"]], min_count=2, min_confidence=0.5))
    assert "Nothing here stands out" in page.text("#findings")
    assert page.status("rules") == "There are no rules."
