"""Fits Costa et al.'s classifier: on audio alone and, where the text was scored, with it."""

import warnings
from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import save
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from matchreel.core.series import Floats
from matchreel.datasets.labelled import LabelledEvidence
from matchreel.detectors.costa import SCALES, CostaSettings, Variant, row_labels, rows_of
from matchreel.errors import InvalidInput
from matchreel.models.trees import Trees
from matchreel.training.plan import Plan


def fit_costa(labelled: Iterable[LabelledEvidence], variants: list[Variant], plan: Plan) -> dict[str, bytes]:
    tables, marks = defaultdict(list), []
    for one in labelled:
        for variant in variants:
            tables[variant].append(rows_of(one.evidence, variant))
        spans = [(label.start_s, label.end_s) for label in one.labels if label.highlight]
        marks.append(row_labels(spans, len(tables[variants[0]][-1])))
    labels = np.concatenate(marks)
    if labels.all() or not labels.any():
        raise InvalidInput("training needs both highlights and ordinary play, and the labels leave only one")
    fit = _fit_boosting if plan.classifier == "boosting" else _fit_mlp
    parts = {}
    for variant in variants:
        scale = plan.scale or (SCALES[variant] if plan.rule == "simple" else 1)
        settings = CostaSettings(classifier=plan.classifier, rule=plan.rule, scale=scale)
        parts[f"{variant}.json"] = settings.model_dump_json().encode()
        parts[f"{variant}.safetensors"] = fit(np.concatenate(tables[variant]), labels, plan.seed)
    return parts


def _fit_boosting(rows: Floats, labels: NDArray[np.bool_], seed: int) -> bytes:
    # The paper names no settings: these are GradientBoostingClassifier's defaults.
    model = HistGradientBoostingClassifier(
        max_depth=3, min_samples_leaf=1, early_stopping=False, random_state=seed
    )
    return Trees.from_fitted(model.fit(rows, labels)).to_bytes()


def _fit_mlp(rows: Floats, labels: NDArray[np.bool_], seed: int) -> bytes:
    # scikit-learn's early stopping watches accuracy, which rare highlights hardly move, so the loss decides.
    model = MLPClassifier(batch_size=min(len(rows), 200), learning_rate_init=0.003, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(rows, labels)
    arrays = zip(
        ("hidden", "output", "hidden_bias", "output_bias"), model.coefs_ + model.intercepts_, strict=True
    )
    return save({name: np.ascontiguousarray(array, np.float32) for name, array in arrays})
