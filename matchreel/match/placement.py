"""Where an event of a feed happened, as a chance for each second of the recording."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats, running_mean
from matchreel.match.feed import FeedEvent
from matchreel.match.match_clock import Entry

Likelihood = Callable[[FeedEvent], Floats]
"""For each second: how much likelier the recording is if the event happened then, than if it never did."""

STEP_S = 5
REACH_S = 240
OFFSETS_S = np.arange(-REACH_S, REACH_S + 1)
# The chance that a feed's event is one that the recording does not show.
NOT_SHOWN = 0.005
_KEPT_S = 120
# An event is placed if one minute of the recording is this likely to hold it.
_LIKELY = 0.4
COULD_BE = 0.02
_GOALS_APART_S = 30
_OUT_OF_ORDER = 0.002


def bell(centre_s: float, spread_s: float) -> Floats:
    curve = np.exp(-0.5 * ((OFFSETS_S - centre_s) / spread_s) ** 2)
    return curve / curve.sum()


# When an event happens, from the time that its feed gives. The minute's fits SoccerNet's training games.
_EXACT = 0.8 * bell(0, 3) + 0.2 * bell(0, 25)
_MINUTE = np.convolve(0.88 * bell(-4, 9) + 0.12 * bell(-10, 45), np.full(61, 1 / 61), "same")


class Hypothesis(NamedTuple):
    """One way in which a feed's times could relate to the recording's."""

    log_evidence: float
    entries: Sequence[Entry]
    priors: Callable[[], Iterator[Floats]]
    """For each entry and second, given all the other entries. What it lacks of 1 is not in the recording."""
    is_anchored: bool


@dataclass(frozen=True)
class Placement:
    entry: Entry
    first_s: int
    chances: Floats
    """For each second from `first_s`, around the likeliest."""
    is_outside: bool
    """Whether the recording seems not to hold that part of the match."""

    @cached_property
    def is_placed(self) -> bool:
        return bool(self._held.max() >= _LIKELY)

    @cached_property
    def instant_s(self) -> float:
        return self.first_s + int((running_mean(self.chances, 5) * self._held).argmax()) + 0.5

    def chance_near(self, at_s: float) -> float:
        second = int(at_s) - self.first_s
        return float(self._held[second]) if 0 <= second < len(self.chances) else 0

    @property
    def _held(self) -> Floats:
        """For each second, the chance that the minute around it holds the event."""
        return np.convolve(self.chances, np.ones(60))[30:][: len(self.chances)]


def placements_under(hypothesis: Hypothesis, likelihood: Likelihood) -> list[Placement]:
    pairs = zip(hypothesis.entries, hypothesis.priors(), strict=True)
    return _in_sequence([_placed(entry, prior, likelihood) for entry, prior in pairs])


def spread_of(entry: Entry) -> Floats:
    if entry.event.event == "kick_off":
        # It is on time even where the feed is not.
        return 0.5 * bell(0, 8) + 0.5 * bell(0, 40)
    return _EXACT if entry.is_exact else _MINUTE


def convolved(values: Floats, kernel: Floats) -> Floats:
    length = len(values) + len(kernel) - 1
    size = 1 << length.bit_length()
    spectrum = np.fft.rfft(values.astype(float), size) * np.fft.rfft(kernel, size)
    return np.fft.irfft(spectrum, size)[:length].clip(1e-15)


def _placed(entry: Entry, prior: Floats, likelihood: Likelihood) -> Placement:
    chances = prior * likelihood(entry.event)
    chances /= chances.sum() + max(1 - float(prior.sum()), NOT_SHOWN)
    likeliest = int(convolved(chances, bell(0, 20))[REACH_S:][: len(chances)].argmax())
    first_s = max(likeliest - _KEPT_S, 0)
    return Placement(entry, first_s, chances[first_s : likeliest + _KEPT_S].copy(), bool(prior.sum() < 0.3))


def _in_sequence(placements: list[Placement]) -> list[Placement]:
    """Goals and penalties of neighbouring minutes keep their order, and so cannot share an instant."""
    chain = [
        place
        for place, it in enumerate(placements)
        if it.entry.event.event in ("goal", "penalty") and not it.entry.is_exact and it.chances.sum() > 0.5
    ]
    ordered = list(placements)
    for places, sign in ((chain, 1), (chain[::-1], -1)):
        known: Placement | None = None
        for place in places:
            own = placements[place]
            room = _room(own, known, sign) if known else np.ones(len(own.chances))
            known, ordered[place] = _weighted(own, room), _weighted(ordered[place], room)
    return ordered


def _room(own: Placement, other: Placement, sign: int) -> Floats:
    """For each second, the chance that the other came well before it, or with a sign of -1, well after."""
    seconds = own.first_s + np.arange(len(own.chances)) - sign * _GOALS_APART_S
    shares = other.chances.cumsum() / other.chances.sum()
    before = np.interp(seconds, other.first_s + np.arange(len(shares)), shares, 0, 1)
    return _OUT_OF_ORDER + (before if sign > 0 else 1 - before)


def _weighted(placement: Placement, weights: Floats) -> Placement:
    chances = placement.chances * weights
    return replace(placement, chances=chances * placement.chances.sum() / chances.sum())
