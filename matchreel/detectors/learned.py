"""The detector that `matchreel train` fits to whole recordings: gradient boosting over all signals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from matchreel.core.series import Floats, peaks, running_mean, sigmoid
from matchreel.detectors.rescoring import Rescoring
from matchreel.errors import InvalidInput
from matchreel.evidence import Detection, Evidence, Moment, ScoreboardReading
from matchreel.models.files import Models
from matchreel.models.trees import Trees
from matchreel.signals.registry import SIGNALS
from matchreel.sports import SignalName

PART = "fusion.json"
TREES_PART = "fusion.safetensors"
NAMES_PART = "fusion_names.safetensors"
PEAKS_APART_S = 12

Column = tuple[SignalName, str]
"""A signal, and its `score` or one of its other curves."""
Curves = dict[Column, Floats]

# Each curve is averaged over these stretches around a second. Other stretches need another format.
_STRETCHES_S = ((-25, -9), (-8, -3), (-2, 2), (3, 8), (9, 25))
_SMOOTHING_S = 5
_LEAST_SCORE = 0.02


class Fusion(BaseModel):
    format: Literal[1] = 1
    columns: list[Column] = Field(min_length=1, max_length=200)
    events: list[Annotated[str, Field(pattern=r"^[^\x00-\x1f]{1,300}$")] | None] = Field(min_length=1)
    lead_s: float = Field(ge=0, le=30)
    tail_s: float = Field(ge=1, le=30)
    slope: FiniteFloat = 1
    offset: FiniteFloat = 0
    """With `slope`, from a peak's log-odds to those that its clip holds a highlight."""
    threshold: float = Field(default=0.5, gt=0, lt=1)

    @property
    def signals(self) -> tuple[SignalName, ...]:
        return tuple(dict.fromkeys(signal for signal, _ in self.columns))


def curves_of(evidence: Evidence) -> Curves:
    """Every column that has one value a second."""
    found: dict[Any, Any] = {
        (signal, name): column
        for signal, series in evidence.series.items()
        for name, column in series.items()
        if column.shape == series["score"].shape
    }
    for signal, proposals in evidence.events.items():
        found |= {(signal, name): curve for name, curve in proposals.curves.items()}
        found[signal, "score"] = proposals.score
    return {column: np.asarray(curve, np.float32) for column, curve in found.items() if len(curve)}


def features(curves: Curves, columns: Sequence[Column], seconds: Sequence[int]) -> Floats:
    """[seconds, columns, stretches]; NaN for a column that is missing."""
    table = np.full((len(seconds), len(columns), len(_STRETCHES_S)), np.nan, np.float32)
    for place, column in enumerate(columns):
        if (curve := curves.get(column)) is not None:
            sums = np.r_[0, curve.cumsum(dtype=np.float64)]
            bounds = (np.asarray(seconds)[:, None, None] + np.array(_STRETCHES_S)).clip(0, len(curve) - 1)
            first, last = bounds[..., 0], bounds[..., 1] + 1
            table[:, place] = (sums[last] - sums[first]) / (last - first)
    return table


def log_odds_curve(trees: Trees, table: Floats) -> Floats:
    return running_mean(_raw(trees, table)[:, 0], _SMOOTHING_S)


def candidates(curve: Floats) -> list[int]:
    """None where the curve is flat, as over silence."""
    return [peak for peak in peaks(curve, PEAKS_APART_S) if curve[peak] > curve.min() + 1e-6]


def moment_at(second: int, score: float, settings: Fusion) -> Moment:
    peak_s = second + 0.5
    return Moment(peak_s, peak_s - settings.lead_s, peak_s + settings.tail_s, score)


@dataclass(frozen=True)
class Learned:
    models: Models
    untrained: Rescoring
    """For a recording that has none of the signals that the model learnt from."""

    @property
    def signals(self) -> tuple[str, ...]:
        signals = self.models.parse(PART, Fusion).signals
        if unknown := [name for name in signals if name not in SIGNALS]:
            raise InvalidInput(f"the model reads a signal that this release lacks: {unknown[0]}")
        # The scoreboard gives no curve to learn from, but titles need it.
        return (*signals, *(it for it in self.untrained.signals if SIGNALS[it].output is ScoreboardReading))

    @property
    def takes_scoreboard(self) -> bool:
        return "goal" in self.models.parse(PART, Fusion).events

    def detect(self, evidence: Evidence) -> Detection:
        models = self.models
        settings, curves = models.parse(PART, Fusion), curves_of(evidence)
        if curves.keys().isdisjoint(settings.columns):
            return replace(self.untrained.detect(evidence), editor=[])
        trees = Trees.from_bytes(models.read(TREES_PART))
        table = features(curves, settings.columns, range(math.ceil(evidence.duration_s)))
        curve = log_odds_curve(trees, table)
        score = sigmoid(settings.slope * curve + settings.offset)
        seconds = [
            second for second in candidates(curve) if score[second] >= min(_LEAST_SCORE, settings.threshold)
        ]
        events = _events(table[seconds], settings, models)
        parts = _parts(table, seconds, trees, settings)
        moments = [
            replace(
                moment_at(second, float(score[second]), settings),
                event=events[place],
                evidence={signal: float(part[place] * score[second]) for signal, part in parts.items()},
            )
            for place, second in enumerate(seconds)
        ]
        return Detection(score, moments, settings.threshold)


def flat(table: Floats) -> Floats:
    return table.reshape(len(table), table.shape[1] * table.shape[2])


def _raw(trees: Trees, table: Floats) -> Floats:
    return trees.raw(flat(table))


def _events(table: Floats, settings: Fusion, models: Models) -> list[str | None]:
    if len(settings.events) == 1:
        return settings.events * len(table)
    votes = _raw(Trees.from_bytes(models.read(NAMES_PART)), table)
    if votes.shape[1] == 1:
        votes = np.column_stack([-votes, votes])
    if votes.shape[1] != len(settings.events):
        raise InvalidInput("the model has a damaged part: its trees and its event names do not agree")
    return [settings.events[best] for best in votes.argmax(axis=1)]


def _parts(table: Floats, seconds: list[int], trees: Trees, settings: Fusion) -> dict[str, Floats]:
    """Each signal's share in a peak: how far the log-odds fall when it is at its median."""
    at_peaks, median = table[seconds], np.median(table, axis=0)
    falls = {}
    for signal in settings.signals:
        own = np.array([name == signal for name, _ in settings.columns])
        if not np.isnan(median[own]).all():
            without = np.where(own[:, None], median, at_peaks)
            falls[signal] = np.maximum(_raw(trees, at_peaks) - _raw(trees, without), 1e-6)[:, 0]
    return {signal: fall / sum(falls.values()) for signal, fall in falls.items()}
