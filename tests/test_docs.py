"""The manual's examples run, and its references are complete."""

import json
import re
import shlex
from pathlib import Path

import pytest

import basketry
import oracle
from basketry import local
from basketry.cli.commands import basketry as command_line

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [
        words[1:]
        for line in lines
        if (words := shlex.split(line, comments=True)) and words[0].endswith("basketry")
    ]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)


def test_the_readme_shows_what_its_command_prints(cli, checkout):
    outcomes = [cli(*words) for words in commands("README.md")]
    assert {outcome.status for outcome in outcomes} == {0}
    printed = outcomes[0].out.splitlines()
    assert [
        line for line in blocks("README.md", "text")[0].splitlines() if line not in [*printed, "..."]
    ] == []


def test_the_tutorial_runs_without_spark_and_finds_what_it_says(cli, checkout):
    ran = [(words, cli(*words)) for words in commands("docs/tutorial.md")]
    assert [words for words, outcome in ran if outcome.status or "Using Spark" in outcome.err] == []
    outcomes = {words[0]: (words, outcome) for words, outcome in ran}
    summary = json.loads(cli(*outcomes["evaluate"][0], "--json").out)
    assert summary["settings"][0]["interval"][0] > summary["best_sellers"]["hit_rate"]
    assert re.search(r"─\n(spaghetti +tomato sauce|tomato sauce +spaghetti) ", outcomes["companions"][1].out)
    sku = {row["label"]: row["item"] for row in local.load("out/stores").labels.to_pylist()}
    compared = local.compare("out/stores", "Harbour", "University").to_pylist()
    (limes,) = [r for r in compared if (r["antecedent"], r["consequent"]) == ([sku["limes"]], [sku["gin"]])]
    assert limes["q_value"] < 0.05 < 0.5 < limes["confidence_a"] > 3 * limes["confidence_b"]
    assert "yogurt" in Path("out/stores.html").read_text()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/migrating.md"])
def test_the_python_examples_run(spark, checkout, page):
    names = {"spark": spark}
    for block in blocks(page, "python"):
        exec(block, names)
    assert names["result"].manifest["itemsets"] > 0


@pytest.mark.parametrize(
    "page",
    [
        page
        for page in PAGES
        if page.parent.name == "guides"
        or page.stem in ("input", "catalogs", "inspect", "joins", "filters", "sources")
    ],
    ids=lambda page: page.name,
)
def test_the_examples_of_a_page_run(cli, checkout, page):
    assert {cli(*words).status for words in commands(page)} == {0}
    for block in blocks(page, "python"):
        exec(block, {})


def test_every_command_is_a_function_of_both_apis_and_every_flag_is_in_the_manual():
    assert set(command_line.commands) <= set(basketry.__all__) & set(local.__all__)
    flags = {flag for each in command_line.commands.values() for param in each.params for flag in param.opts}
    documented = set(
        re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES if page.stem != "changelog"))
    )
    assert {flag for flag in flags if flag.startswith("--")} - documented == set()


def test_a_stored_result_is_ruled_exported_and_reported_by_its_path(api, tmp_path):
    api.mine([["a", "b"], ["a"]], min_count=1).save(path := str(tmp_path / "result"))
    functions = basketry if api.engine.name == "spark" else local
    assert list(oracle.rules_of(functions.rules(path, min_confidence=1))) == [(("b",), ("a",))]
    assert functions.export(path, tmp_path / "itemsets.csv") == 3
    functions.report(path, tmp_path / "report.html", title="By path")
    assert "By path" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], name
