"""Draws the first table of docs/performance.md as its chart: python scripts/bench/chart.py"""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[2] / "docs"


def headline() -> list[tuple[str, float]]:
    """Each row's work and peer, with the first number of its ratio."""
    table = re.search(r"(?:^\|.*\n)+", (DOCS / "performance.md").read_text(), re.MULTILINE)[0]
    rows = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()[2:])
    return [
        (f"{work}\nagainst {peer}", float(re.search(r"[\d.]+", ratio)[0])) for work, _, peer, ratio in rows
    ]


def main() -> None:
    names, ratios = zip(*headline(), strict=True)
    figure = Figure(figsize=(8, 0.8 + 0.5 * len(names)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(names, [ratio - 1 for ratio in ratios], left=1, color="#14746f")
    axes.bar_label(bars, [f"{ratio:g}" for ratio in ratios], padding=4)
    axes.set(xscale="log", xlim=(1, 2 * max(ratios)), xlabel="Times faster, on a logarithmic scale")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "running" / "performance.png", dpi=110)


if __name__ == "__main__":
    main()
