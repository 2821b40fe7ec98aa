"""Commentary as a timed stream of tokens."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats
from matchreel.transcripts.cues import Cue

Ints = NDArray[np.integer[Any]]

UNKNOWN = 0
"""The id of a word outside the vocabulary, which is most often a name."""
PUNCTUATION = ("!", "?", ".", ",")
_RECENCY_EDGES_S = (3, 10, 30, 120, 1500)
_PACE_EDGES_S = (0.15, 0.25, 0.4, 0.7, 1.5)
MANNERS = (len(_PACE_EDGES_S) + 1) * (len(_RECENCY_EDGES_S) + 1)

_STEM_LETTERS = 5
_COUNT_WORDS = {
    "en": "zero|nil|nothing one two three four five six",
    "es": "cero uno dos tres cuatro cinco seis",
    "de": "null eins zwei drei vier funf sechs",
    "fr": "zero un deux trois quatre cinq six",
    "ru": "ноль один два три четыре пять шесть",
}
_SCORE_LINKS = {"en": " to ", "es": " a ", "de": " zu ", "fr": " (?:buts? )?a "}
_SCORELINE = re.compile(r"\d=\d")
_TOKEN = re.compile(r"\d=\d|[^\W_]+|[!?.,]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_DRAWN_OUT = re.compile(r"([a-z\u0430-\u044f!?.])\1{2,}")
_LONG_GOAL = re.compile(r"\bg+o+a*l+\b")


def tokenize(text: str, language: str = "en") -> list[str]:
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold()))
    plain = _DRAWN_OUT.sub(r"\1", _LONG_GOAL.sub("goal", plain))
    return _TOKEN.findall(_scoreline_joiner(language)(plain))


@cache
def _scoreline_joiner(language: str) -> Callable[[str], str]:
    """It makes one token of `2-1`, `1:2`, `2 to 1` and `two one`."""
    digits = {
        word: str(count)
        for count, words in enumerate(_COUNT_WORDS.get(language, "").split())
        for word in words.split("|")
    }
    count, link = "|".join([r"\d", *digits]), _SCORE_LINKS.get(language, " ")
    # Neither a formation, as in 4-4-2, nor the pass called a one-two.
    spoken = re.compile(
        rf"\b(?<!\d[-: ])(?!one.two)({count})(?: ?[-:\u2013] ?|{link}| )({count})\b(?![-: ]\d\b)"
    )
    return partial(
        spoken.sub,
        lambda found: "=".join(sorted((digits.get(it, it) for it in found.groups()), reverse=True)),
    )


def entry(token: str) -> str:
    """A token's entry in the vocabulary. Scorelines share one, so that only their being new tells."""
    if not _SCORELINE.fullmatch(token):
        return token
    return "0-0" if token == "0=0" else "1-0"


def entries(token: str, language: str) -> tuple[str, ...]:
    """Those that may stand for a token, the best first. English words are bare, and others are as `fr:but`.

    A stem stands for a word's rarer forms, its compounds and its misspellings.
    """
    word = entry(token)
    if not word.isalpha():
        return (word,)
    own = "" if language == "en" else f"{language}:"
    stem = [f"{own}{word[:_STEM_LETTERS]}-"] * (len(word) >= _STEM_LETTERS)
    return (own + word, *stem, word)


@dataclass(frozen=True)
class Words:
    """One item per token, in the order spoken."""

    ids: Ints
    time_s: Floats
    pace_s: Floats
    """The time that its cue gives each token: excitement is fast, and a slow cue's times are vague."""
    recency_s: Floats
    """How long ago the same token was last said: a scorer's name repeats, and a new scoreline is news."""

    @classmethod
    def from_cues(cls, cues: Sequence[Cue], vocabulary: Mapping[str, int], language: str = "en") -> Self:
        @cache
        def look_up(token: str) -> int:
            return next((vocabulary[it] for it in entries(token, language) if it in vocabulary), UNKNOWN)

        rows = []
        last_said_s: dict[str, float] = {}
        for cue in sorted(cues, key=lambda cue: cue.start_s):
            tokens = tokenize(cue.text, language)
            pace_s = (cue.end_s - cue.start_s) / max(len(tokens), 1)
            for place, token in enumerate(tokens):
                time_s = cue.start_s + (place + 0.5) * pace_s
                recency_s = time_s - last_said_s.get(token, -np.inf)
                rows.append((look_up(token), time_s, pace_s, recency_s))
                last_said_s[token] = time_s
        ids, times_s, paces_s, recencies_s = np.array(rows, dtype=float).reshape(-1, 4).T
        return cls(ids.astype(np.int64), times_s, paces_s, recencies_s)

    def take(self, which: NDArray[Any]) -> Words:
        return Words(self.ids[which], self.time_s[which], self.pace_s[which], self.recency_s[which])

    def excerpt(self, start_s: float, end_s: float) -> Words:
        """The stretch, with times counted from its start."""
        kept = self.take((start_s <= self.time_s) & (self.time_s < end_s))
        return Words(kept.ids, kept.time_s - start_s, kept.pace_s, kept.recency_s)

    def without_past(self) -> Words:
        """As if the recording began at time zero, with nothing said before it."""
        return replace(self, recency_s=np.where(self.recency_s > self.time_s, np.inf, self.recency_s))

    def manner(self) -> Ints:
        """Pace and recency together, as one small number per token."""
        pace, recency = np.digitize(self.pace_s, _PACE_EDGES_S), np.digitize(self.recency_s, _RECENCY_EDGES_S)
        return pace * (len(_RECENCY_EDGES_S) + 1) + recency
