"""Tells the names in what `--look-for` was given from the rest of it, and finds where they are said."""

import math
import re
from collections.abc import Callable
from itertools import groupby
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.match.mentions import Commentary, Mention, Word
from matchreel.match.names import ALIKE, MENDABLE, PARTICLE, SAME, WORD
from matchreel.match.players import Player

_FILLER_WORDS = """
    a about all an and any anything at by every everything for from in is mention mentioned mentions moment
    moments of on s the to with
"""
_FILLERS = frozenset(_FILLER_WORDS.split())
_ENDING = re.compile(r"(?<=...)(?:ions?|ing|ed|es|[esy])$")
_EVERYDAY_WORDS = 25_000

Rarity = Callable[[str], float]
"""A spelling's place in a large vocabulary that heeds case, the commonest first. Infinite if it is absent."""


class Wish(NamedTuple):
    names: tuple[str, ...]
    description: str
    """Its other words. Empty if it is only names."""


def parse_wish(text: str, commentary: Commentary, rarity: Rarity) -> Wish:
    """People type "messi" and "Yellow Card" too, so a capital is only one of the signs of a name."""
    words = WORD.findall(text)
    heeds_case = any(word.islower() and not PARTICLE.fullmatch(word) for word in words)

    def is_name(place: int, word: str) -> bool:
        title = word.title() if word.islower() or word.isupper() else word
        if word.lower() in _FILLERS or len(word) < 2:
            return False
        if place and heeds_case and word == title:
            return True
        if commentary.is_ordinary(title):
            return False
        own, lower = rarity(title), rarity(word.lower())
        if word == title:
            return title in commentary.proper or own <= lower
        return own < lower > _EVERYDAY_WORDS or (len(words) == 1 and title in commentary.proper)

    named = [is_name(place, word) for place, word in enumerate(words)]
    for place in (*range(len(words)), *reversed(range(len(words)))):
        word, before = words[place], any(named[max(place - 1, 0) : place])
        # Kevin de Bruyne, Declan Rice, Real Madrid and Son Heung-min.
        is_linking = (
            bool(PARTICLE.fullmatch(word)) and word not in _FILLERS and any(named[place + 1 : place + 3])
        )
        may_belong = word.istitle() and (word in commentary.proper or not commentary.is_ordinary(word))
        named[place] |= before and (is_linking or f"{words[place - 1]}-{word}" in text)
        named[place] |= (
            may_belong and word.lower() not in _FILLERS and any(named[max(place - 1, 0) : place + 2])
        )
    runs = [
        (is_named, [word for _, word in run])
        for is_named, run in groupby(zip(named, words, strict=True), lambda it: it[0])
    ]
    names = tuple(" ".join(run) for is_named, run in runs if is_named)
    others = [word for is_named, run in runs if not is_named for word in run]
    if not names:
        return Wish((), text)
    return Wish(names, " ".join(others) if any(it.lower() not in _FILLERS for it in others) else "")


def share_said(description: str, text: str) -> float:
    """Of its words, whatever their endings."""
    wanted = _stems(description)
    return len(wanted & _stems(text)) / max(len(wanted), 1)


def _stems(text: str) -> set[str]:
    return {_ENDING.sub("", word) for word in WORD.findall(text.lower()) if word not in _FILLERS}


def times_said(name: str, commentary: Commentary, rarity: Rarity) -> Floats:
    """With no line-up to claim the names that sound alike, each mention has more to prove than in a title."""
    said = Commentary(commentary.cues, [Player(name=name[:100])])

    def is_own(word: Word, least: float) -> bool:
        match = said.matches.get(word.text)
        # Whisper makes up a spelling for a name that it mishears. A known one, Kante for Kane, is another's.
        return bool(match and match.likeness >= (least if rarity(word.text) == math.inf else SAME))

    def is_strangers(word: Word, other: Word) -> bool:
        first, second = sorted((word, other), key=lambda it: it.place)
        is_beside = first.cue == second.cue and second.place == first.place + len(first.text) + 1
        return is_beside and other.text in said.proper and not said.is_ordinary(other.text)

    def is_surname(word: Word) -> bool:
        return not all(form.is_first_name for form in said.matches[word.text].forms)

    def holds(mention: Mention, is_introduced: bool) -> bool:
        word = said.words[mention.last]
        if mention.last > mention.first:
            return is_own(word, ALIKE)
        if not is_own(word, MENDABLE) or (said.is_ordinary(word.text) and mention.worth < 0.5):
            return False
        if is_surname(word):  # Bernardo Silva is not David Silva.
            before = said.words[max(mention.first - 1, 0) : mention.first] if " " in name else []
            return is_introduced or not any(is_strangers(word, other) for other in before)
        after = said.words[mention.last + 1 : mention.last + 2]
        return is_introduced and not any(is_strangers(word, other) for other in after)

    is_introduced = any(it.last > it.first and holds(it, True) for it in said.mentions)
    return np.array([said.times_s[it.last] for it in said.mentions if holds(it, is_introduced)])
