"""One place in a bug, read again only when it looks different."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from matchreel.media.stills import Image
from matchreel.signals.picture.scoreboard.ocr import Box, read_line
from matchreel.signals.picture.scoreboard.words import AS_DIGITS, Word, clock_in, period_in, spaced

_THUMBNAIL_HEIGHT = 16
_REMEMBERED = 48
# Two looks are the same if no pixel differs by this share of the text's contrast.
_SAME = 0.22
_DIGIT_WEIGHT = 30
_SURE = 0.9
_SHARPENED_HEIGHT = 6


class _Cut(NamedTuple):
    """A way to cut a field out, in heights of its line. Small text reads differently in each."""

    wider: float
    taller: float
    stretch: float


_CUTS = (
    _Cut(0, 0, 1),
    _Cut(0.7, 0, 1),
    _Cut(0, -0.1, 1.3),
    _Cut(0.7, -0.08, 1.3),
    _Cut(0, 0.08, 1.4),
    _Cut(0.4, 0.08, 1.2),
)
# A name is read only once, so it can be cut in many ways.
_NAME_CUTS = [
    _Cut(wider, *rest) for wider in (0, 0.3, 0.7) for rest in ((0, 1), (-0.15, 1), (0, 1.5), (0.15, 2))
]


def detail(image: NDArray, text_height: float) -> NDArray[np.float32]:
    """The strokes of the text, without the shading behind them."""
    floats = image.astype(np.float32)
    return np.asarray(floats - cv2.GaussianBlur(floats, (0, 0), text_height / 6), np.float32)


class Look:
    """The mean of the crops in which a field looked the same, which is cleaner than any one of them."""

    def __init__(self, place: Field, crop: Image) -> None:
        self._place, self._total, self._count = place, crop.astype(np.uint32), 1

    def add(self, crop: Image) -> None:
        self._total += crop
        self._count += 1

    @property
    def image(self) -> Image:
        return (self._total // self._count).astype(np.uint8)

    def _readings(self, cuts: Sequence[_Cut], digit_weight: float) -> Iterator[tuple[str, float]]:
        return (self._place.read(self.image, cut, digit_weight) for cut in cuts)

    @cached_property
    def numbers(self) -> dict[int, float]:
        """The chance of each number. Cuts that disagree, as over a rule or a crest, share it between them."""
        votes: defaultdict[int, float] = defaultdict(float)
        for count, (text, chance) in enumerate(self._readings(_CUTS, _DIGIT_WEIGHT), 1):
            found = re.fullmatch(r"[^\w+(]*([0-9]{1,3})[^\w)]*", text.translate(AS_DIGITS))
            if found and (self._place.is_padded or found[1] == str(int(found[1]))):
                votes[int(found[1])] += chance
            if count == 2 and not 0 < max(votes.values(), default=0) < 2 * _SURE:
                break
        return {number: support / count for number, support in votes.items()}

    @cached_property
    def clock_s(self) -> int | None:
        votes: defaultdict[int, float] = defaultdict(float)
        for text, chance in self._readings(_CUTS[::2], _DIGIT_WEIGHT):
            if (clock_s := clock_in(text)) is not None:
                votes[clock_s] += chance**3
            if max(votes.values(), default=0) > _SURE**3 or sum(map(str.isdigit, text)) < 2:
                break
        return max(votes, key=votes.__getitem__, default=None)

    @cached_property
    def period(self) -> int | None:
        return next(filter(None, (period_in(text) for text, _ in self._readings(_CUTS[:3], 3))), None)

    def name(self) -> str | None:
        """What most cuts say, unless they are unsure."""
        votes: defaultdict[str, float] = defaultdict(float)
        # A mean of many frames has little noise, so it bears sharpening, which parts letters from edges.
        sharp = self.image + 1.5 * detail(self.image, _SHARPENED_HEIGHT)
        image = (255 * (sharp - sharp.min()) / max(np.ptp(sharp), 1)).astype(np.uint8)
        for text, chance in (self._place.read(image, cut, 0.1) for cut in _NAME_CUTS):
            votes[re.sub(r"^\W+|\W+$", "", text)] += chance
        name = max(votes, key=votes.__getitem__)
        return name if len(name) > 1 and votes[name] > max(sum(votes.values()) / 2, 3) else None


@dataclass
class Field:
    box: Box
    room: Box
    """As far as the text may grow."""
    is_padded: bool
    """Whether numbers may start with a nought. If not, 01 is a nought beside the edge of its panel."""
    _recent: list[tuple[NDArray[np.float32], Look]] = field(default_factory=list)

    @classmethod
    def around(cls, word: Word, words: Sequence[Word], growth: tuple[float, float]) -> Field:
        """`growth` is to the left and the right, in heights of the line. It stops at the next word."""
        box = word.box
        left, right = box.left - growth[0] * box.height, box.right + growth[1] * box.height
        for other in words:
            if abs(other.box.y - box.y) < box.height / 2 and not box.left < other.box.x < box.right:
                taken = other.box.grown(-0.18 * box.height * other.is_separator)
                if other.box.x < box.x:
                    left = max(left, min(taken.right, box.left + 0.1 * box.height))
                else:
                    right = min(right, max(taken.left, box.right - 0.1 * box.height))
        return cls(box, box._replace(left=left, right=right), is_padded=len(word.text) > 1)

    @property
    def _cropped(self) -> Box:
        return Box(*map(round, self.room.grown(0.7 * self.room.height, 0.15 * self.room.height)))

    def crop(self, image: Image, shift: tuple[int, int]) -> Image:
        return self._cropped.moved(*shift).crop(image)

    def look(self, image: Image, shift: tuple[int, int]) -> Look:
        crop = self.crop(image, shift)
        room = self._room_in_crop.crop(crop)
        size = (math.ceil(_THUMBNAIL_HEIGHT * room.shape[1] / room.shape[0]), _THUMBNAIL_HEIGHT)
        thumbnail = detail(cv2.resize(room, size, interpolation=cv2.INTER_AREA), _THUMBNAIL_HEIGHT)[2:-2]
        thumbnail /= max(float(np.ptp(thumbnail)), 30)
        for place, (known, look) in enumerate(self._recent):
            if np.abs(known - thumbnail).max() < _SAME:
                look.add(crop)
                self._recent.insert(0, self._recent.pop(place))
                return look
        look = Look(self, crop)
        self._recent = [(thumbnail, look), *self._recent[:_REMEMBERED]]
        return look

    def read(self, crop: Image, cut: _Cut, digit_weight: float) -> tuple[str, float]:
        """The text that lies in the field, and the chance of its least sure character."""
        room = self._room_in_crop
        box = room.grown(cut.wider * room.height, cut.taller * room.height)
        line = spaced(read_line(crop, box, digit_weight=digit_weight, stretch=cut.stretch), room.height)
        inside = [each for each in line if room.left <= each.x <= room.right]
        text = "".join(each.text for each in inside)
        return text, min((each.chance for each in inside if each.text.isalnum()), default=0)

    @property
    def _room_in_crop(self) -> Box:
        return self.room.moved(-self._cropped.left, -self._cropped.top)
