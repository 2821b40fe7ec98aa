"""Text as the index holds it: in small Latin letters without accents, or else in pairs of characters."""

import re
import unicodedata
from collections.abc import Iterator
from enum import StrEnum
from itertools import pairwise

from anyascii import anyascii

from matchreel.match.teams import team_words

# Thai, Lao, Burmese, Khmer, kana, Chinese and Korean, in which spaces do not set each word apart.
_UNSPACED = re.compile(
    "([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3041-\u30fa\u30fc-\u30ff\u3400-\u9fff\uac00-\ud7af"
    "\U00020000-\U000323af]+)"
)
_WORD = re.compile(r"[a-z0-9]+(?:'[a-z0-9]+)*")
# Hebrew and Arabic are mostly written without these, which would become letters.
_VOWEL_MARKS = re.compile("[\u0591-\u05bd\u05c1\u05c2\u064b-\u0652\u0670]")
_LONGEST = 40
TEAM_MARK = "_"
"""No word starts so, and thus a tenant's teams lie together in its vocabulary."""


class Field(StrEnum):
    """Where a word stands. A term of the index is this letter, and then the word."""

    NAMES = "n"
    """A highlight's title, event, players and team."""
    HIGHLIGHT = "h"
    """Those, and its commentary."""
    SPEECH = "s"
    NEXT_LINE = "x"
    """The line after a passage, into which a phrase may run."""
    PLAYER = "p"
    TEAM = "t"
    """Its whole name, as `team_term` gives it."""
    EVENT = "e"
    SPORT = "g"


def owner_term(tenant_id: str, kind: str) -> str:
    return f"@{kind[0]}{tenant_id}"


def typed_words(text: str) -> list[str]:
    """Those that a text must have, to be found by this one."""
    words = []
    for run in _runs(text):
        words += [run.replace("'", "")[:_LONGEST]] if run.isascii() else _pairs(run) or [run]
    return list(dict.fromkeys(words))


def indexed_words(text: str) -> set[str]:
    """Also the parts of `l'arbitre` and `O'Neill`, and single characters."""
    words: set[str] = set()
    for run in _runs(text):
        if run.isascii():
            words.update(word[:_LONGEST] for word in (run.replace("'", ""), *run.split("'")))
        else:
            words.update(run, _pairs(run))
    return words


def as_one_word(name: str) -> str:
    """One spelling for `Red card` and `red_card`."""
    return "_".join(typed_words(name))[: 2 * _LONGEST]


def team_term(name: str) -> str:
    return "".join(TEAM_MARK + word for word in team_words(name))[: 4 * _LONGEST]


def _runs(text: str) -> Iterator[str]:
    if text.isascii():
        yield from _WORD.findall(text.lower().replace("`", "'"))
        return
    # The spacing accent, often typed for an apostrophe, would come apart into a space.
    text = unicodedata.normalize("NFKC", text.replace("\xb4", "'"))
    for place, part in enumerate(_UNSPACED.split(_VOWEL_MARKS.sub("", text))):
        yield from [part] if place % 2 else _WORD.findall(anyascii(part).lower().replace("`", "'"))


def _pairs(run: str) -> list[str]:
    return ["".join(pair) for pair in pairwise(run)]
