"""Fits one gradient boosting model over all signals, to whole labelled recordings or to feedback."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats
from matchreel.datasets.labelled import Labelled
from matchreel.detectors import learned
from matchreel.detectors.learned import Fusion, features, log_odds_curve
from matchreel.errors import InvalidInput
from matchreel.models.files import Bundle, Models
from matchreel.models.trees import Trees
from matchreel.sports import Sport
from matchreel.training.calibration import calibrated
from matchreel.training.event_names import event_names
from matchreel.training.fusion_table import NEAR_S, Marked, fusion_table
from matchreel.training.plan import OWN_TERMS

LEAST_HIGHLIGHTS = 2
_FOLDS = 4


def fit_model(
    labelled: Iterable[Labelled],
    sport: Sport,
    base: Models,
    *,
    name: str,
    data: str,
    terms: str = OWN_TERMS,
    seed: int = 0,
) -> Bundle:
    """A whole model from evidence in memory. `base` made the evidence, so its own parts are kept."""
    labelled = list(labelled)
    earlier = base.own.card.matches if base.own else []
    return Bundle.of(
        signal_parts(base) | fit_fusion(labelled, sport, seed),
        name=name,
        data=data,
        terms=terms,
        settings={"sport": sport.name, "seed": seed},
        matches=sorted({*earlier, *(one.match for one in labelled)}),
    )


def signal_parts(base: Models) -> dict[str, bytes]:
    """The parts of a user's model that make signals, as against those that decide from them."""
    own = base.own.parts if base.own else {}
    return {part: content for part, content in own.items() if not part.startswith(("fusion", "costa"))}


def fit_fusion(
    labelled: Iterable[Labelled], sport: Sport, seed: int, on_progress: OnProgress = ignore_progress
) -> dict[str, bytes]:
    recordings = [
        Marked(
            one.match,
            one.evidence.duration_s,
            curves,
            [label for label in one.labels if label.highlight and label.start_s < one.evidence.duration_s],
        )
        for one in labelled
        if (curves := learned.curves_of(one.evidence))
    ]
    highlights = [label for one in recordings for label in one.highlights]
    if len(highlights) < LEAST_HIGHLIGHTS:
        raise InvalidInput(
            f"training needs at least {LEAST_HIGHLIGHTS} highlights in recordings that give a signal, "
            f"and there are {len(highlights)}"
        )
    names = event_names(label.name for label in highlights)
    half_length_s = float(np.median([label.end_s - label.start_s for label in highlights])) / 2
    reach_s = float(np.clip(half_length_s, NEAR_S, 30))
    settings = Fusion(
        columns=sorted({column for one in recordings for column in one.curves}),
        events=list(dict.fromkeys(names.values())),
        lead_s=reach_s if half_length_s else sport.lead_s,
        tail_s=reach_s if half_length_s else sport.tail_s,
    )
    rows, events, matches = fusion_table(recordings, settings, names, np.random.default_rng(seed))
    if (events >= 0).all():
        raise InvalidInput("training needs ordinary play too, and the labels cover all of the recordings")
    trees = _boost(rows, events >= 0, seed)
    unseen = _unseen_curves(recordings, settings, (rows, events >= 0, matches), trees, seed, on_progress)
    settings = calibrated(settings, recordings, unseen)
    parts = {learned.PART: settings.model_dump_json().encode(), learned.TREES_PART: trees.to_bytes()}
    if len(settings.events) > 1:
        parts[learned.NAMES_PART] = _boost(rows[events >= 0], events[events >= 0], seed, rounds=60).to_bytes()
    return parts


def _boost(rows: Floats, targets: NDArray[Any], seed: int, rounds: int = 120) -> Trees:
    model = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=0.06,
        max_depth=3,
        # A highlight gives seven rows, so with enough data no leaf rests on just a few highlights.
        min_samples_leaf=int(np.clip(np.count_nonzero(targets) // 10, 3, 60)),
        l2_regularization=float(np.clip(np.count_nonzero(targets) / 50, 1, 20)),
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    # scikit-learn cannot bin a column that has no value at all.
    return Trees.from_fitted(model.fit(np.where(np.isnan(rows).all(axis=0), 0, rows), targets))


def _unseen_curves(
    recordings: Sequence[Marked],
    settings: Fusion,
    table: tuple[Floats, NDArray[np.bool_], NDArray[np.str_]],
    trees: Trees,
    seed: int,
    on_progress: OnProgress,
) -> list[Floats]:
    """Each recording's log-odds from trees that never saw its match, where other matches allow that."""
    rows, targets, matches = table
    names = np.unique(matches)
    trees_for: dict[str, Trees] = {}
    for fold in range(_FOLDS):
        on_progress(fold / _FOLDS)
        seen = ~np.isin(matches, names[fold::_FOLDS])
        if not seen.all() and len(set(targets[seen])) == 2:
            trees_for |= dict.fromkeys(names[fold::_FOLDS].tolist(), _boost(rows[seen], targets[seen], seed))
    return [
        log_odds_curve(trees_for.get(one.match, trees), features(one.curves, settings.columns, one.seconds))
        for one in recordings
    ]
