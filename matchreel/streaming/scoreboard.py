"""Follows a score bug as its frames arrive."""

from matchreel.match.scoreboard import Scoreboard
from matchreel.media.stills import Still
from matchreel.signals.picture.scoreboard.choice import choose_match
from matchreel.signals.picture.scoreboard.reader import scoreboard_of
from matchreel.signals.picture.scoreboard.search import BugFinder
from matchreel.sports import ScoringRules

# Fewer than in a recording, so that the bug is known in the first half minute.
_SEARCHED_FRAMES = 12
_FRAMES_FOR_NAMES = 60
_REMEMBERED_S = 480


class BugWatcher:
    def __init__(self, rules: ScoringRules) -> None:
        self._rules, self._finder = rules, BugFinder()
        self._unsearched: list[Still] = []
        self._times_s: list[float] = []

    def read(self, stills: tuple[Still, ...]) -> Scoreboard | None:
        """What the last few minutes showed, on the stream's clock."""
        for still in stills:
            for bug in self._finder.bugs:
                bug.watch(still)
            self._unsearched.append(still)
            if len(self._unsearched) == _SEARCHED_FRAMES:
                self._finder.add(self._unsearched)
                self._unsearched = []
                for bug in self._finder.bugs:
                    # Names are read from the mean of the frames so far, which grows clearer.
                    if bug.teams is None or len(bug.sightings) < _FRAMES_FOR_NAMES:
                        del bug.teams
        from_s = stills[-1].time_s - _REMEMBERED_S
        self._times_s = [it for it in (*self._times_s, *(it.time_s for it in stills)) if it >= from_s]
        for bug in self._finder.bugs:
            bug.sightings = {time_s: it for time_s, it in bug.sightings.items() if time_s >= from_s}
        match = choose_match([bug for bug in self._finder.bugs if bug.sightings], len(self._times_s))
        return scoreboard_of(match, self._rules, self._times_s) if match else None
