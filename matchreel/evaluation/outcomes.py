"""What the detector, and chance, make of one recording."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from matchreel.datasets.labelled import Recording
from matchreel.detectors.clips import choose_clips
from matchreel.detectors.deciding import decide, editor_curve
from matchreel.evaluation.details import detail_sums
from matchreel.evaluation.scoring import Interval, Tally, shared_seconds, tally
from matchreel.evidence import Evidence, Moment
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.render.options import ReelOptions
from matchreel.render.selection import select_cuts
from matchreel.render.spans import learned_spans
from matchreel.results import Highlight, Timeline

_RANDOM_CUT_S = 15
_LONGEST_REEL_S = 3600


@dataclass(frozen=True)
class Outcome:
    recording: Recording
    tally: Tally


def judge(
    recording: Recording, evidence: Evidence, options: Options, models: Models, seed: int
) -> tuple[Outcome, Outcome]:
    """For the clips that `matchreel detect` gives, and for the same clips dropped at random."""
    detection = decide(evidence, options, models)
    clips = choose_clips(detection.moments, evidence.duration_s, detection.threshold)
    cut = recording.editor_cut or ()
    editor_s = min(shared_seconds(cut, cut), _LONGEST_REEL_S, evidence.duration_s)
    chance = random.Random(f"{seed} {recording.name}")
    pieces = math.ceil(editor_s / _RANDOM_CUT_S)
    random_reel = _scattered([editor_s / pieces for _ in range(pieces)], evidence.duration_s, chance)

    def outcome(clips: Sequence[Moment], reel: Sequence[Interval]) -> Outcome:
        counted = tally(clips, recording.labels, max(evidence.duration_s, recording.least_duration_s))
        counted.sums.update(detail_sums(clips, reel, recording, evidence.cues))
        return Outcome(recording, counted)

    timeline = Timeline(
        threshold=detection.threshold,
        score=detection.score.tolist(),
        signals={},
        editor=editor_curve(evidence, options, models),
    )
    return (
        outcome(clips, _reel(clips, timeline, evidence.duration_s, editor_s, options)),
        outcome(_at_random(clips, evidence.duration_s, chance), random_reel),
    )


def _reel(
    clips: Sequence[Moment], timeline: Timeline, duration_s: float, seconds: float, options: Options
) -> list[Interval]:
    if seconds < 1:
        return []
    cuts = select_cuts(
        [Highlight.model_validate(clip, from_attributes=True) for clip in clips],
        duration_s,
        ReelOptions(seconds=seconds),
        timeline=timeline,
        spans=learned_spans(options.resolved_sport().name),
    )
    return [(cut.start_s, cut.end_s) for cut in cuts]


def _at_random(clips: Sequence[Moment], duration_s: float, chance: random.Random) -> list[Moment]:
    shuffled = chance.sample(clips, len(clips))
    places = _scattered([clip.end_s - clip.start_s for clip in shuffled], duration_s, chance)
    return [
        replace(clip, start_s=start_s, end_s=end_s, peak_s=start_s + clip.peak_s - clip.start_s)
        for clip, (start_s, end_s) in zip(shuffled, places, strict=True)
    ]


def _scattered(lengths_s: Sequence[float], duration_s: float, chance: random.Random) -> list[Interval]:
    """Intervals of these lengths, in this order, none overlapping another."""
    spare_s, used_s = duration_s - sum(lengths_s), 0.0
    intervals = []
    for gaps_s, length_s in zip(
        sorted(chance.uniform(0, spare_s) for _ in lengths_s), lengths_s, strict=True
    ):
        intervals.append((gaps_s + used_s, gaps_s + used_s + length_s))
        used_s += length_s
    return intervals
