"""Pools recordings' outcomes into figures, with intervals from a bootstrap over matches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from matchreel.evaluation.details import detail_figures
from matchreel.evaluation.outcomes import Outcome
from matchreel.evaluation.report import Estimate, Group, ScoreBand, Scores
from matchreel.evaluation.scoring import (
    Counts,
    Figures,
    figures,
    keeps_length_rule,
    pooled,
    recall_curve,
    share,
)

_RESAMPLES = 1000
_BANDS = (0, 0.2, 0.4, 0.6, 0.8, 0.9, 1)
_CURVE_POINTS = 100


def summarise(outcomes: Sequence[Outcome], seed: int) -> Scores:
    total = pooled([outcome.counts for outcome in outcomes])
    found = estimates(outcomes, _all_figures, seed)
    by_event = {
        name: Group(events=count, recall=found.pop(f"of {name}")) for name, count in total.events.items()
    }
    coverages, recalls = recall_curve(total)
    points = np.unique(np.linspace(0, len(coverages) - 1, _CURVE_POINTS).astype(int))
    return Scores(
        matches=len({outcome.recording.match for outcome in outcomes}),
        recordings=len(outcomes),
        clips=len(total.clips),
        events=total.events.total(),
        figures=found,
        keeps_length_rule=keeps_length_rule(figures([total])),
        by_event=_commonest_first(by_event),
        by_language=_commonest_first(_by_language(outcomes, seed)),
        calibration=_calibration(total),
        curve=np.c_[coverages, recalls][points].round(5).tolist(),
    )


def _all_figures(total: Counts) -> Figures:
    by_event = {f"of {name}": total.found[name] / count for name, count in total.events.items()}
    return figures([total]) | detail_figures(total) | by_event


def _recall(total: Counts) -> Figures:
    return {"recall": share(total.found.total(), total.events.total())}


def estimates(
    outcomes: Sequence[Outcome], measure: Callable[[Counts], Figures], seed: int
) -> dict[str, Estimate]:
    """A match's halves share teams and commentators, so it is whole matches that are drawn."""
    halves = defaultdict(list)
    for outcome in outcomes:
        halves[outcome.recording.match].append(outcome.counts)
    matches = [pooled(counts) for counts in halves.values()]
    draws = np.random.default_rng(seed).integers(
        len(matches), size=(_RESAMPLES * (len(matches) > 1), len(matches))
    )
    resampled = [measure(pooled([matches[place] for place in draw])) for draw in draws]
    found = {}
    for name, value in measure(pooled(matches)).items():
        if value is not None:
            spread = [drawn for one in resampled if (drawn := one.get(name)) is not None]
            low, high = np.percentile(spread, (2.5, 97.5)) if spread else (None, None)
            found[name] = Estimate(value=value, low=low, high=high)
    return found


def _by_language(outcomes: Sequence[Outcome], seed: int) -> dict[str, Group]:
    spoken = defaultdict(list)
    for outcome in outcomes:
        if outcome.recording.language:
            spoken[outcome.recording.language].append(outcome)
    return {
        language: Group(events=events, recall=estimates(group, _recall, seed)["recall"])
        for language, group in spoken.items()
        if (events := sum(outcome.counts.events.total() for outcome in group))
    }


def _commonest_first(groups: dict[str, Group]) -> dict[str, Group]:
    return dict(sorted(groups.items(), key=lambda pair: (-pair[1].events, pair[0])))


def _calibration(total: Counts) -> list[ScoreBand]:
    bands = np.digitize(total.clips["score"], _BANDS[1:-1])
    return [
        ScoreBand(
            low=low,
            high=high,
            clips=len(clips),
            mean_score=clips["score"].mean(),
            precision=clips["holds_event"].mean(),
        )
        for band, (low, high) in enumerate(pairwise(_BANDS))
        if len(clips := total.clips[bands == band])
    ]
