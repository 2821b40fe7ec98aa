"""What detectors take and give."""

import math
from dataclasses import dataclass, field

import numpy as np

from matchreel.core.series import Floats, Mask, Series
from matchreel.transcripts.cues import Cue


@dataclass(frozen=True)
class Moment:
    """A candidate highlight. Candidates may overlap."""

    peak_s: float
    start_s: float
    end_s: float
    score: float
    event: str | None = None
    evidence: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Proposals:
    """What the commentary model finds by itself."""

    score: list[float]
    """0 to 1, for each second."""
    moments: list[Moment]
    """Down to scores well under the threshold, so that sound and picture can lift one over it."""
    threshold: float
    curves: dict[str, list[float]] = field(default_factory=dict)
    """Each event class's own score, for each second."""
    editor: list[float] = field(default_factory=list)
    """The chance that a broadcaster's summary would keep each second."""


@dataclass(frozen=True)
class Evidence:
    """The signals that ran, each over the whole recording. Those of `series` all have a `score` column."""

    duration_s: float
    series: dict[str, Series]
    cues: list[Cue]
    proposals: Proposals | None = None
    breaks: list[tuple[int, int]] = field(default_factory=list)
    """The first second of each stretch in which the match is not on, and the second after its last."""

    @property
    def in_play(self) -> Mask:
        seconds = np.ones(math.ceil(self.duration_s), bool)
        for start_s, end_s in self.breaks:
            seconds[start_s:end_s] = False
        return seconds

    @property
    def usual(self) -> Mask:
        """The seconds that tell what is ordinary in this recording: neither breaks nor dead air."""
        seconds = self.in_play
        if "loudness" in self.series:
            seconds &= self.series["loudness"]["score"] > 0
        return seconds if seconds.any() else ~seconds


@dataclass(frozen=True)
class Detection:
    score: Floats
    """0 to 1, for each second."""
    moments: list[Moment]
    threshold: float
