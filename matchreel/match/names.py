"""Players' names: their parts, and which words sound like them, since Whisper spells as it hears."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from matchreel.core.series import Floats
from matchreel.match.players import Player

WORD = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]{3,})?")
PARTICLE = re.compile(
    r"al|bin|d[aeiou]s?|de[lnr]|della|el|jn?r\.?|junior|l[ae]|te[nr]|the|van(?:den)?|von", re.I
)
# In order. `S` stands for every hushing sound, which each language spells in its own way.
_SOUNDS = tuple(
    (re.compile(spelling), sound)
    for spelling, sound in (
        (r"szcz|shch|t?sch|t?ch|[sz]h|[sc]z|dzh?|dj|^j", "S"),
        (r"ph", "f"),
        (r"c(?=[eiy])|t?z|ts", "s"),
        (r"qu(?=[ei])|[cq]", "k"),
        (r"gu(?=[ei])", "g"),
        (r"x", "ks"),
        (r"w", "v"),
        (r"(?:ey|ie)$|ee|[yj]", "i"),
        (r"ou", "u"),
        (r"h", ""),
        (r"(.)\1+", r"\1"),
    )
)
_CASE_ENDING = re.compile(r"(?<=\w{4})[\u043e\u0435]\u043c$")
_ROUGHLY = str.maketrans("eioudgbvS", "aaaatkpps")
# Likeness runs from 0 to 1: "Saka" is 0.88 like "Sako", and "Sancho" 0.82 like "Sanchez".
FAINTLY_ALIKE, ALIKE, SAME = 0.66, 0.76, 0.95
MENDABLE = 0.87
LEAST_SOUNDS = 4
_AT_ONCE = 2_000
# Whisper keeps 223 tokens of a prompt, and a name takes one for every two or three letters.
_HOTWORD_CHARACTERS = 500


class _Form(NamedTuple):
    """One way to call a player."""

    spelling: str
    player: int
    is_first_name: bool


class NameMatch(NamedTuple):
    likeness: float
    forms: list[_Form]


def hotwords(players: Sequence[Player]) -> str:
    """A prompt for Whisper: whole names if they fit, or else as many surnames as do."""
    prompt = ", ".join(dict.fromkeys(cased(player.name) for player in players))
    if len(prompt) > _HOTWORD_CHARACTERS:
        prompt = ", ".join(dict.fromkeys(cased(surname(player.name)) for player in players))
    return prompt if len(prompt) <= _HOTWORD_CHARACTERS else prompt[:_HOTWORD_CHARACTERS].rpartition(",")[0]


def surname(name: str) -> str:
    """With its particles: De Bruyne. Of `SANCHEZ Alexis`, the part in capitals."""
    parts = name.split()
    capitals = [part for part in parts if part.isupper() and len(part) > 2 and "." not in part]
    if capitals and not name.isupper():
        return " ".join(capitals)
    last = max((place for place, part in enumerate(parts) if _is_name(part)), default=0)
    first = last
    while first and PARTICLE.fullmatch(parts[first - 1]):
        first -= 1
    return " ".join(parts[first : last + 1])


def find_player(name: str, players: Sequence[Player], team: str | None = None) -> Player | None:
    """The one player whom a feed's `A. Sanchez` or `Alexis` can mean."""
    typed = [letters(part) for part in WORD.findall(name)]

    def fits(player: Player) -> bool:
        own = [letters(part) for part in WORD.findall(player.name)]
        fewer, more = sorted((typed, own), key=lambda parts: (len(parts), len("".join(parts))))
        sounds = {sound_of(part) for part in more} | {part[:1] for part in more}
        return any(fewer) and all(sound_of(part) in sounds or part in sounds for part in fewer)

    found = [player for player in players if letters(player.name) == letters(name)]
    found = found or [player for player in players if fits(player)]
    if len(found) > 1 and team:
        found = [player for player in found if letters(player.team or "") == letters(team)]
    return found[0] if len(found) == 1 else None


def letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", anyascii(text).lower())


def _forms(players: Sequence[Player]) -> Iterator[_Form]:
    for index, player in enumerate(players):
        family = surname(player.name)
        parts = [part for part in WORD.findall(player.name) if _is_name(part)]
        for spelling in dict.fromkeys([*parts, family]):
            yield _Form(spelling, index, spelling == parts[0] and spelling not in family if parts else False)


def best_matches(texts: list[str], players: Sequence[Player]) -> dict[str, NameMatch]:
    """For each word that sounds like a name, the likest names."""
    forms = list(_forms(players))
    sounds = [sound_of(form.spelling) for form in forms]
    rough = [sound.translate(_ROUGHLY) for sound in sounds]
    spelled = {letters(form.spelling) for form in forms}
    matches = {}
    for start in range(0, len(texts) if forms else 0, _AT_ONCE):
        some = texts[start : start + _AT_ONCE]
        heard = [sound_of(text) for text in some]
        table = (_likeness(heard, sounds) + _likeness([it.translate(_ROUGHLY) for it in heard], rough)) / 2
        for text, sound, row in zip(some, heard, table, strict=True):
            if sound and row.max() >= (FAINTLY_ALIKE if len(sound) >= LEAST_SOUNDS else 1):
                likest = [forms[place] for place in np.flatnonzero(row == row.max())]
                if letters(text) in spelled:
                    likest = [form for form in likest if letters(form.spelling) == letters(text)]
                matches[text] = NameMatch(float(row.max()), likest)
    return matches


def _likeness(heard: list[str], known: list[str]) -> Floats:
    return cdist(heard, known, scorer=Indel.normalized_similarity, dtype=np.float32)


@lru_cache(maxsize=20_000)
def sound_of(text: str) -> str:
    # Russian writes a Spanish j and any h with one letter, and declines names.
    sound = letters(_CASE_ENDING.sub("", text[:100].lower()).replace("\u0445", "h"))
    for spelling, replacement in _SOUNDS:
        sound = spelling.sub(replacement, sound)
    return sound


def _is_name(part: str) -> bool:
    return len(letters(part)) > 1 and not PARTICLE.fullmatch(part)


def cased(name: str) -> str:
    return " ".join(part.title() if part.isupper() or name.islower() else part for part in name.split())
