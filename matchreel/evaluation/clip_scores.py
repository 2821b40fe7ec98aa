"""How well scores tell highlight clips from the others, group by group and beside loudness."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats
from matchreel.datasets.clip_examples import clip_examples
from matchreel.datasets.examples import Example, balancing_weights, groups_of, labels_of
from matchreel.datasets.labelled import Dataset
from matchreel.evaluation.clip_models import CLIP_MODELS
from matchreel.evaluation.folds import fold_masks
from matchreel.models.files import Models

ClipFigures = dict[str, dict[str, Any]]
"""For each signal: `auc` and `balanced_accuracy` as means over the groups, and `groups` with each one's."""


def evaluate_clips(
    dataset: Dataset, model: Path | None = None, on_progress: OnProgress = ignore_progress
) -> ClipFigures:
    """A model as it stands. The built-in ones were trained on the clips that their cards name."""
    examples, own = clip_examples(dataset.clips, on_progress), Models(model).own
    scores = {it.name: it.score(examples, own, ignore_progress) for it in CLIP_MODELS}
    return _tables(examples, _evidence(examples, scores))


def held_out_figures(examples: Sequence[Example], scores: dict[str, Floats]) -> ClipFigures:
    """Adds `together`: all signals' weighted sum, the weights fitted on the other groups."""
    evidence = _evidence(examples, scores)
    if len(evidence) < 2:
        return _tables(examples, evidence)
    columns = np.nan_to_num(np.stack(list(evidence.values()), axis=1))
    labels, groups, weights = labels_of(examples), groups_of(examples), balancing_weights(examples)
    together = np.full(len(examples), np.nan)
    for fold in fold_masks(groups.tolist(), len(set(groups))):
        if len(set(labels[others := ~fold])) == 2:
            parts, offset = _weigh(columns[others], labels[others], weights[others])
            together[fold] = columns[fold] @ parts + offset
    tables = _tables(examples, evidence | {"together": together})
    if "together" in tables:
        parts, offset = _weigh(columns, labels, weights)
        tables["together"]["weights"] = dict(zip(evidence, parts.round(3).tolist(), strict=True))
        tables["together"]["offset"] = round(offset, 3)
    return tables


def _evidence(examples: Sequence[Example], scores: dict[str, Floats]) -> dict[str, Floats]:
    """Log-odds for the models; for loudness, decibels over the median of the clip's group."""
    levels, groups = np.array([example.level_db for example in examples]), groups_of(examples)
    for group in np.unique(groups[~np.isnan(levels)]):
        levels[groups == group] -= np.nanmedian(levels[groups == group])
    columns = {"loudness": levels} | {name: logit(score.clip(0.01, 0.99)) for name, score in scores.items()}
    return {name: column for name, column in columns.items() if not np.isnan(column).all()}


def _weigh(columns: Floats, labels: Any, weights: Floats) -> tuple[Floats, float]:
    """Logistic regression in which no signal may count against a highlight."""
    used = np.ones(columns.shape[1])
    while True:
        model = LogisticRegression(alpha=10).fit(columns * used, labels, weights)
        if model.coef_.min() >= 0:
            return model.coef_[0], float(model.intercept_[0])
        used[model.coef_.argmin()] = 0


def _tables(examples: Sequence[Example], evidence: dict[str, Floats]) -> ClipFigures:
    labels, groups = labels_of(examples), groups_of(examples)
    tables: ClipFigures = {}
    for name, column in evidence.items():
        rows = {
            str(group): {
                "clips": int(scored.sum()),
                "auc": round(float(roc_auc_score(labels[scored], column[scored])), 3),
                "balanced_accuracy": round(
                    float(balanced_accuracy_score(labels[scored], column[scored] > 0)), 3
                ),
            }
            for group in np.unique(groups)
            if len(set(labels[scored := (groups == group) & ~np.isnan(column)])) == 2
        }
        if rows:
            means = {
                figure: round(float(np.mean([row[figure] for row in rows.values()])), 3)
                for figure in ("auc", "balanced_accuracy")
            }
            tables[name] = {**means, "groups": rows}
    return tables
