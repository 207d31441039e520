"""Draws the last run's ratios."""

import json

from matplotlib.figure import Figure

from bench.workloads import FOLDER

_PANELS = {
    "Against MLlib": ("Times faster", "On Spark: times faster than tuned MLlib"),
    "In memory": ("Times the faster peer", "In memory: times the faster of pyfim and rusket"),
}


def chart() -> None:
    figure = Figure(figsize=(11, 3.4), layout="constrained")
    for axes, (table, (column, title)) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        rows = json.loads((FOLDER / f"{table}.json").read_text())[::-1]
        bars = axes.barh(
            [row["Workload"].split(" at ")[0] for row in rows], [row[column] for row in rows], color="#2a7f62"
        )
        bounds = [">" if "lower bound" in row["Workload"] else "" for row in rows]
        axes.bar_label(
            bars, [f"{bound}{row[column]:.1f}x" for bound, row in zip(bounds, rows, strict=True)], padding=3
        )
        axes.axvline(1, color="grey", linewidth=1)
        axes.set_title(title, fontsize=10)
        axes.margins(x=0.12)
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(FOLDER / "performance.png", dpi=100)
    print(f"\nThe chart is {FOLDER / 'performance.png'}")
