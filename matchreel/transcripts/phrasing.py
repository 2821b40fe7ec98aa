"""Groups timed words into phrases short enough that their words can be taken as evenly spaced."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

SENTENCE_END = re.compile(r"[.!?\u2026\u3002\uff01\uff1f\u061f\u0964]\W*$")
_PAUSE_S, _LONGEST_S = 0.6, 7
# The most that a word takes to say. An alignment gives it the pause before it as well.
_A_WORD_S, _A_LETTER_S = 0.25, 0.08
_LEAST_WORD_S = 0.07


class Phrase(NamedTuple):
    start_s: float
    end_s: float
    text: str

    @property
    def is_too_fast(self) -> bool:
        """To have been said. An alignment finds no room for words that were made up."""
        return self.end_s - self.start_s < _LEAST_WORD_S * len(self.text.split())


def phrases_of(words: Iterable[Phrase]) -> Iterator[Phrase]:
    """Each word's text has the space before it, if any. A mark of punctuation is a word of its own."""
    run: list[Phrase] = []
    for start_s, end_s, text in words:
        if run and not any(map(str.isalnum, text)):
            run[-1] = run[-1]._replace(text=run[-1].text + text)
            continue
        word = Phrase(max(start_s, end_s - _A_WORD_S - _A_LETTER_S * len(text.encode())), end_s, text)
        # "1.5" and "4-4-2" come in pieces.
        if run and (text[0].isspace() or not text.isascii()) and _ends_before(run[-1], word):
            yield from _divided(run)
            run = []
        run.append(word)
    yield from _divided(run) if run else ()


def _ends_before(last: Phrase, word: Phrase) -> bool:
    return word.start_s - last.end_s >= _PAUSE_S or bool(SENTENCE_END.search(last.text))


def _divided(run: list[Phrase]) -> Iterator[Phrase]:
    """A long one is halved at its best gap, again and again."""
    start_s, end_s = run[0].start_s, run[-1].end_s
    places = [place for place in range(1, len(run)) if run[place].text[0].isspace()]
    if end_s - start_s <= _LONGEST_S or not places:
        yield Phrase(start_s, end_s, "".join(word.text for word in run).strip())
        return
    place = max(places, key=lambda it: run[it].start_s - run[it - 1].end_s - abs(it / len(run) - 0.5))
    yield from _divided(run[:place])
    yield from _divided(run[place:])
