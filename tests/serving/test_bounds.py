"""`evaluate` and `recommend` keep within --memory, and stop when they are told to."""

import os
import re
import signal

import pytest

import oracle
from basketry import local
from basketry.cli.commands import basketry as command_line
from basketry.core.serving import trie
from basketry.passes.serving import holdout


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """A result with 24,000 rules, one with two, and carts for them."""
    monkeypatch.chdir(tmp_path)
    local.mine([list(range(12))], min_count=1, min_confidence=0).save("many")
    local.mine([[1, 2]], min_count=1, min_confidence=0).save("few")
    carts = oracle.random_baskets(1, 50, 12, 8) * 600
    (tmp_path / "carts.txt").write_text("".join(f"1,{','.join(map(str, cart))}\n" for cart in carts))


def foreign_flags(message, command):
    """Those that the command lacks, outside the advice that names another command."""
    own = {flag for param in command_line.commands[command].params for flag in param.opts}
    return set(re.findall(r"--[a-z-]+", re.sub(r"`basketry rules`.*", "", message))) - own


@pytest.mark.parametrize(
    "words",
    [
        ("evaluate", "many", "carts.txt"),
        ("recommend", "many", "carts.txt", "-o", "out"),
        ("recommend", "many", "--cart", *range(11)),
    ],
)
def test_rules_that_do_not_fit_are_refused_before_they_are_indexed(cli, stored, monkeypatch, words):
    monkeypatch.setattr(trie.Trie, "__init__", None)
    refused = cli(*words, "--memory", "2m")
    assert (refused.status, "Using Spark" in refused.err) == (3, False)
    assert "higher --memory" in refused.err
    assert foreign_flags(refused.err, words[0]) == set()


@pytest.mark.parametrize(
    "words", [("evaluate", "few", "carts.txt"), ("recommend", "few", "carts.txt", "-o", "out")]
)
def test_carts_that_do_not_fit_get_advice_with_the_commands_own_flags(cli, stored, words):
    refused = cli(*words, "--memory", "128k", "--engine", "embedded")
    assert (refused.status, "let Spark do it" in refused.err) == (3, True)
    assert foreign_flags(refused.err, words[0]) == set()


@pytest.mark.parametrize("threads", [1, 2])
def test_a_signal_stops_an_evaluation_in_the_middle_of_its_carts(cli, stored, monkeypatch, threads):
    calls, try_carts = [], trie.try_carts

    def signalling(*arguments):
        calls.append(None)
        if len(calls) == 1:
            os.kill(os.getpid(), signal.SIGTERM)
        return try_carts(*arguments)

    monkeypatch.setattr(trie, "try_carts", signalling)
    monkeypatch.setattr(trie, "_BATCH_CARTS", 4)
    monkeypatch.setattr(holdout, "_CACHED_TOGETHER", 15_000)
    assert cli("evaluate", "many", "carts.txt", "--threads", threads).status == 128 + signal.SIGTERM
    assert len(calls) < 3000
