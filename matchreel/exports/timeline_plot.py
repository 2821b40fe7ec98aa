"""timeline.png: each signal, the threshold and the clips over time."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MultipleLocator

from matchreel.core.text import clock
from matchreel.results import Analysis

_INK, _CLIP, _BREAK, _THRESHOLD = "#1f4e79", "#f6b93b", "#b0b0b0", "#c0392b"
_TICKS_S = (1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200)
_MOST_POINTS = 2400


def plot_timeline(analysis: Analysis, path: Path) -> None:
    """The signals share one pair of axes, a band each, which draws several times as fast as one pair each."""
    timeline, duration_s = analysis.timeline, analysis.result.duration_s
    curves = {**dict(reversed(timeline.signals.items())), "score": timeline.score}
    heights = [*[1.0] * len(timeline.signals), 2.5]
    floors = np.cumsum([0, *heights[:-1]]) + 0.2 * np.arange(len(heights))
    figure = Figure(figsize=(14, 1.6 + 0.6 * sum(heights)))
    figure.subplots_adjust(left=0.08, right=0.985, top=0.97, bottom=0.4 / figure.get_figheight())
    axes = figure.subplots()
    for label, spans, colour in (
        ("clips", analysis.highlights, _CLIP),
        ("breaks", analysis.result.breaks, _BREAK),
    ):
        if bars := [(span.start_s, span.end_s - span.start_s) for span in spans]:
            axes.broken_barh(
                bars, (0, floors[-1] + heights[-1]), color=colour, alpha=0.45, linewidth=0, label=label
            )
    for curve, floor, height in zip(curves.values(), floors, heights, strict=True):
        starts = np.arange(0, len(curve), -(-len(curve) // _MOST_POINTS))
        values = np.maximum.reduceat(curve, starts)
        edges_s = np.append(starts, len(curve)) * timeline.step_s
        tops = floor + height * np.append(values, values[-1])
        axes.fill_between(edges_s, floor, tops, step="post", color=_INK, linewidth=0.5)
    axes.axhline(
        floors[-1] + heights[-1] * timeline.threshold, color=_THRESHOLD, ls="--", lw=1, label="threshold"
    )
    axes.set(xlim=(0, duration_s), ylim=(0, floors[-1] + heights[-1] + 0.5))
    axes.set_yticks(floors + np.array(heights) / 2, list(curves))
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(
        MultipleLocator(next((s for s in _TICKS_S if duration_s / s <= 14), 4 * 3600))
    )
    axes.xaxis.set_major_formatter(FuncFormatter(lambda time_s, _: clock(time_s)))
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.legend(loc="upper right", ncols=3, frameon=False, borderaxespad=0, borderpad=0)
    figure.savefig(path, dpi=100)
