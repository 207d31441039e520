import re
import shlex
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("name", ["serving", "prediction"])
def test_a_guide_shows_what_its_commands_print(cli, tmp_path, monkeypatch, name):
    (tmp_path / "docs").symlink_to(DOCS)
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(
        r"```(\w+)\n(.*?)```", (DOCS / "guides" / f"{name}.md").read_text(), re.DOTALL
    ):
        if language == "sh":
            printed = [cli(*shlex.split(line)[1:]) for line in block.replace("\\\n", "").splitlines()][-1].out
        elif language == "text":
            assert set(block.splitlines()) - {"...", *printed.splitlines()} == set()
