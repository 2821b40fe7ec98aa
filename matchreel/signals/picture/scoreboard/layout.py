"""Which of the words on the screen are the two scores, the teams, the clock and the period.

Every pair of numbers in a row or a column is weighed by how much it is set out like a score.
Distances are in heights of the score's line.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import permutations

from matchreel.signals.picture.scoreboard.ocr import Box
from matchreel.signals.picture.scoreboard.words import (
    LEFT,
    RIGHT,
    Word,
    beside,
    is_of_another_pair,
    level,
    likeness,
    period_in,
)

_WIDEST_PAIR, _FARTHEST_NAME, _FARTHEST_CLOCK = 18, 9, 9
_OWN_CLOCK = 2.0
_LEAST_MERIT, _LEAST_MERIT_WITH_NO_CLOCK = 2.0, 2.8


@dataclass(frozen=True)
class Layout:
    scores: tuple[Word, Word]
    teams: tuple[Word, Word] | None
    clock: Word | None
    period: Word | None
    words: tuple[Word, ...]
    """All that was read, which bounds the room that each field has to grow."""
    merit: float

    @property
    def box(self) -> Box:
        box = self.scores[0].box
        for word in (self.scores[1], *(self.teams or ())):
            box = box.joined(word.box)
        return box


def layouts(words: list[Word], frame_height: int) -> list[Layout]:
    """The ways to read these words as a score bug, the likeliest first."""
    found = []
    for first, second, others in _pairs(words):
        is_row = level(first.box, second.box)
        sides = [(LEFT, LEFT), (RIGHT, RIGHT)] + is_row * [(LEFT, RIGHT), (RIGHT, LEFT)]
        named = [_teams(first, second, side, others) for side in sides]
        teams, merit = max(filter(None, named), key=lambda each: each[1], default=(None, 0.0))
        layout = _completed((first, second), teams, others, merit)
        # The score is nearly always the largest number in a bug, and the bug the largest on the screen.
        size = 2 * math.log(min(_height(first, second) / frame_height / 0.04, 2))
        if layout and layout.merit >= (_LEAST_MERIT if layout.clock else _LEAST_MERIT_WITH_NO_CLOCK):
            found.append(replace(layout, merit=layout.merit + size + _OWN_CLOCK * bool(layout.clock)))
    # A score with no clock, on a screen where a likelier one has a clock, is another match's.
    timed = max((layout.merit for layout in found if layout.clock), default=-math.inf)
    return sorted((it for it in found if it.clock or it.merit > timed), key=lambda layout: -layout.merit)


def _pairs(words: list[Word]) -> Iterator[tuple[Word, Word, list[Word]]]:
    for first, second in permutations([word for word in words if word.number is not None], 2):
        height, across, down = _height(first, second), second.box.x - first.box.x, second.box.y - first.box.y
        in_row = level(first.box, second.box) and 0 < across < _WIDEST_PAIR * height
        in_column = abs(across) < 0.6 * height and 0.6 * height < down < 2.8 * height
        if (in_row or in_column) and likeness(first, second) > 0.65:
            middle = first.box.joined(second.box) if in_row and across < 3.5 * height else None
            yield first, second, [_as_rule(word, middle) for word in words if word not in (first, second)]
    for word in words:
        others = [other for other in words if other != word]
        if (parts := _run_together(word, others)) is not None:
            yield parts[0], parts[-1], [*others, *parts[1:-1]]


def _as_rule(word: Word, pair: Box | None) -> Word:
    """A 1 midway between two scores is the rule that parts them."""
    is_midway = pair and level(word.box, pair) and abs(word.box.x - pair.x) < 0.35 * pair.height
    return replace(word, text="|") if is_midway and word.number == 1 else word


def _run_together(word: Word, others: list[Word]) -> list[Word] | None:
    """A score read as one word between two names: 26:30, or 2|0 with its rule read as 1, or 2-0 as 20."""
    found = re.fullmatch(r"(\d+)(:)(\d+)|(\d)(1?)(\d)|(\d\d)(1?)(\d\d)", word.text)
    if not found or not all(_name_beside(word, side, others, within=2.5) for side in (LEFT, RIGHT)):
        return None
    if word.is_clock and not any(other.is_clock for other in others):
        return None
    spans = [found.span(group) for group in range(1, 10) if found[group]]
    first, *rule, second = (Word.of(word.characters[start:end], word.box) for start, end in spans)
    chance = word.chance * (1 if word.is_clock else 0.4)
    rule = [replace(each, text="|") for each in rule]
    return [replace(first, chance=chance), *rule, replace(second, chance=chance)]


def _height(first: Word, second: Word) -> float:
    return (first.box.height + second.box.height) / 2


def _name_beside(score: Word, side: int, words: list[Word], within: float = _FARTHEST_NAME) -> Word | None:
    for word in beside(score, side, words):
        if word.box.gap(score.box) > within * score.box.height or word.is_clock:
            break
        if word.box.height < 0.45 * score.box.height or word.box.height > 1.7 * score.box.height:
            continue
        if word.is_name:
            return word
        is_alike = word.number is not None and word.chance > 0.8 and likeness(word, score) > 0.85
        if is_alike and not is_of_another_pair(word, words):
            break  # Any name past this belongs to this number.
    return None


def _whole_name(name: Word, words: list[Word]) -> Word:
    """With the other words of MAN CITY or Real Madrid."""
    for side in (LEFT, RIGHT):
        for word in beside(name, side, words):
            if (
                not word.is_name
                or word.box[1::2] != name.box[1::2]
                or word.box.gap(name.box) > 0.45 * word.box.height
            ):
                break
            name = Word(" ".join([name.text, word.text][::side]), name.box.joined(word.box))
    return name


def _teams(
    first: Word, second: Word, sides: tuple[int, int], words: list[Word]
) -> tuple[tuple[Word, Word], float] | None:
    """The names on the given side of each score, and their merit."""
    home = _name_beside(first, sides[0], [*words, second])
    away = _name_beside(second, sides[1], [*words, first])
    if not home or not away or home == away or likeness(home, away) < 0.45:
        return None
    if level(first.box, second.box) and home.box.x > away.box.x:
        return None
    rest = [word for word in words if word not in (home, away)]
    home, away = _whole_name(home, rest), _whole_name(away, rest)
    if home.text == away.text:
        return None
    height = _height(first, second)
    gaps = home.box.gap(first.box) / height, away.box.gap(second.box) / height
    merit = 2.5 + likeness(home, away) - 0.08 * sum(gaps) - 0.15 * abs(gaps[0] - gaps[1])
    merit += 0.4 * (home.text.isupper() and away.text.isupper()) - 0.8 * (
        home.text.isupper() != away.text.isupper()
    )
    # A nought that touches a name may be its first or last letter.
    merit -= 0.7 * sum(
        score.number == 0 and not gap for score, gap in zip((first, second), gaps, strict=True)
    )
    merit -= sum(period_in(name.text) is not None for name in (home, away))
    return (home, away), merit


def _completed(
    scores: tuple[Word, Word], teams: tuple[Word, Word] | None, words: list[Word], merit: float
) -> Layout | None:
    """With the clock and the period that are nearest, and the merit of the whole."""
    first, second = scores
    height, pair = _height(first, second), first.box.joined(second.box)
    whole = pair.joined(teams[0].box).joined(teams[1].box) if teams else pair

    def distance(word: Word) -> float:
        """A word in the same row or column is nearer than one off to a corner."""
        off_row = max(0, abs(word.box.y - whole.y) - whole.height / 2)
        return (word.box.gap(whole) + 2 * off_row) / height

    near = [word for word in words if distance(word) < _FARTHEST_CLOCK and word.box.height > 0.4 * height]
    clocks = [word for word in near if word.is_clock]
    clock = min(clocks, key=lambda word: distance(word) + 4 * (":" not in word.text), default=None)
    periods = [word for word in near if period_in(word.text) and word not in (teams or ())]
    period = min(periods, key=lambda word: word.box.gap(clock.box if clock else whole), default=None)
    if not teams and not clock:
        return None
    between = [word for word in words if pair.left < word.box.x < pair.right and level(word.box, pair, 0.4)]
    if clock:
        merit += 2.5 - 0.1 * distance(clock)
    merit += 0.7 * (len(between) == 1 and between[0].is_separator)
    merit += 0.7 * (clock in between and abs(clock.box.x - pair.x) < height if clock else 0)
    rivals = [word for word in between if word.number is not None and likeness(word, first) > 0.8]
    merit -= sum(not is_of_another_pair(word, words) for word in rivals)
    merit -= 2 * (1 - likeness(first, second)) + 0.02 * pair.width / height
    merit -= sum(1 - word.chance + 0.3 * word.text.isalpha() for word in scores)
    merit -= 0.7 * sum(len(word.text) > 1 and word.text[0] == "0" for word in scores)
    merit -= 1.5 * sum(is_of_another_pair(word, words) for word in scores)
    if not level(first.box, second.box):
        merit -= 0.5 * pair.height / height - 1
        merit -= 3 * any(word.is_separator and word.box.gap(pair) < 0.3 * height for word in words)
    for label in (word for word in words if word.text.upper() == "AGG" and word.box.gap(pair) < 0.8 * height):
        has_its_own = any(word.number is not None for word in beside(label, RIGHT, words)[:1])
        merit -= 3 * (level(label.box, pair) or not (teams or has_its_own))
    merit -= 3 * any(word.is_result and distance(word) < 1 for word in words if not clock)
    return Layout(scores, teams, clock, period, (*words, *scores), merit)
