"""One place in a bug, read again only when it looks different."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property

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


def detail(image: NDArray, text_height: float) -> NDArray[np.float32]:
    """The strokes of the text, without the shading behind them."""
    floats = image.astype(np.float32)
    return np.asarray(floats - cv2.GaussianBlur(floats, (0, 0), text_height / 6), np.float32)


class Look:
    """The mean of the crops in which a field looked the same, which is cleaner than any one of them."""

    def __init__(self, place: "Field", crop: Image) -> None:
        self._place, self._total, self._count = place, crop.astype(np.uint32), 1

    def add(self, crop: Image) -> None:
        self._total += crop
        self._count += 1

    @property
    def image(self) -> Image:
        return (self._total // self._count).astype(np.uint8)

    @cached_property
    def numbers(self) -> dict[int, float]:
        """The chance of each number. Crops that disagree, as by a rule or a logo, share it between them."""
        place, chances = self._place, Counter[int]()
        for box in (place.context, place.room):
            text, chance = place.read(self.image, box, _DIGIT_WEIGHT)
            if found := re.fullmatch(r"[^\w+(]*([0-9]{1,3})[^\w)]*", text.translate(AS_DIGITS)):
                chances[int(found[1])] += chance / 2  # type: ignore[assignment]
        return dict(chances)

    @cached_property
    def clock_s(self) -> int | None:
        text, chance = self._place.read(self.image, self._place.room, _DIGIT_WEIGHT)
        return clock_in(text) if chance > 0.3 else None

    @cached_property
    def period(self) -> int | None:
        return period_in(self._place.read(self.image, self._place.room, 3)[0])

    def name(self) -> str | None:
        """What most of a few crops say, unless they are unsure."""
        place, votes = self._place, Counter[str]()
        for stretch in (1, 1.25, 1.5):
            for box in (place.context, place.room):
                text, chance = place.read(self.image, box, 0.1, stretch)
                votes[re.sub(r"^\W+|\W+$", "", text)] += chance  # type: ignore[assignment]
        name, support = votes.most_common(1)[0]
        return name if len(name) > 1 and support > 1 else None


@dataclass
class Field:
    box: Box
    room: Box
    """As far as the text may grow."""
    _recent: list[tuple[NDArray[np.float32], Look]] = field(default_factory=list)

    @classmethod
    def around(cls, word: Word, words: tuple[Word, ...], growth: float) -> "Field":
        """`growth` is in heights of the line, on each side."""
        box = word.box
        left, _, right, _ = box.grown(growth * box.height)
        for other in words:
            if abs(other.box.y - box.y) < box.height / 2 and not box.left < other.box.x < box.right:
                # A separator is narrow, and a number beside it grows the other way.
                if other.box.x < box.x:
                    left = max(
                        left,
                        min(box.left, other.box.right)
                        if not other.is_separator
                        else other.box.x + 0.12 * box.height,
                    )
                else:
                    right = min(
                        right,
                        max(box.right, other.box.left)
                        if not other.is_separator
                        else other.box.x - 0.12 * box.height,
                    )
        return cls(box, box._replace(left=left, right=right))

    @property
    def context(self) -> Box:
        """The recogniser is surer of a lone digit when it sees the characters round it."""
        return self.room.grown(0.7 * self.room.height)

    def crop(self, image: Image, shift: tuple[int, int]) -> Image:
        return self.context.moved(*shift).crop(image)

    def look(self, image: Image, shift: tuple[int, int]) -> Look:
        crop = self.crop(image, shift)
        room = self._part(crop, self.room)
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

    def read(self, crop: Image, box: Box, digit_weight: float, stretch: float = 1) -> tuple[str, float]:
        """The text that lies in the field when `box` is read, and the chance of its least sure character."""
        line = spaced(
            read_line(self._part(crop, box), digit_weight=digit_weight, stretch=stretch), box.height
        )
        inside = [each for each in line if self.room.left <= box.left + each.x <= self.room.right]
        text = "".join(each.text for each in inside)
        return text, min((each.chance for each in inside if each.text.isalnum()), default=0)

    def _part(self, crop: Image, box: Box) -> Image:
        return box.moved(-round(self.context.left), -round(self.context.top)).crop(crop)
