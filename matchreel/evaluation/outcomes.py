"""What the detector, and chance, make of one recording."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matchreel.datasets.labelled import LabelledEvidence, LabelledRecording
from matchreel.detectors.deciding import find_clips
from matchreel.errors import NothingToShow
from matchreel.evaluation.details import detail_sums
from matchreel.evaluation.scoring import Counts, Interval, count_hits, pooled, shared_seconds
from matchreel.evidence import Evidence
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.result import analysis_of
from matchreel.render.options import ReelOptions
from matchreel.render.selection import plan_reel
from matchreel.results import Analysis, Highlight

_RANDOM_CUT_S = 15
_LONGEST_REEL_S = 3600


@dataclass(frozen=True)
class Outcome:
    recording: LabelledRecording
    counts: Counts


def judge(
    recording: LabelledRecording, evidence: Evidence, options: Options, models: Models, seed: int
) -> tuple[Outcome, Outcome]:
    """For the clips that `matchreel detect` gives, and for the same clips dropped at random."""
    analysis = analysis_of(evidence, options, models)
    clips = analysis.highlights
    cut = recording.editor_cut or ()
    editor_s = min(shared_seconds(cut, cut), _LONGEST_REEL_S, evidence.duration_s)
    chance = random.Random(f"{seed} {recording.name}")
    pieces = math.ceil(editor_s / _RANDOM_CUT_S)
    random_reel = _scattered([editor_s / pieces for _ in range(pieces)], evidence.duration_s, chance)

    def outcome(clips: Sequence[Highlight], reel: Sequence[Interval]) -> Outcome:
        counted = count_hits(clips, recording.labels, max(evidence.duration_s, recording.least_duration_s))
        counted.sums.update(detail_sums(clips, reel, recording, evidence.cues))
        return Outcome(recording, counted)

    return (
        outcome(clips, _reel(analysis, editor_s)),
        outcome(_at_random(clips, evidence.duration_s, chance), random_reel),
    )


def _reel(analysis: Analysis, seconds: float) -> list[Interval]:
    """As `matchreel reel` would plan it."""
    if seconds < 1:
        return []
    try:
        return [(cut.start_s, cut.end_s) for cut in plan_reel(analysis, ReelOptions(seconds=seconds))]
    except NothingToShow:
        return []


def _at_random(clips: Sequence[Highlight], duration_s: float, chance: random.Random) -> list[Highlight]:
    shuffled = chance.sample(clips, len(clips))
    places = _scattered([clip.end_s - clip.start_s for clip in shuffled], duration_s, chance)
    return [
        clip.model_copy(
            update={"start_s": start_s, "end_s": end_s, "peak_s": start_s + clip.peak_s - clip.start_s}
        )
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


def count_model_hits(labelled: Iterable[LabelledEvidence], options: Options, models: Models) -> Counts:
    """Counts the very clips that `matchreel detect` would give."""
    counts = []
    for one in labelled:
        _, clips = find_clips(one.evidence, options, models)
        counts.append(count_hits(clips, one.labels, max(one.evidence.duration_s, one.least_duration_s)))
    return pooled(counts)
