"""What detectors take and give."""

import math
from dataclasses import dataclass, field

import numpy as np

from matchreel.core.series import Floats, Mask, Series
from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.match.scoreboard import Scoreboard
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
    detail: str | None = None
    """What kind of its event it is, such as a goal's "penalty" or "own goal"."""
    players: tuple[str, ...] = ()
    team: str | None = None
    minute: str | None = None
    """As a feed gives it, such as "45+2"."""
    clock_s: float | None = None
    """The match clock, as a feed gives it."""
    scoreline: tuple[int, int] | None = None
    """After the event, where the event itself changed it."""

    @property
    def is_goal(self) -> bool:
        return self.event == "goal"


@dataclass(frozen=True)
class Intervals:
    """The first second of each stretch in which the match is not on, and the second after its last."""

    spans: list[tuple[int, int]]


@dataclass(frozen=True)
class Proposals:
    """The events that a trained signal finds by itself."""

    score: list[float]
    """0 to 1, for each second."""
    moments: list[Moment]
    """Down to scores well under the threshold, so that sound and picture can lift one over it."""
    threshold: float
    curves: dict[str, list[float]] = field(default_factory=dict)
    """Each event class's own score, for each second."""
    editor: list[float] = field(default_factory=list)
    """The chance that a broadcaster's summary would keep each second."""
    trust_beside_sound: float = 1
    """The share of their evidence that counts where the sound was read too."""


@dataclass(frozen=True)
class ScoreboardReading:
    scoreboard: Scoreboard | None
    """None where the picture has no score bug."""


@dataclass(frozen=True)
class Evidence:
    """The signals that ran, each over the whole recording. Those of `series` all have a `score` column."""

    duration_s: float
    series: dict[str, Series]
    cues: list[Cue]
    events: dict[str, Proposals] = field(default_factory=dict)
    breaks: list[tuple[int, int]] = field(default_factory=list)
    scoreboard: Scoreboard | None = None
    players: tuple[Player, ...] = ()
    feed: tuple[FeedEvent, ...] = ()
    language: str = "en"
    """That of the cues."""
    joins_s: tuple[float, ...] = ()
    """Where each file of the match but the first starts."""

    @property
    def curves(self) -> dict[str, Floats]:
        """Each signal's score for each second."""
        proposed = {name: np.array(proposals.score) for name, proposals in self.events.items()}
        return {name: series["score"] for name, series in self.series.items()} | proposed

    @property
    def in_play(self) -> Mask:
        seconds = np.ones(math.ceil(self.duration_s), bool)
        for start_s, end_s in self.breaks:
            seconds[start_s:end_s] = False
        return seconds

    @property
    def baseline(self) -> Mask:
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
    editor: list[float] = field(default_factory=list)
    """The broadcasters' taste, as in Proposals. A detector that learnt another taste leaves it out."""
    warnings: tuple[str, ...] = ()
