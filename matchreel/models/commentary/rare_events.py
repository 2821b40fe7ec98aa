"""Names red cards and missed penalties by what is said: there are too few for the networks to learn."""

import bisect
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from matchreel.evidence import Moment
from matchreel.transcripts.cues import Cue


class _Rule(NamedTuple):
    event: str
    taken_for: tuple[str, ...]
    phrases: str
    window_s: tuple[float, float]
    mentions: int
    """A single one is most often of what might have been."""


_RULES = (
    _Rule(
        "red_card",
        ("yellow_card",),
        r"red card|straight red|sees red|sen(?:t|ds?|ding)[ -](?:him )?off|second (?:yellow|booking)"
        r"|yellow.red|expel|expuls|(?:ten|10) men|down to (?:ten|10)|remov(?:al|ed|es)|dismiss",
        (-10, 40),
        2,
    ),
    _Rule("penalty", ("shot", "free_kick"), r"penalty(?! (?:area|box))", (-90, 30), 4),
)
_HEDGE = re.compile(
    r"\b(?:[wc]ould|should|might|if|demand|ask|want|worth|seem|get away|lucky)", re.IGNORECASE
)
# The networks underrate what they have hardly seen, so a plausible moment that is so named is lifted.
_PLAUSIBLE, _LIFTED = 0.2, 0.4


def name_rare_events(moments: Sequence[Moment], cues: Sequence[Cue]) -> list[Moment]:
    named, plain = list(moments), [cue for cue in cues if not _HEDGE.search(cue.text)]
    for rule in _RULES:
        phrases = re.compile(rf"\b(?:{rule.phrases})", re.IGNORECASE)
        said_s = sorted((cue.start_s + cue.end_s) / 2 for cue in plain for _ in phrases.finditer(cue.text))
        for place, moment in enumerate(named):
            first, last = (bisect.bisect(said_s, moment.peak_s + offset_s) for offset_s in rule.window_s)
            if moment.event in rule.taken_for and last - first >= rule.mentions:
                score = max(moment.score, _LIFTED) if moment.score >= _PLAUSIBLE else moment.score
                named[place] = replace(moment, event=rule.event, score=score)
    return named
