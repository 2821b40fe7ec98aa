"""recall.png: recall against coverage, taking clips best first."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from matchreel.evaluation.report import Scores
from matchreel.evaluation.scoring import COVERAGE_BUDGET


def plot_recall(systems: Mapping[str, Scores], path: Path) -> None:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    axes = figure.subplots()
    for name, scores in systems.items():
        label = f"{name} ({scores.matches} match{'es' * (scores.matches != 1)})"
        axes.plot(*zip(*scores.curve, strict=True), label=label, marker="o", markevery=[-1])
    axes.axvline(COVERAGE_BUDGET, color="grey", ls=":", label=f"{COVERAGE_BUDGET:.1%} coverage")
    axes.set(xlabel="Coverage, taking clips best first", ylabel="Recall", xlim=(0, None), ylim=(0, 1))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)
