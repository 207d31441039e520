import re
import shlex
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_page_leads_from_sales_to_a_model_that_beats_best_sellers(cli, tmp_path, monkeypatch):
    (tmp_path / "docs").symlink_to(DOCS)
    monkeypatch.chdir(tmp_path)
    page, names = (DOCS / "guides" / "serving.md").read_text().split("### On real sales")[0], {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for line in block.replace("\\\n", "").splitlines():
            outcome = cli(*shlex.split(line)[1:])
            assert outcome.status == 0, outcome.err
    assert (len(names["suggestions"]), names["suggestions"][0].label) == (5, "tonic water")
    assert names["evaluation"].best.interval[0] > names["evaluation"].best_sellers
