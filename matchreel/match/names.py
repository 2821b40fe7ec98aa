"""Finds players' names in commentary by their sound, since Whisper spells them as it hears them."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from anyascii import anyascii
from numpy.typing import NDArray
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from matchreel.core.series import Floats
from matchreel.match.players import Player
from matchreel.transcripts.cues import Cue

_WORD = re.compile(r"[^\W\d_]+(?:['\u2019][^\W\d_]{3,})?")
_PARTICLE = re.compile(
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
_ROUGHLY = str.maketrans("eioudgbvS", "aaaatkpps")
# Likeness runs from 0 to 1: "Saka" is 0.88 like "Sako", and "Sancho" 0.82 like "Sanchez".
_ALIKE, _SAME = 0.76, 0.95
_MENDABLE = 0.87
_LEAST_SOUNDS = 4
_FIRST_NAME_WORTH = 0.6
_AT_ONCE = 2_000
_CONTEXT_WORDS = 6
# Whisper keeps 223 tokens of a prompt, and a name takes one for every two or three letters.
_HOTWORD_CHARACTERS = 500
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


class _Form(NamedTuple):
    """One way to call a player."""

    spelling: str
    player: int
    is_first_name: bool


class _Match(NamedTuple):
    likeness: float
    forms: list[_Form]


def hotwords(players: Sequence[Player]) -> str:
    """A prompt for Whisper: whole names if they fit, or else as many surnames as do."""
    prompt = ", ".join(dict.fromkeys(_cased(player.name) for player in players))
    if len(prompt) > _HOTWORD_CHARACTERS:
        prompt = ", ".join(dict.fromkeys(_cased(surname(player.name)) for player in players))
    return prompt if len(prompt) <= _HOTWORD_CHARACTERS else prompt[:_HOTWORD_CHARACTERS].rpartition(",")[0]


def surname(name: str) -> str:
    """With its particles: De Bruyne. Of `SANCHEZ Alexis`, the part in capitals."""
    parts = name.split()
    capitals = [part for part in parts if part.isupper() and len(part) > 2 and "." not in part]
    if capitals and not name.isupper():
        return " ".join(capitals)
    last = max((place for place, part in enumerate(parts) if _is_name(part)), default=0)
    first = last
    while first and _PARTICLE.fullmatch(parts[first - 1]):
        first -= 1
    return " ".join(parts[first : last + 1])


def find_player(name: str, players: Sequence[Player], team: str | None = None) -> Player | None:
    """The one player whom a feed's `A. Sanchez` or `Alexis` can mean."""
    typed = [letters(part) for part in _WORD.findall(name)]

    def fits(player: Player) -> bool:
        own = [letters(part) for part in _WORD.findall(player.name)]
        fewer, more = sorted((typed, own), key=lambda parts: (len(parts), len("".join(parts))))
        sounds = {_sound(part) for part in more} | {part[:1] for part in more}
        return any(fewer) and all(_sound(part) in sounds or part in sounds for part in fewer)

    found = [player for player in players if letters(player.name) == letters(name)]
    found = found or [player for player in players if fits(player)]
    if len(found) > 1 and team:
        found = [player for player in found if letters(player.team or "") == letters(team)]
    return found[0] if len(found) == 1 else None


def mend_names(cues: Sequence[Cue], players: Sequence[Player]) -> list[Cue]:
    """Spells the names as the line-up does. A word stays as it is wherever there is doubt."""
    return Commentary(cues, players).mended() if players else list(cues)


def letters(text: str) -> str:
    return re.sub(r"[^a-z]", "", anyascii(text).lower())


class Commentary:
    """The words that were said, and which of them name the players."""

    def __init__(self, cues: Sequence[Cue], players: Sequence[Player]) -> None:
        self.cues, self.players = cues, players
        self.words = sorted(_words(cues), key=lambda word: (cues[word.cue].start_s, word.cue))
        self.times_s: Floats = np.array([word.time_s for word in self.words])
        self._spellings = Counter(word.text for word in self.words)
        inner = [word.text for word in self.words if not word.opens_sentence]
        self._proper = {text for text in inner if text[0].isupper()}
        # Some captions are all in capitals, and some have none.
        self.is_cased = any(text[0].isupper() and not text.isupper() for text in self._spellings)
        self._teams = {letters(part) for player in players for part in _WORD.findall(player.team or "")}
        self._matches = _best_matches(self._candidates(), players)
        self.mentions = self._mentions()

    def mended(self) -> list[Cue]:
        texts = [cue.text for cue in self.cues]
        full_names = {first for _, first, last, _ in self.mentions if last > first}
        for index, word in reversed(list(enumerate(self.words))):
            if spelling := self._mend(index, in_full_name=index in full_names):
                text = texts[word.cue]
                texts[word.cue] = text[: word.place] + spelling + text[word.place + len(word.text) :]
        return [cue.model_copy(update={"text": text}) for cue, text in zip(self.cues, texts, strict=True)]

    def around(self, mention: Mention) -> str:
        """The words on both sides, in lower case, with `@` for the name, and `!` last if it is shouted."""
        before = self.words[max(mention.first - _CONTEXT_WORDS, 0) : mention.first]
        last, *after = self.words[mention.last : mention.last + 1 + _CONTEXT_WORDS]
        is_shouted = self.cues[last.cue].text.startswith("!", last.place + len(last.text))
        return " ".join(
            [*(it.text for it in before), "@", *(it.text for it in after), "!" * is_shouted]
        ).lower()

    def times_of(self, phrases: str) -> Floats:
        """When a pattern is said. It meets words in lower case, with one space between them."""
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

    def _is_ordinary(self, text: str) -> bool:
        if not self.is_cased or text not in self._proper:
            return text.lower() in _ORDINARY or (self.is_cased and text.lower() in self._spellings)
        return text.lower() in _ORDINARY or self._spellings[text.lower()] > self._spellings[text]

    def _candidates(self) -> list[str]:
        return [text for text in self._spellings if text[0].isupper() or not self.is_cased]

    def _worth(self, word: Word) -> float:
        if (match := self._matches.get(word.text)) is None:
            return 0
        is_exact = any(letters(form.spelling) == letters(word.text) for form in match.forms)
        if self._is_ordinary(word.text) or letters(word.text) in self._teams:
            return float(is_exact) * (1 if self.is_cased and not word.opens_sentence else 0.3)
        if not is_exact and not self.is_cased and match.likeness < _SAME:
            return 0
        return float(np.interp(match.likeness, (_ALIKE, _MENDABLE), (0.3, 1)))

    def _mentions(self) -> list[Mention]:
        """Words in a row that fit one player, such as a first name and a surname, are one mention."""
        groups: list[tuple[int, int, dict[int, float]]] = []
        for index, word in enumerate(self.words):
            if not (worth := self._worth(word)):
                continue
            fits = {
                form.player: worth * (_FIRST_NAME_WORTH if form.is_first_name else 1)
                for form in self._matches[word.text].forms
            }
            first, last, before = groups[-1] if groups else (0, 0, {})
            between = self.words[last + 1 : index]
            follows = not word.opens_sentence and word.text != self.words[last].text and len(between) < 3
            if follows and all(_PARTICLE.fullmatch(it.text) for it in between) and fits.keys() & before:
                both = {player: min(fits[player] + before[player], 1) for player in fits.keys() & before}
                groups[-1] = (first, index, both)
            else:
                groups.append((index, index, fits))
        return [
            Mention(player, first, last, worth**2 / sum(fits.values()))
            for first, last, fits in groups
            for player, worth in fits.items()
        ]

    def _mend(self, index: int, in_full_name: bool) -> str | None:
        word = self.words[index]
        match = self._matches.get(word.text)
        if not match or self._is_ordinary(word.text) or letters(word.text) in self._teams:
            return None
        spellings = {_cased(form.spelling) for form in match.forms if in_full_name or not form.is_first_name}
        if len(spellings) != 1:
            return None
        spelling = spellings.pop()
        if letters(spelling) == letters(word.text):
            is_plainer = word.text.isascii() and word.text.lower() != spelling.lower()
            return spelling if is_plainer else None
        is_proper = self.is_cased and word.text in self._proper and not self._is_beside_a_stranger(index)
        least_likeness, least_sounds = (_MENDABLE, _LEAST_SOUNDS) if is_proper else (_SAME, _LEAST_SOUNDS + 1)
        is_sure = match.likeness >= least_likeness and len(_sound(word.text)) >= least_sounds
        return spelling if is_sure else None

    def _is_beside_a_stranger(self, index: int) -> bool:
        """Then it may be a part of another's name: Aston Villa, or Antonio Conte."""
        return any(
            other.text[0].isupper()
            and not self._is_ordinary(other.text)
            and self._called(other).isdisjoint(self._called(self.words[index]))
            for first, second in itertools.pairwise(self.words[max(index - 1, 0) : index + 2])
            if first.cue == second.cue and second.place == first.place + len(first.text) + 1
            for other in (first, second)
        )

    def _called(self, word: Word) -> set[int]:
        return (
            {form.player for form in self._matches[word.text].forms} if word.text in self._matches else set()
        )


def _words(cues: Sequence[Cue]) -> Iterator[Word]:
    for index, cue in enumerate(cues):
        pace_s, end = (cue.end_s - cue.start_s) / max(len(cue.text), 1), 0
        for found in _WORD.finditer(cue.text):
            opens = not end or not set(cue.text[end : found.start()]).isdisjoint('.!?:"\u2026\u00a1\u00bf>')
            yield Word(found[0], cue.start_s + pace_s * sum(found.span()) / 2, index, found.start(), opens)
            end = found.end()


def _forms(players: Sequence[Player]) -> Iterator[_Form]:
    for index, player in enumerate(players):
        family = surname(player.name)
        parts = [part for part in _WORD.findall(player.name) if _is_name(part)]
        for spelling in dict.fromkeys([*parts, family]):
            yield _Form(spelling, index, spelling == parts[0] and spelling not in family if parts else False)


def _best_matches(texts: list[str], players: Sequence[Player]) -> dict[str, _Match]:
    """For each word that sounds like a name, the likest names."""
    forms = list(_forms(players))
    sounds = [_sound(form.spelling) for form in forms]
    rough = [sound.translate(_ROUGHLY) for sound in sounds]
    spelled = {letters(form.spelling) for form in forms}
    matches = {}
    for start in range(0, len(texts) if forms else 0, _AT_ONCE):
        some = texts[start : start + _AT_ONCE]
        heard = [_sound(text) for text in some]
        table = (_likeness(heard, sounds) + _likeness([it.translate(_ROUGHLY) for it in heard], rough)) / 2
        for text, sound, row in zip(some, heard, table, strict=True):
            if sound and row.max() >= (_ALIKE if len(sound) >= _LEAST_SOUNDS else 1):
                likest = [forms[place] for place in np.flatnonzero(row == row.max())]
                if letters(text) in spelled:
                    likest = [form for form in likest if letters(form.spelling) == letters(text)]
                matches[text] = _Match(float(row.max()), likest)
    return matches


def _likeness(heard: list[str], known: list[str]) -> Floats:
    return cdist(heard, known, scorer=Indel.normalized_similarity, dtype=np.float32)


@lru_cache(maxsize=20_000)
def _sound(text: str) -> str:
    sound = letters(text[:100])
    for spelling, replacement in _SOUNDS:
        sound = spelling.sub(replacement, sound)
    return sound


def _is_name(part: str) -> bool:
    return len(letters(part)) > 1 and not _PARTICLE.fullmatch(part)


def _cased(name: str) -> str:
    return " ".join(part.title() if part.isupper() or name.islower() else part for part in name.split())
