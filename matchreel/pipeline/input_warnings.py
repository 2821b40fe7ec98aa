"""What users should know of the files that they gave."""

from collections.abc import Sequence
from itertools import pairwise

from matchreel.core.text import clock
from matchreel.detectors.parameters import SCORING
from matchreel.results import Result
from matchreel.signals.stage import Recording
from matchreel.sports import ScoringRules
from matchreel.transcripts.cues import Cue

_CAPTIONS_SLACK_S = 10


def file_warnings(recording: Recording, names: Sequence[str], captions: list[list[Cue]] | None) -> list[str]:
    """Where there are several files, a warning about one starts with its name."""
    files, captions = recording.files, captions or []
    labels = [f"{name}: " for name in names] if len(names) > 1 else [""]
    warnings = [label + text for label, file in zip(labels, files, strict=True) for text in file.warnings]
    stretches = recording.stretches(len(captions))
    for label, cues, stretch in zip(labels if captions[1:] else [""], captions, stretches, strict=False):
        warnings += [label + text for text in _caption_warnings(cues, stretch.duration_s)]
    if len(captions) == 1 < len(files) and captions[0] and captions[0][-1].start_s < files[1].start_s:
        warnings.append(
            f"The captions end within {names[0]}, so the other files have no commentary: "
            "give captions for each file."
        )
    return warnings


def _caption_warnings(captions: list[Cue], duration_s: float) -> list[str]:
    if not captions:
        return ["The captions are empty, so no commentary was read. Leave them out to have it transcribed."]
    if captions[-1].start_s > duration_s + _CAPTIONS_SLACK_S:
        return [
            f"The captions run to {clock(captions[-1].end_s)}, but the recording ends at "
            f"{clock(duration_s)}: check that they belong to it, and count from its start."
        ]
    return []


def order_warnings(result: Result, rules: ScoringRules) -> list[str]:
    """Only for a sport of periods: in one of maps or sets, the score does start again."""
    changes = result.scoreboard.changes if result.scoreboard and rules.periods else []
    for before, after in pairwise(changes):
        begun = [file for file in result.files[1:] if before.at_s < file.start_s <= after.at_s]
        # A goal that is taken back lowers it by one step, and soon.
        is_review = after.at_s - before.at_s < SCORING.longest_review_s
        if begun and sum(after.score) < sum(before.score) - is_review * max(rules.steps, default=0):
            scores = " to ".join("-".join(map(str, it.score)) for it in (before, after))
            return [f"The score falls from {scores} in {begun[-1].name}: check that the files are in order."]
    return []
