"""Fits the stacker to what the networks made of matches that they had not learnt."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from matchreel.core.series import Floats
from matchreel.datasets.labelled import Label
from matchreel.errors import InvalidInput
from matchreel.evaluation.scoring import is_goal
from matchreel.models.commentary.candidates import GOAL_MASS, GOAL_NEAR, HIGHLIGHT_MASS, HIGHLIGHT_NEAR
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel.models.commentary.stacker import Prediction, Stacker
from matchreel.models.trees import Trees

Example = tuple[Prediction, Sequence[Label]]


def fit_stacker(examples: Sequence[Example], seed: int) -> Stacker:
    features = np.concatenate([prediction.features for prediction, _ in examples])
    held = [
        [label.name for label in labels if candidate.start <= label.time_s <= candidate.end]
        for prediction, labels in examples
        for candidate in prediction.candidates
    ]
    highlight = [any(name in HIGHLIGHT_CLASSES for name in names) for names in held]
    goal = [any(map(is_goal, names)) for names in held]
    if len(set(goal)) < 2 or len(set(highlight)) < 2:
        raise InvalidInput("the commentary model needs matches with goals and ordinary play to learn from")
    return Stacker(
        _boosted(features, highlight, (HIGHLIGHT_MASS, HIGHLIGHT_NEAR, GOAL_MASS), seed),
        _boosted(features, goal, (GOAL_MASS, GOAL_NEAR), seed),
    )


def _boosted(features: Floats, wanted: list[bool], rising: tuple[int, ...], seed: int) -> Trees:
    """Small trees with large leaves: the networks have done most of the work, and it is easy to undo."""
    model = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_iter=160,
        max_depth=3,
        min_samples_leaf=60,
        l2_regularization=20,
        max_features=0.3,
        max_bins=127,
        monotonic_cst=np.isin(np.arange(features.shape[1]), rising).astype(int),
        early_stopping=False,
        random_state=seed,
    )
    return Trees.from_fitted(model.fit(features, wanted))
