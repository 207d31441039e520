"""The manual's examples run, and its references are complete."""

import inspect
import re
import shlex
from pathlib import Path

import pytest

import basketry
import oracle
from basketry import local
from basketry.cli.commands import basketry as command_line
from basketry.pipeline.result import BaseResult
from basketry.results import KINDS
from basketry.store.manifest import Manifest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The architecture's blocks are diagrams.
MANUAL = [page for page in PAGES if page.name != "architecture.md"]
# These install, test or time the project, or start a cluster, which tests/cluster does.
SCRIPTS = ("setup", "test", "benchmark", "package", "cluster", "submit")
NOT_RUN_HERE = {"source", "pip", *(f"scripts/{name}" for name in SCRIPTS)}


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def uses_spark(page):
    return any(language == "python" and re.search(r"\bspark\b", block) for language, block in blocks(page))


def run_commands(cli, block):
    """What the commands print. One that is meant to fail ends in a comment such as `# status 2`."""
    printed = ""
    for line in block.replace("\\\n", "").splitlines():
        program, *words = shlex.split(re.sub(r"^(\w+=\S+ )+", "", line), comments=True) or [None]
        if program in ("basketry", "scripts/basketry"):
            outcome = cli(*words)
            status = re.search(r"# status (\d+)$", line)
            assert outcome.status == (int(status[1]) if status else 0), f"{line}\n{outcome.err}"
            assert "Using Spark" not in outcome.err, line
            printed += outcome.out + outcome.err
        elif program:
            assert program in NOT_RUN_HERE, line
    return printed


def not_printed(shown, printed):
    """The shown lines that were not printed. `...` stands for any text, and padding is ignored."""
    lines = [" ".join(line.split()) for line in printed.splitlines()]
    patterns = {line: re.escape(" ".join(line.split())) for line in shown.splitlines() if line.strip(" ─.")}
    return [
        line
        for line, pattern in patterns.items()
        if not any(re.fullmatch(pattern.replace(re.escape("..."), ".*"), each) for each in lines)
    ]


@pytest.fixture
def follow(cli, capsys, tmp_path, monkeypatch):
    """Runs a page's blocks in order. A `text` block shows the output of the block that ran before it."""
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    monkeypatch.chdir(tmp_path)

    def run(page, **names):
        printed = ""
        for language, block in blocks(page):
            if language == "sh":
                printed = run_commands(cli, block)
            elif language == "python":
                exec(block, names)
                printed = capsys.readouterr().out
            elif language == "text":
                assert not_printed(block, printed) == [], printed

    return run


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in MANUAL if not uses_spark(page)], ids=name_of)
def test_a_page_shows_what_its_examples_print(follow, page):
    follow(page)


@pytest.mark.parametrize("page", [page for page in MANUAL if uses_spark(page)], ids=name_of)
def test_a_page_shows_what_its_spark_examples_print(follow, spark, page):
    follow(page, spark=spark)


def test_a_wrong_figure_in_a_page_is_noticed():
    shown = "Rules  386\n...\ngin ... 7.34\nItems  50"
    assert not_printed(shown, "Rules   38\ngin  tonic  7.34\nItems      50") == ["Rules  386"]


@pytest.mark.parametrize("name", command_line.commands)
def test_the_help_of_a_command_opens_with_an_example_that_parses(cli, name):
    command = command_line.commands[name]
    program, named, *words = shlex.split(inspect.cleandoc(command.help).split("\n\n")[1])
    assert (program, named) == ("basketry", name)
    command.make_context(name, list(words))
    assert f"basketry {name} {words[0]}" in cli(name, "--help").out


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("cli.md", command_line.commands),
        ("python.md", [*command_line.commands, *(name for name in vars(BaseResult) if name[0] != "_")]),
        ("results.md", [*KINDS, *Manifest.__annotations__]),
    ],
    ids=["commands", "functions", "tables and manifest keys"],
)
def test_a_reference_names_everything(page, names):
    assert set(names) - set(re.findall(r"`(\w+)", (ROOT / "docs" / page).read_text())) == set()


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
