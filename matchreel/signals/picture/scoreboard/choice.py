"""Of all the bugs found, those that show this recording's match."""

import math
from difflib import SequenceMatcher
from typing import NamedTuple

from matchreel.signals.picture.scoreboard.bug import Bug, Sighting

_COMPARED_FRAMES = 10


class Match(NamedTuple):
    bugs: list[tuple[Bug, bool]]
    """The best first, each with whether it shows the sides the other way round."""

    @property
    def teams(self) -> tuple[str, str] | None:
        return self.bugs[0][0].teams

    def sightings(self) -> dict[float, Sighting]:
        """One for each frame that showed a bug, in the order of time."""
        merged = {
            time_s: sighting.swapped() if is_swapped else sighting
            for bug, is_swapped in reversed(self.bugs)
            for time_s, sighting in bug.sightings.items()
        }
        return dict(sorted(merged.items()))


def choose_match(bugs: list[Bug], frames: int) -> Match | None:
    """A bug may move or change its look. Other matches' scores and passing graphics are left out."""
    ranked = sorted(bugs, key=lambda bug: -bug.layout.merit - math.log(len(bug.sightings)))
    if not ranked or len(ranked[0].sightings) < min(frames / 10, 12):
        return None
    main = ranked[0]
    match = Match([(main, False)])
    for bug in ranked[1:]:
        is_swapped = _same_teams(main.teams, bug.teams and bug.teams[::-1])
        # With no clock, it may be a table of statistics or an earlier result.
        is_live = bug.layout.clock or len(bug.sightings) >= len(main.sightings) / 5
        is_named = main.layout.teams and bug.layout.teams
        is_same = is_swapped or _same_teams(main.teams, bug.teams) or (not is_named and bug.layout.clock)
        if is_live and is_same and not _contradicts(match, bug, is_swapped):
            match.bugs.append((bug, is_swapped))
    return match


def _same_teams(first: tuple[str, str] | None, second: tuple[str, str] | None) -> bool:
    """One letter of the six may have been misread."""
    if not first or not second:
        return False
    return SequenceMatcher(None, "".join(first).upper(), "".join(second).upper()).ratio() > 0.8


def _contradicts(match: Match, bug: Bug, is_swapped: bool) -> bool:
    known, other = match.sightings(), Match([(bug, is_swapped)]).sightings()
    shared = [time_s for time_s in other if time_s in known]
    shared = shared[:: max(1, len(shared) // _COMPARED_FRAMES)]
    return sum(known[time_s].score != other[time_s].score for time_s in shared) > len(shared) / 2
