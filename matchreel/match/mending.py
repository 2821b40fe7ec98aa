"""Spells the commentary's names as the line-up does. A word stays as it is wherever there is doubt."""

import itertools
import unicodedata
from collections.abc import Sequence

from matchreel.match.mentions import Commentary, Word
from matchreel.match.names import LEAST_SOUNDS, MENDABLE, SAME, cased, letters, sound_of
from matchreel.match.players import Player
from matchreel.transcripts.cues import Cue


def mend_names(cues: Sequence[Cue], players: Sequence[Player]) -> list[Cue]:
    if not players:
        return list(cues)
    commentary, texts = Commentary(cues, players), [cue.text for cue in cues]
    full_names = {first for _, first, last, _ in commentary.mentions if last > first}
    for index, word in reversed(list(enumerate(commentary.words))):
        if spelling := _mended(commentary, index, in_full_name=index in full_names):
            text = texts[word.cue]
            texts[word.cue] = text[: word.place] + spelling + text[word.place + len(word.text) :]
    return [cue.model_copy(update={"text": text}) for cue, text in zip(cues, texts, strict=True)]


def _mended(commentary: Commentary, index: int, in_full_name: bool) -> str | None:
    text = commentary.words[index].text
    if not (match := commentary.matches.get(text)) or commentary.has_another_sense(text):
        return None
    spellings = {cased(form.spelling) for form in match.forms if in_full_name or not form.is_first_name}
    if len(spellings) != 1:
        return None
    spelling = spellings.pop()
    if _alphabet(spelling) != _alphabet(text):
        return None
    if letters(spelling) == letters(text):
        is_plainer = text.isascii() and text.lower() != spelling.lower()
        return spelling if is_plainer else None
    is_proper = (
        commentary.is_cased and text in commentary.proper and not _is_beside_a_stranger(commentary, index)
    )
    least_likeness, least_sounds = (MENDABLE, LEAST_SOUNDS) if is_proper else (SAME, LEAST_SOUNDS + 1)
    return spelling if match.likeness >= least_likeness and len(sound_of(text)) >= least_sounds else None


def _alphabet(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


def _is_beside_a_stranger(commentary: Commentary, index: int) -> bool:
    """Then it may be a part of another's name: Aston Villa, or Antonio Conte."""

    def called(word: Word) -> set[int]:
        return (
            {form.player for form in match.forms} if (match := commentary.matches.get(word.text)) else set()
        )

    return any(
        other.text[0].isupper()
        and not commentary.is_ordinary(other.text)
        and called(other).isdisjoint(called(commentary.words[index]))
        for first, second in itertools.pairwise(commentary.words[max(index - 1, 0) : index + 2])
        if first.cue == second.cue and second.place == first.place + len(first.text) + 1
        for other in (first, second)
    )
