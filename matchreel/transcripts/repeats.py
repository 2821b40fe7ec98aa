"""From what captions show to what was said. They show a word again to highlight it, to add to its line, to
scroll it up, or because a stream's segment ended."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise

from matchreel.transcripts.captions import Caption

_TOUCHING_S, _NEAR_S = 0.05, 2.0
_LONGEST_SHOWING_S = 30.0
_TELLING_WORDS = 3
"""Fewer, such as "Goal!", may well be said twice running."""
_MOST_SHOWN_CHARACTERS = 500


def said_once(captions: Sequence[Caption]) -> list[Caption]:
    """In time order, each on one line."""
    by_content = {(it.start_s, it.end_s, _flat(it.text)): it for it in captions if it.text.strip()}
    return _unrolled(_joined(sorted(by_content.values(), key=lambda caption: caption.start_s)))


def _joined(captions: list[Caption]) -> list[Caption]:
    """One caption for words that stay on the screen through several."""
    joined = captions[:1]
    for before, caption in pairwise(captions):
        if not _stays(before, caption):
            joined.append(caption)
        elif caption.end_s - joined[-1].start_s <= _LONGEST_SHOWING_S:
            joined[-1] = joined[-1]._replace(end_s=max(joined[-1].end_s, caption.end_s))
    return joined


def _stays(before: Caption, caption: Caption) -> bool:
    if _flat(before.text) != _flat(caption.text):
        return False
    gap_s = caption.start_s - before.end_s
    if before.styled != caption.styled:
        return gap_s < _NEAR_S
    too_brief_to_read = caption.end_s - caption.start_s < _TOUCHING_S
    telling = len(caption.text.split()) >= _TELLING_WORDS
    return gap_s < (_TOUCHING_S if telling or too_brief_to_read else -_TOUCHING_S)


def _unrolled(captions: list[Caption]) -> list[Caption]:
    """Live captions grow and scroll. One that opens as the last one ended may also be chance, so it takes
    two in a row, or most of the file."""
    texts = [_flat(caption.text) for caption in captions]
    carried = [0, *(_carried_over(*pair) for pair in pairwise(captions))][: len(captions)]
    grows = [0 < count < len(text) for count, text in zip(carried, texts, strict=True)]
    all_roll = 2 * sum(grows) > carried.count(0) + sum(grows) - 1
    said: list[Caption] = []
    for _, group in groupby(range(len(captions)), lambda place: carried[place] > 0):
        run = list(group)
        rolls = all_roll or sum(grows[place] for place in run) > 1
        for place in run:
            new = texts[place][carried[place] if rolls else 0 :]
            if rolls and carried[place]:
                rest_of_word, _, new = new.partition(" ")
                said[-1] = said[-1]._replace(text=said[-1].text + rest_of_word)
            if new:
                said.append(captions[place]._replace(text=new))
    return said


def _carried_over(before: Caption, caption: Caption) -> int:
    """How many characters the caption opens with that the one before ended with."""
    if caption.start_s - before.end_s > _NEAR_S and "\n" not in caption.text:
        return 0
    shown, text = before.text[-_MOST_SHOWN_CHARACTERS:], _flat(caption.text)
    first_word = text.partition(" ")[0]
    for word in re.finditer(r"\S+", shown):
        if first_word.startswith(word[0]) and text.startswith(ending := _flat(shown[word.start() :])):
            opens_a_line = not shown[: word.start()].rpartition("\n")[2].strip()
            if opens_a_line or len(ending.split()) >= _TELLING_WORDS:
                return len(ending)
    return 0


def _flat(text: str) -> str:
    return " ".join(text.split())
