"""A score bug that has been found, followed from frame to frame."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from matchreel.media.stills import Image, Still
from matchreel.signals.picture.scoreboard.clock import Tick
from matchreel.signals.picture.scoreboard.fields import Field, Look, detail
from matchreel.signals.picture.scoreboard.layout import Layout
from matchreel.signals.picture.scoreboard.ocr import Box
from matchreel.signals.picture.scoreboard.words import Word

_IN_VIEW = 0.7
# In heights of the line: room for one more digit, on either side.
_GROWTH, _MARGIN = 0.55, 0.15


@dataclass(frozen=True)
class Sighting:
    time_s: float
    scores: tuple[Look, Look]
    clock: Look | None
    period: Look | None

    @property
    def score(self) -> tuple[int, int] | None:
        """The likeliest reading of this frame alone."""
        first, second = (
            max(look.numbers, key=look.numbers.__getitem__, default=None) for look in self.scores
        )
        return None if first is None or second is None else (first, second)

    @property
    def tick(self) -> Tick | None:
        if not self.clock or self.clock.clock_s is None:
            return None
        return Tick(self.time_s, self.clock.clock_s, self.period.period if self.period else None)

    def swapped(self) -> Sighting:
        return replace(self, scores=self.scores[::-1])


class _Landmark:
    """A part of the bug that never changes, and so shows whether it is in view."""

    def __init__(self, image: Image, box: Box, text_height: float, mask: Image | None = None) -> None:
        self._box, self._text_height, self._mask = box, text_height, mask
        self._reach = max(1, round(text_height / 8))
        self._template = self._detail(image)[self._reach : -self._reach, self._reach : -self._reach]

    def _detail(self, image: Image) -> np.ndarray:
        return detail(self._box.grown(self._reach, self._reach).crop(image), self._text_height)

    def shift_in(self, image: Image) -> tuple[int, int] | None:
        """How far it has moved, or None if it is not there."""
        likeness = cv2.matchTemplate(
            self._detail(image), self._template, cv2.TM_CCORR_NORMED, mask=self._mask
        )
        _, best, _, (x, y) = cv2.minMaxLoc(np.nan_to_num(likeness, posinf=0))
        return (x - self._reach, y - self._reach) if best > _IN_VIEW else None


def _rule_between(first: Word, second: Word) -> list[Word]:
    """A thin rule may have gone unread, and would later be taken for a 1."""
    pair = first.box.joined(second.box)
    half = 0.28 * first.box.height
    is_row = pair.height < 1.5 * first.box.height
    middle = (first.box.right + second.box.left) / 2
    return [Word("|", pair._replace(left=middle - half, right=middle + half))] * is_row


def _score_field(score: Word, words: tuple[Word, ...], image: Image) -> Field:
    """As roomy as it can be without the edge of a crest or a panel being read as a digit."""
    fields = [
        Field.around(score, words, (left, right)) for left, right in product((_GROWTH, _MARGIN), repeat=2)
    ]
    clean = (field for field in fields if field.look(image, (0, 0)).numbers.get(score.number or 0, 0) > 0.6)
    return next(clean, fields[0])


class Bug:
    def __init__(self, layout: Layout, image: Image, steady: Image) -> None:
        """`image` shows the bug, and `steady` marks the edges that stay put from frame to frame."""
        self.layout = layout
        self.sightings: dict[float, Sighting] = {}
        words = (*layout.words, *_rule_between(*layout.scores))
        self._scores = [_score_field(score, words, image) for score in layout.scores]
        self._clock = layout.clock and Field.around(layout.clock, words, (_GROWTH, _MARGIN))
        self._period = layout.period and Field.around(layout.period, words, (_MARGIN, 2 * _MARGIN))
        self._teams = [Field.around(team, words, (_MARGIN, _MARGIN)) for team in layout.teams or ()]
        self._names = [Look(team, team.crop(image, (0, 0))) for team in self._teams]
        self._landmarks = [
            _Landmark(image, team.box.grown(0, -0.1 * team.box.height), team.box.height)
            for team in self._teams
        ] or [self._surroundings(image, steady)]

    def _surroundings(self, image: Image, steady: Image) -> _Landmark:
        """Where there are no names: the crests and panels round the scores."""
        height = self.layout.scores[0].box.height
        box = Box(*map(round, self.layout.box.grown(2.5 * height, 0.4 * height)))
        mask = np.asarray(cv2.dilate(steady, np.ones((3, 3), np.uint8)), np.uint8)
        for changing in filter(None, (*self._scores, self._clock, self._period)):
            left, top, right, bottom = (max(0, round(side)) for side in changing.box)
            mask[top:bottom, left:right] = 0
        return _Landmark(image, box, height, box.crop(mask))

    def watch(self, still: Still) -> bool:
        """Notes what the bug shows, if it is in view."""
        if still.time_s in self.sightings:
            return True
        image, shifts = still.image, []
        for landmark in self._landmarks:
            if (shift := landmark.shift_in(image)) is None:
                return False
            shifts.append(shift)
        for team, name, shift in zip(self._teams, self._names, shifts, strict=False):
            name.add(team.crop(image, shift))
        self.sightings[still.time_s] = Sighting(
            still.time_s,
            (self._scores[0].look(image, shifts[0]), self._scores[1].look(image, shifts[-1])),
            Look(self._clock, self._clock.crop(image, shifts[0])) if self._clock else None,
            self._period.look(image, shifts[0]) if self._period else None,
        )
        return True

    @cached_property
    def teams(self) -> tuple[str, str] | None:
        """Ask once the frames have been watched: the names are read from their mean."""
        names = [name for look in self._names if (name := look.name())]
        return (names[0], names[1]) if len(set(names)) == 2 else None
