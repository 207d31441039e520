import os
import subprocess
import sys
from itertools import combinations
from pathlib import Path

import networkx as nx
import pytest

from basketry import local
from basketry.errors import InputError
from report import shops
from report.shops import count

RELEASED = Path(__file__).parents[1] / "fixtures" / "format-1" / "result"


@pytest.fixture
def graph(tmp_path):
    def exported(result):
        links = result.export(tmp_path / "map.graphml", overwrite=True)
        read = nx.read_graphml(tmp_path / "map.graphml")
        assert read.number_of_edges() == links
        return nx.relabel_nodes(read, dict(read.nodes(data="label")))

    return exported


def groups_of(graph):
    numbers = dict(graph.nodes(data="group"))
    return {frozenset(item for item in numbers if numbers[item] == group) for group in numbers.values()}


@pytest.mark.parametrize("options", [{}, {"kind": "closed"}, {"min_confidence": None}])
def test_the_graph_has_the_real_groups_and_their_counts(graph, options):
    found, baskets = graph(shops.plain(**options)), shops.shop()
    planted = [{"yogurt", "curd", "berries"}, {"678", "960"}, {"gin", "limes"}, set(shops.RARE)]
    assert groups_of(found) == set(map(frozenset, planted))
    assert found.edges["gin", "limes"]["freq"] == count(baskets, "gin", "limes")
    assert found.nodes["gin"]["freq"] == count(baskets, "gin")
    assert found.nodes["curd"]["group_name"] == "yogurt, curd and berries"


def test_companions_and_segments_have_a_graph_too(graph):
    for result in (shops.companions(), shops.companions(by="country"), shops.by_country()):
        assert frozenset(["gin", "limes"]) in groups_of(graph(result))


@pytest.mark.parametrize("seed", range(4))
def test_unrelated_items_in_uneven_baskets_form_no_group(graph, seed):
    assert len(graph(local.mine(shops.noise(seed=seed), min_count=5, max_length=2))) == 0


def test_hundreds_of_families_are_each_one_group(graph):
    found = groups_of(graph(shops.catalogue(400)))
    assert len(found) == 400
    assert all(len({item.split()[1] for item in group}) == 1 and len(group) == 6 for group in found)


def test_any_name_gives_a_valid_graph(graph):
    names = ["<a>&", "bell\x07", 'say "hi"', "007"]
    found = graph(
        local.mine([names] * 30 + [[f"{n}{part}" for part in "abcd"] for n in range(300)], min_count=9)
    )
    assert set(found) == {"<a>&", "bell\ufffd", 'say "hi"', "007"}


def test_a_graph_is_refused_where_it_would_mislead(tmp_path):
    with pytest.raises(InputError, match="without the sizes of its baskets"):
        local.export(RELEASED, tmp_path / "map.graphml")
    with pytest.raises(InputError, match="--limit"):
        shops.plain().export(tmp_path / "map.graphml", limit=3)
    assert os.listdir(tmp_path) == []


def test_the_map_is_the_same_in_every_process_and_for_any_order_of_the_baskets(tmp_path):
    baskets, maps = shops.families(5, 14) + shops.shop(), []
    for seed, order in enumerate([baskets, baskets[::-1]]):
        local.mine(order, min_count=5, max_length=2, threads=seed + 1).save(tmp_path / str(seed))
        words = [sys.executable, "-m", "basketry", "report", str(seed), "--to", f"{seed}.html"]
        subprocess.run(words, check=True, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": str(seed)})
        source = (tmp_path / f"{seed}.html").read_text(encoding="utf-8")
        maps.append(source[source.index('"map":{') : source.index('"unit"')])
    assert maps[0] == maps[1]


def overlap(a, b):
    return all(
        min(a[end], b[end]) - max(a[start], b[start]) > 1
        for start, end in [("left", "right"), ("top", "bottom")]
    )


@pytest.mark.slow
@pytest.mark.parametrize("view", ["", "#group=1"])
def test_no_label_covers_another_or_leaves_the_picture_however_many_items_there_are(
    visit, every_screen, view
):
    page = visit(shops.catalogue(400) if not view else shops.catalogue(30, 25), view)
    (frame,), labels = page.boxes("#picture"), page.boxes("#picture > * > span")
    assert len(labels) >= 6
    assert not any(overlap(a, b) for a, b in combinations(labels, 2))
    assert all(frame["left"] <= each["left"] and each["right"] <= frame["right"] + 1 for each in labels)
    assert max(each["bottom"] for each in labels) <= frame["bottom"] + 1
    assert min(page.each("#picture > * > span", "parseFloat(getComputedStyle(node).fontSize)")) >= 12
    assert view or "400 groups with 2,400 items" in page.text("#map .caption")
    assert view or f"The first {len(labels)} groups are drawn" in page.text("#map [role=status]")


@pytest.mark.slow
def test_a_click_or_a_key_chooses_a_group_and_then_an_item(visit, every_screen):
    page = visit(shops.catalogue(40))
    page.click("#picture .group", "2. ")
    members = page.texts("#picture .item")
    assert sorted(members) == sorted(page.texts("#map [open] .item"))
    assert len({name.split()[1] for name in members}) == 1
    assert page.focused() == ["map", members[0]]
    page.press(
        "ARROW_LEFT"
        if page.boxes(":focus")[0]["left"] > page.boxes("#picture")[0]["left"] + 60
        else "ARROW_RIGHT"
    )
    chosen = page.focused()[1]
    page.press("ENTER")
    assert chosen != members[0]
    assert (page.value("q"), page.focused()) == (f'"{chosen}"', ["map", chosen])
    page.click("#picture .item", members[0])
    assert page.texts("#picture .found") == [members[0]]
    page.click("#to-answer")
    assert page.is_on_screen("#pairs tbody tr")
    page.click("#whole-map")
    assert page.texts("#picture .item") == []


@pytest.mark.slow
def test_a_small_map_shows_every_item_and_a_search_finds_its_group(visit):
    page = visit(shops.plain())
    assert len(page.texts("#picture .item")) == 9
    assert "yogurt, curd and berries" in page.text("#map summary")
    page.fill("q", "curd")
    assert set(page.texts("#picture .item")) == {"yogurt", "curd", "berries"}
    page.fill("q", "milk")
    assert page.text("#map [role=status]") == "milk is in none of these groups."


@pytest.mark.slow
def test_noise_has_no_picture_and_says_why(visit):
    page = visit(local.mine(shops.noise(), min_count=5, max_length=2, min_confidence=0.3))
    assert page.texts("#picture, #findings li") == []
    assert page.text("#map .caption").startswith("There are no groups, because")
    assert len(page.texts("#rules td small")) == 10
