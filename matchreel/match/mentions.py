"""Finds where the commentary names the players and the events."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats
from matchreel.match.names import ALIKE, FAINTLY_ALIKE, MENDABLE, PARTICLE, SAME, WORD, best_matches, letters
from matchreel.match.players import Player
from matchreel.transcripts.cues import Cue

_FIRST_NAME_WORTH = 0.6
_CONTEXT_WORDS = 6
# A word of this many letters seldom sounds like a name by chance.
_LONG = 7
# These open sentences, where a capital says nothing, too rarely for a short transcript to show them up.
_ORDINARY_WORDS = """
    after again almost always another attack ball before better block brilliant card careful center centre
    chance clear clever close coming corner could cross danger dangerous early every excellent final finally
    first forward foul from going goal good great handball header here just keeper later little long look
    lovely lucky maybe messy minute minutes money more most nearly never nice nothing offside only over pass
    penalty perhaps play player really referee right save saved score scores second shoots short shot should
    silver since some sorry still strike tackle taken that there these they this those three through time
    today under very well what when where which while wide winner with would yellow young
"""
_ORDINARY = frozenset(_ORDINARY_WORDS.split())


class Word(NamedTuple):
    text: str
    time_s: float
    cue: int
    place: int
    """Where it starts in its cue's text."""
    opens_sentence: bool


class Mention(NamedTuple):
    """A player is named in the words from `first` to `last`."""

    player: int
    first: int
    last: int
    worth: float
    """0 to 1: less for a doubtful sound, a first name, or a name that players share."""


class Commentary:
    """The words that were said, and which of them name the players."""

    def __init__(self, cues: Sequence[Cue], players: Sequence[Player], language: str = "en") -> None:
        self.cues, self.players = cues, players
        self._phrases = _phrases().get(language, _phrases()["en"])
        self.words = sorted(_words(cues), key=lambda word: (cues[word.cue].start_s, word.cue))
        self.times_s: Floats = np.array([word.time_s for word in self.words])
        self._spellings = Counter(word.text for word in self.words)
        inner = [word.text for word in self.words if not word.opens_sentence]
        self.proper = {text for text in inner if text[0].isupper()}
        # Some captions are all in capitals, and some have none.
        self.is_cased = any(text[0].isupper() and not text.isupper() for text in self._spellings)
        self._teams = {letters(part) for player in players for part in WORD.findall(player.team or "")}
        self.matches = best_matches(self._candidates(), players)
        self.mentions = self._mentions()

    def roles(self, mention: Mention) -> set[str]:
        """What the words around a name say of the player, such as `scores` or `is_booked`."""
        before = self.words[max(mention.first - _CONTEXT_WORDS, 0) : mention.first]
        last, *after = self.words[mention.last : mention.last + 1 + _CONTEXT_WORDS]
        is_shouted = self.cues[last.cue].text.startswith("!", last.place + len(last.text))
        around = " ".join([*(it.text for it in before), "@", *(it.text for it in after)]).lower()
        roles = {role for role, ways in self._phrases["roles"].items() if re.search("|".join(ways), around)}
        return roles | {"is_shouted"} if is_shouted else roles

    def times_told(self, event: str) -> Floats:
        """When an event is spoken of: in one of its set phrases, or else by its own name."""
        phrases = self._phrases["events"].get(event) or re.escape(event.replace("_", " "))
        text, starts = self._running_text
        places = [found.start() for found in re.finditer(rf"\b(?:{phrases})", text)]
        return self.times_s[starts.searchsorted(places, "right") - 1]

    def times_named(self, name: str | None) -> tuple[Floats, Floats]:
        """When the player of that name is mentioned, and each mention's worth."""
        own = [mention for mention in self.mentions if self.players[mention.player].name == name]
        return self.times_s[[mention.last for mention in own]], np.array([mention.worth for mention in own])

    @cached_property
    def _running_text(self) -> tuple[str, NDArray[np.int_]]:
        lower = [word.text.lower() for word in self.words]
        return " ".join(lower), np.cumsum([0, *(len(text) + 1 for text in lower)])

    def is_ordinary(self, text: str) -> bool:
        if not self.is_cased or text not in self.proper:
            return text.lower() in _ORDINARY or (self.is_cased and text.lower() in self._spellings)
        return text.lower() in _ORDINARY or self._spellings[text.lower()] > self._spellings[text]

    def has_another_sense(self, text: str) -> bool:
        return self.is_ordinary(text) or letters(text) in self._teams

    def _candidates(self) -> list[str]:
        return [
            text for text in self._spellings if text[0].isupper() or not self.is_cased or len(text) >= _LONG
        ]

    def _worth(self, word: Word) -> float:
        if (match := self.matches.get(word.text)) is None:
            return 0
        if self.is_cased and word.text.islower():
            # Whisper drops its capitals for minutes on end.
            is_name = self.cues[word.cue].text.islower() and word.text not in _ORDINARY
            return 0.7 * (is_name and match.likeness >= MENDABLE)
        is_exact = any(letters(form.spelling) == letters(word.text) for form in match.forms)
        if self.has_another_sense(word.text):
            return float(is_exact) * (1 if self.is_cased and not word.opens_sentence else 0.3)
        if not is_exact and not self.is_cased and match.likeness < SAME:
            return 0
        return float(np.interp(match.likeness, (FAINTLY_ALIKE, ALIKE, MENDABLE), (0.1, 0.4, 1)))

    def _mentions(self) -> list[Mention]:
        """Words in a row that fit one player, such as a first name and a surname, are one mention."""
        groups: list[tuple[int, int, dict[int, float]]] = []
        for index, word in enumerate(self.words):
            if not (worth := self._worth(word)):
                continue
            fits = {
                form.player: worth * (_FIRST_NAME_WORTH if form.is_first_name else 1)
                for form in self.matches[word.text].forms
            }
            first, last, before = groups[-1] if groups else (0, 0, {})
            between = self.words[last + 1 : index]
            follows = not word.opens_sentence and word.text != self.words[last].text and len(between) < 3
            if follows and all(PARTICLE.fullmatch(it.text) for it in between) and fits.keys() & before:
                both = {player: min(fits[player] + before[player], 1) for player in fits.keys() & before}
                groups[-1] = (first, index, both)
            else:
                groups.append((index, index, fits))
        return [
            Mention(player, first, last, worth**2 / sum(fits.values()))
            for first, last, fits in groups
            for player, worth in fits.items()
        ]


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))


def _words(cues: Sequence[Cue]) -> Iterator[Word]:
    for index, cue in enumerate(cues):
        pace_s, end = (cue.end_s - cue.start_s) / max(len(cue.text), 1), 0
        for found in WORD.finditer(cue.text):
            opens = not end or not set(cue.text[end : found.start()]).isdisjoint('.!?:"\u2026\u00a1\u00bf>')
            yield Word(found[0], cue.start_s + pace_s * sum(found.span()) / 2, index, found.start(), opens)
            end = found.end()
