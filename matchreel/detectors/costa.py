"""Costa et al., "Multi-Modal Highlight Detection in Broadcast Audio"."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from matchreel.core.series import Floats, peaks, running_mean, runs, sigmoid
from matchreel.detectors.clips import moments_of
from matchreel.errors import InvalidInput
from matchreel.evidence import Detection, Evidence
from matchreel.models.files import Models
from matchreel.models.trees import Trees, load_arrays
from matchreel.recipes import COSTA_BLOCK_S, RECIPES

Variant = Literal["costa", "costa-audio"]
Classifier = Literal["boosting", "mlp"]
Rule = Literal["simple", "otsu", "mean-plus-deviation", "rms"]

ROW_STEP_S = 4.32
SCALES: dict[Variant, float] = {"costa": 1.17, "costa-audio": 1.14}
_FRAMES_IN_ROW, _FRAMES_IN_STEP = 10, 9
_ROWS_IN_BLOCK = 6
_ROWS_BEFORE, _ROWS_AFTER = 1, 2
_SMOOTHING_ROWS = 7
# The paper has a least distance between peaks and a gap for merging, but gives neither figure.
_PEAKS_APART_ROWS = 3
_MERGED_GAP_ROWS = 2


def _simple(scores: Floats) -> float:
    """Moves to midway between the means of the scores under and over it, until it settles."""
    threshold = float(scores.mean())
    for _ in range(100):
        over = scores > threshold
        if over.all() or not over.any():
            break
        threshold, before = float(scores[over].mean() + scores[~over].mean()) / 2, threshold
        if threshold == before:
            break
    return threshold


def _otsu(scores: Floats) -> float:
    """The cut with the most variance between its two sides."""
    if len(scores) < 2:
        return float(scores[0])
    ordered = np.sort(scores).astype(np.float64)
    under = np.arange(1, len(ordered))
    over, sums = len(ordered) - under, ordered.cumsum()
    cut = int(np.argmax(under * over * (sums[:-1] / under - (sums[-1] - sums[:-1]) / over) ** 2))
    return float(ordered[cut : cut + 2].mean())


RULES: dict[Rule, Callable[[Floats], float]] = {
    "simple": _simple,
    "otsu": _otsu,
    "mean-plus-deviation": lambda scores: float(scores.mean() + scores.std()),
    "rms": lambda scores: float(np.sqrt(np.mean(scores**2))),
}
"""The four thresholds that the paper compares. Each adapts to one recording's scores."""


class CostaSettings(BaseModel):
    format: Literal[1] = 1
    classifier: Classifier = "boosting"
    rule: Rule = "simple"
    scale: float = Field(gt=0, le=100)


def rows_of(evidence: Evidence, variant: Variant) -> Floats:
    """A row each 4.32 s: the 16 scaled classes over 4.8 s and, with text, the block's score."""
    if absent := [signal for signal in RECIPES[variant].signals if signal not in evidence.series]:
        raise InvalidInput(
            f"the {variant} recipe needs the {absent[0]} signal, which did not run: it takes a recording "
            "with sound, and the weights that `matchreel models pull` fetches"
        )
    classes = evidence.series["yamnet"]["classes"]
    scaled = (classes - classes.min(axis=0)) / np.maximum(np.ptp(classes, axis=0), 1e-12)
    starts = range(0, len(scaled), _FRAMES_IN_STEP)
    rows = np.array([scaled[start : start + _FRAMES_IN_ROW].mean(axis=0) for start in starts])
    if variant == "costa-audio":
        return rows
    text = evidence.series["zero_shot"]["score"]
    block_middles = (np.arange(len(rows)) // _ROWS_IN_BLOCK + 0.5) * COSTA_BLOCK_S
    return np.column_stack([rows, text[np.minimum(block_middles.astype(int), len(text) - 1)]])


def row_labels(spans: Iterable[tuple[float, float]], count: int) -> NDArray[np.bool_]:
    """The anchor's row, the one before it and the two after it."""
    labels = np.zeros(count, bool)
    for start_s, end_s in spans:
        first, last = int(start_s / ROW_STEP_S) - _ROWS_BEFORE, int(end_s / ROW_STEP_S) + _ROWS_AFTER
        labels[max(first, 0) : last + 1] = True
    return labels


def highlight_rows(smooth: Floats, threshold: float) -> list[tuple[int, int]]:
    """The stretch over the threshold around each peak, those close together merged."""
    is_peak = np.zeros(len(smooth), bool)
    is_peak[peaks(smooth, _PEAKS_APART_ROWS)] = True
    merged: list[tuple[int, int]] = []
    for start, end in runs(smooth > threshold + 1e-6):
        if not is_peak[start:end].any():
            continue
        joins = merged and start - merged[-1][1] <= _MERGED_GAP_ROWS
        merged.append((merged.pop()[0] if joins else start, end))
    return merged


@dataclass(frozen=True)
class Costa:
    variant: Variant
    models: Models
    takes_scoreboard = False

    @property
    def signals(self) -> tuple[str, ...]:
        return RECIPES[self.variant].signals

    def detect(self, evidence: Evidence) -> Detection:
        variant, models = self.variant, self.models
        settings, weights = (
            models.parse(f"{variant}.json", CostaSettings),
            models.read(f"{variant}.safetensors"),
        )
        classify = (
            Trees.from_bytes(weights).probability if settings.classifier == "boosting" else _Mlp(weights)
        )
        smooth = running_mean(classify(rows_of(evidence, variant)), _SMOOTHING_ROWS)
        threshold = min(RULES[settings.rule](smooth) * settings.scale, 1)
        row = np.minimum(
            (np.arange(math.ceil(evidence.duration_s)) + 0.5) / ROW_STEP_S, len(smooth) - 1
        ).astype(int)
        score = smooth[row]
        parts = {signal: series["score"] for signal, series in evidence.series.items()}
        moments = [
            moment
            for start, end in np.searchsorted(row, highlight_rows(smooth, threshold)).tolist()
            for moment in moments_of(start, end, score, parts)
        ]
        return Detection(score, moments, threshold)


class _Mlp:
    def __init__(self, weights: bytes) -> None:
        self._arrays = load_arrays(weights)

    def __call__(self, rows: Floats) -> Floats:
        try:
            hidden = np.maximum(rows @ self._arrays["hidden"] + self._arrays["hidden_bias"], 0)
            log_odds = (hidden @ self._arrays["output"] + self._arrays["output_bias"]).reshape(len(rows))
        except (KeyError, ValueError) as error:
            raise InvalidInput("the model has a damaged part: it does not hold Costa's MLP") from error
        return sigmoid(np.nan_to_num(log_odds))
