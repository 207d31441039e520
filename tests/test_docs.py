"""The manual's examples run, and its references are complete."""

import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest

from basketry import options as request
from basketry.store.result import open_result
from basketry.options import Options, flag

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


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


def test_the_tutorial_runs_and_finds_what_it_says(cli, checkout):
    for words in commands("docs/tutorial.md"):
        outcome = cli(*words)
        assert outcome.status == 0, outcome.err
    stored = open_result("out/stores")
    sku = {row["label"]: row["item"] for row in stored.table("labels").to_pylist()}
    rules = stored.table("rules").to_pylist()
    passes = {
        r["store"]: r["frequent"]
        for r in rules
        if (r["antecedent"], r["consequent"]) == ([sku["gin"]], [sku["limes"]])
    }
    assert (passes["Harbour"], passes["University"]) == (True, False)
    assert "yogurt" in Path("out/stores.html").read_text()


@pytest.mark.parametrize("page", ["README.md", "docs/python.md", "docs/migrating.md"])
def test_the_python_examples_run(spark, checkout, page):
    names = {"spark": spark}
    for block in blocks(page, "python"):
        exec(block, names)
    assert len(names["result"].itemsets) > 0


def test_every_flag_is_in_the_reference():
    reference = (ROOT / "docs/cli.md").read_text()
    groups = [group for group in Options.__subclasses__() if group.__module__ == request.__name__]
    assert [each.name for group in groups for each in fields(group) if flag(each.name) not in reference] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
