"""Decides whether a model fitted to an editor's feedback should replace the one in use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np
from scipy import stats

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.datasets.labelled import LabelledEvidence
from matchreel.evaluation.folds import fold_masks
from matchreel.evaluation.outcomes import count_model_hits
from matchreel.evaluation.scoring import Counts, count_hits, figures, pooled
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.training.fusion import TooFewLabels, fit_model

LEAST_MATCHES = 3
LEAST_HIGHLIGHTS = 6
SIGNIFICANCE = 0.05
_FOLDS = 5


@dataclass(frozen=True)
class Comparison:
    matches: list[str]
    """Those that the current model has not learned from. The rest would flatter it."""
    new: list[Counts]
    """For each of them, from a model that was fitted without it."""
    current: list[Counts]
    goals_lost: int = 0
    """How many fewer goals the finished model finds than the current one, over all the matches."""

    @property
    def gain(self) -> float:
        return _f1(self.new) - _f1(self.current)

    @property
    def p_value(self) -> float | None:
        """One-sided, from the jackknife of the gain in pooled F1. None where there is too little to test.

        A match's clips share commentators and a crowd, so it is whole matches that are left out.
        """
        count = len(self.matches)
        if count < LEAST_MATCHES or pooled(self.current).events.total() < LEAST_HIGHLIGHTS:
            return None
        gains = [_f1(self.new, without=place) - _f1(self.current, without=place) for place in range(count)]
        # The folds' models share most of their matches, and so err together (Nadeau and Bengio, 2003).
        folds = min(count, _FOLDS)
        error = max(np.sqrt((count - 1) * np.var(gains) * (1 + folds / (folds - 1))), 1e-9)
        return float(stats.t.sf(self.gain / error, count - 1))

    @property
    def objection(self) -> str | None:
        """Why the new model should not be promoted."""
        if (p_value := self.p_value) is None:
            return (
                f"A fair comparison takes {LEAST_MATCHES} matches that the current model has not learned "
                f"from, with {LEAST_HIGHLIGHTS} highlights among them, so the default stays: review more."
            )
        if self.gain <= 0:
            return "It agrees no better with the editors' choices, so the default stays."
        if (lost := max(self.goals_lost, _goals_lost(self.new, self.current))) > 0:
            return f"It finds {lost} fewer of the accepted goals, so the default stays."
        if p_value >= SIGNIFICANCE:
            return "It does better, but chance could explain that, so the default stays: review more matches."
        return None


def fit_and_compare(
    labelled: Sequence[LabelledEvidence],
    options: Options,
    current: Models,
    on_progress: OnProgress = ignore_progress,
) -> tuple[Bundle, Comparison]:
    """A model that learns from all the matches, and how that way of fitting does on each one left out."""
    folds = fold_masks([one.match for one in labelled], _FOLDS)
    learned = set(current.own.card.matches if current.own else ())

    def fit(recordings: Sequence[LabelledEvidence], done: int) -> Bundle:
        return fit_model(
            recordings,
            options.resolved_sport(),
            current,
            name="feedback",
            data=f"The tenant's feedback on {len(recordings)} recordings.",
            on_progress=lambda fraction: on_progress((done + fraction) / (len(folds) + 1)),
        )

    def count(models: Models | None, matches: set[str], done: int) -> dict[str, Counts]:
        return _count_by_match(
            labelled, options, models, matches, partial(on_progress, done / (len(folds) + 1))
        )

    bundle, matches = fit(labelled, 0), {one.match for one in labelled}
    before, after = count(current, matches, 1), count(Models(bundle), matches, 1)
    unseen: dict[str, Counts] = {}
    for done, fold in enumerate(folds, start=1):
        if left_out := {one.match for one in compress(labelled, fold)} - learned:
            try:
                models = Models(fit(list(compress(labelled, ~fold)), done))
            except TooFewLabels:
                models = None
            unseen |= count(models, left_out, done + 1)
    return bundle, Comparison(
        matches=list(unseen),
        new=list(unseen.values()),
        current=[before[match] for match in unseen],
        goals_lost=_goals_lost(list(after.values()), list(before.values())),
    )


def _count_by_match(
    labelled: Sequence[LabelledEvidence],
    options: Options,
    models: Models | None,
    matches: set[str],
    keep_alive: Callable[[], None],
) -> dict[str, Counts]:
    """Where no model could be fitted, every highlight counts as missed."""
    counts = {}
    for match in sorted(matches):
        keep_alive()
        recordings = [one for one in labelled if one.match == match]
        counts[match] = (
            count_model_hits(recordings, options, models)
            if models
            else pooled([count_hits([], one.labels, one.evidence.duration_s) for one in recordings])
        )
    return counts


def _f1(matches: Sequence[Counts], without: int | None = None) -> float:
    return figures([counts for place, counts in enumerate(matches) if place != without])["f1"] or 0


def _goals_lost(new: Sequence[Counts], current: Sequence[Counts]) -> int:
    return pooled(current).goals_found - pooled(new).goals_found
