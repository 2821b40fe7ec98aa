"""Which matches are kept out of training, and how a model does on them."""

import random
from collections.abc import Iterable, Sequence

from matchreel.datasets.labelled import Labelled, Recording
from matchreel.detectors.clips import choose_clips
from matchreel.detectors.deciding import decide
from matchreel.errors import InvalidInput
from matchreel.evaluation.scoring import Figures, Tally, figures, pooled, tally
from matchreel.models.files import Models
from matchreel.options import Options

_LEAST_MATCHES = 3


def choose_held_out(matches: Iterable[str], count: int | None = None, seed: int = 0) -> set[str]:
    """By default a fifth, and none of fewer than three."""
    names = sorted(set(matches))
    if count is None:
        count = max(1, len(names) // 5) if len(names) >= _LEAST_MATCHES else 0
    if count and count >= len(names):
        raise InvalidInput(f"cannot hold out {count} of {len(names)} matches: none would be left to train on")
    return set(random.Random(seed).sample(names, count))


def split(
    recordings: Sequence[Recording], count: int | None, seed: int
) -> tuple[list[Recording], list[Recording]]:
    """Those to train on, and those held out. Without a `count`, the data's own split stands."""
    matches = {one.match for one in recordings}
    held = {one.match for one in recordings if one.split in ("valid", "test")}
    if count is not None or not held or held == matches:
        held = choose_held_out(matches, count, seed)
    return [one for one in recordings if one.match not in held], [
        one for one in recordings if one.match in held
    ]


def score_model(labelled: Iterable[Labelled], options: Options, models: Models) -> Figures:
    return figures([tally_model(labelled, options, models)])


def tally_model(labelled: Iterable[Labelled], options: Options, models: Models) -> Tally:
    """Counts the very clips that `matchreel detect` would give."""
    tallies = []
    for one in labelled:
        detection, duration_s = decide(one.evidence, options, models), one.evidence.duration_s
        clips = choose_clips(detection.moments, duration_s, detection.threshold)
        tallies.append(tally(clips, one.labels, max(duration_s, one.least_duration_s)))
    return pooled(tallies)
