"""The words of a score bug, how they lie, and what each could mean: a number, a clock, a period or a name."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, permutations
from typing import Self

from matchreel.media.stills import Image
from matchreel.signals.picture.scoreboard.ocr import Box, Character, read_line

LEFT, RIGHT = -1, 1
AS_DIGITS = str.maketrans("OoDQUØ\u3007Il", "000000011")
_LETTER = r"[^\W\d_]"
_CLOCK = r"\d{1,3}[:.][0-5]\d(?!\d)|\d{1,2}\.\d(?![\dkK])"
_PERIOD = r"(?i:([1-9])(?:st|nd|rd|th|[QTHP]|°|º|ª|er|e)|(?:[QHP]|R(?:OU)?ND ?|SET ?)(\d\d?))"
_WORD = re.compile(
    rf"[(\[][^)\]]*[)\]]?|\+ ?[\d:]+|\d+[.,]\d+[kK]|\d+[%'\u2019]|{_CLOCK}|{_PERIOD}(?!{_LETTER})"
    rf"|{_LETTER}(?:\d\d?(?![\d:.])|{_LETTER}*)|\d+|[-:|]"
)
# Noughts and the rule between two scores are often read as letters: 0|0 as "olo".
_PAIR_AS_LETTERS = re.compile(rf"[OoD] ?- ?(?:\d|[OoD]\b)|\d ?- ?[OoD]|(?<!{_LETTER})[\dOo] ?[lI] ?[\dOo]\b")
_AS_PAIR = str.maketrans("OoDlI", "000||")
_RESULTS = {"HT", "FT", "FINAL"}
_NOT_NAMES = _RESULTS | {
    *("AGG", "LIVE", "VS", "HD", "OT", "ET", "QTR", "QUARTER", "HALF", "PERIOD", "PEN"),
    *("BONUS", "FOULS", "TO", "TIMEOUTS", "SHOTS", "SOG"),
}
# In heights of a line.
_HALF_CHARACTER, _SPACE = 0.3, 1.0


@dataclass(frozen=True)
class Word:
    text: str
    box: Box
    chance: float = 1
    characters: tuple[Character, ...] = ()

    @classmethod
    def of(cls, characters: Sequence[Character], line: Box) -> Self:
        half = _HALF_CHARACTER * line.height
        box = line._replace(left=characters[0].x - half, right=characters[-1].x + half)
        text = "".join(character.text for character in characters)
        return cls(text, box, min(character.chance for character in characters), tuple(characters))

    @property
    def number(self) -> int | None:
        digits = self.text.translate(AS_DIGITS) if len(self.text) == 1 else self.text
        return int(digits) if re.fullmatch(r"[0-9]{1,3}", digits) else None

    @property
    def is_clock(self) -> bool:
        return bool(re.fullmatch(_CLOCK, self.text))

    @property
    def is_name(self) -> bool:
        is_word = self.text.isalnum() and self.text[0].isalpha() and len(self.text) > 1
        return is_word and self.text.upper() not in _NOT_NAMES

    @property
    def is_result(self) -> bool:
        """Beside a score, it says that the score is not one in play."""
        return self.text.upper() in _RESULTS

    @property
    def is_separator(self) -> bool:
        return self.text in "-:|"


def likeness(first: Word, second: Word) -> float:
    return min(first.box.height, second.box.height) / max(first.box.height, second.box.height)


def level(first: Box, second: Box, tolerance: float = 0.25) -> bool:
    return abs(first.y - second.y) < tolerance * max(first.height, second.height)


def beside(word: Word, side: int, words: list[Word]) -> list[Word]:
    """The words on one side, the nearest first."""
    row = [each for each in words if level(word.box, each.box, 0.45) and side * (each.box.x - word.box.x) > 0]
    return sorted((each for each in row if not each.is_separator), key=lambda each: side * each.box.x)


def is_of_another_pair(number: Word, words: list[Word]) -> bool:
    """As each number of a team's record is, such as 21-9."""
    for side in (LEFT, RIGHT):
        for other in beside(number, side, words)[:1]:
            pair = number.box.joined(other.box)
            is_close = other.number is not None and other.box.gap(number.box) < 0.6 * pair.height
            if is_close and any(
                it.text == "-" and pair.left < it.box.x < pair.right for it in words if level(it.box, pair)
            ):
                return True
    return False


def period_in(text: str) -> int | None:
    found = re.fullmatch(_PERIOD, re.sub(r"^[Il](?=st|ST)", "1", text.strip()))
    return int(found[1] or found[2]) if found else None


def clock_in(text: str) -> int | None:
    """Whole seconds. A small colon is often lost, or read as another mark."""
    text = text.translate(AS_DIGITS).strip()
    if tenths := re.fullmatch(r":?([0-5]?[0-9])[.,][0-9]", text):
        return int(tenths[1])
    found = re.fullmatch(r"(1?[0-9]?[0-9])?\W{0,3}([0-5][0-9])", text)
    return 60 * int(found[1] or 0) + int(found[2]) if found and len(text) > 2 else None


def possible_clocks(words: Sequence[Word]) -> list[Word]:
    """With those whose colon was lost, which only their ticking can tell from other numbers."""
    digits = [word for word in words if word.text.isdecimal()]
    parted = [
        Word(first.text + second.text, first.box.joined(second.box))
        for first, second in permutations(digits, 2)
        if first.box[1::2] == second.box[1::2] and first.box.x < second.box.x and len(second.text) == 2
        if first.box.gap(second.box) < 0.8 * first.box.height
    ]
    return [
        word for word in (*words, *parted) if word.text[0].isdecimal() and clock_in(word.text) is not None
    ]


def _plain(character: str) -> str:
    is_dash = unicodedata.category(character[0]) == "Pd" or character in "\u2212\u4e00"
    return "-" if is_dash else unicodedata.normalize("NFKC", character)[0]


def spaced(characters: list[Character], height: float) -> list[Character]:
    """One plain character each, with a space in every wide gap."""
    result = characters[:1]
    for before, after in pairwise(characters):
        if after.x - before.x > _SPACE * height and " " not in (before.text, after.text):
            result.append(Character(" ", (before.x + after.x) / 2, 1))
        result.append(after)
    return [replace(each, text=_plain(each.text)) for each in result]


def read_words(image: Image, line: Box) -> list[Word]:
    padded = line.grown(0.15 * line.height)
    characters = spaced(read_line(image, padded, digit_weight=1.5), line.height)
    if len(characters) == 1 and not characters[0].text.isascii():
        # Alone, a square nought is as like a Chinese character as a digit.
        characters = spaced(read_line(image, padded, digit_weight=100), line.height)
    text = "".join(character.text for character in characters)
    text = _PAIR_AS_LETTERS.sub(lambda pair: pair[0].translate(_AS_PAIR), text)
    characters = [replace(character, text=mended) for character, mended in zip(characters, text, strict=True)]
    return [Word.of(characters[found.start() : found.end()], line) for found in _WORD.finditer(text)]
