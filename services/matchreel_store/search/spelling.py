"""Which of a tenant's words a typed one stands for."""

import re
from collections import Counter
from collections.abc import Collection
from string import ascii_lowercase

from rapidfuzz.distance import OSA
from sqlalchemy import ARRAY, ColumnElement, Text, any_, func, literal, select
from sqlalchemy.orm import Session

from matchreel.match.teams import name_words, teams_meant
from matchreel_store.search.words import TEAM_MARK, Field
from matchreel_store.tables.search import SearchWord

Spellings = dict[str, Counter[str]]
"""For each word, how many entries have it in each field."""

_STEM = 3
_LONG = 7
_MOST = 10


def exact(session: Session, tenant_id: str, words: Collection[str], field: Field) -> Spellings:
    return _look_up(session, tenant_id, [field], among(words))


def of_text(session: Session, tenant_id: str, word: str) -> Spellings:
    """A word that the tenant has also finds its plural and, if it is long, what a recogniser made of it."""
    fields, forms = [Field.NAMES, Field.HIGHLIGHT, Field.SPEECH], _forms(word)
    wanted = among(forms)
    if _is_spelled(word) and len(word) >= _LONG - 1:
        wanted |= _starting(word[:_STEM]) & func.length(SearchWord.word).between(len(word) - 1, len(word) + 1)
    found = _look_up(session, tenant_id, fields, wanted)
    kept = {
        other: counts
        for other, counts in found.items()
        if other in forms or (max(len(word), len(other)) >= _LONG and OSA.distance(word, other) == 1)
    }
    return kept or _nearest(session, tenant_id, word, fields, sure_letters=0)


def of_player(session: Session, tenant_id: str, word: str) -> Spellings:
    """Stricter, since Kane is not Mane, nor Fernandes Fernandez where both have played."""
    own = exact(session, tenant_id, [word], Field.PLAYER)
    return own or _nearest(session, tenant_id, word, [Field.PLAYER], sure_letters=1)


def of_team(session: Session, tenant_id: str, name: str) -> Spellings:
    """By the rule that reels use. A word that is in no team's name may be one slip away."""
    known = _look_up(session, tenant_id, [Field.TEAM], _starting(TEAM_MARK))

    def mended(word: str) -> str:
        others = sorted({other for team in known for other in name_words(team) if other[0] == word[0]})
        near = (other for other in others if len(word) > _STEM + 1 and OSA.distance(word, other) <= 1)
        return word if word in others else next(near, word)

    words = name_words(name)
    if (spelt := list(map(mended, words))) != words:
        name = " ".join(spelt)
    return {team: known[team] for team in teams_meant(name, known)}


def _forms(word: str) -> set[str]:
    if not _is_spelled(word):
        return {word}
    forms = {word, f"{word}s", f"{word}es"}
    if len(word) > _STEM:
        forms |= {f"{word.removesuffix('e')}ed", word.removesuffix("s")}
    if len(word) > _STEM + 1:  # Müller and Mueller, Ødegaard and Oedegaard.
        for vowel in re.finditer("([aou])(e?)(?=.)", word):
            forms.add(word[: vowel.end(1)] + ("" if vowel[2] else "e") + word[vowel.end() :])
    return forms


def _nearest(
    session: Session, tenant_id: str, word: str, fields: list[Field], sure_letters: int
) -> Spellings:
    """For a word that the tenant lacks: those fewest slips away, or else those that begin with it."""
    if not _is_spelled(word):
        return {}
    wanted = _starting(word[:_STEM]) | among(_slips(word, range(sure_letters, _STEM)))
    found = _look_up(session, tenant_id, fields, wanted)
    allowed = 0 if len(word) == _STEM else 1 if len(word) <= _LONG else 2
    distances = {other: OSA.distance(word, other) for other in found}
    least = min([allowed, *distances.values()])
    near = [other for other in found if distances[other] == least]
    near = near or [other for other in found if other.startswith(word)]
    return {other: found[other] for other in sorted(near, key=lambda it: (-found[it].total(), it))[:_MOST]}


def _slips(word: str, places: range) -> set[str]:
    """With one letter dropped, swapped with the next, replaced or added."""
    slips = set()
    for head, tail in ((word[:place], word[place:]) for place in places):
        slips |= {head + tail[1:], head + tail[1:2] + tail[0] + tail[2:]}
        slips |= {head + letter + rest for letter in ascii_lowercase for rest in (tail, tail[1:])}
    return slips


def _is_spelled(word: str) -> bool:
    return len(word) >= _STEM and word.isascii() and word.isalpha()


def among(words: Collection[str]) -> ColumnElement[bool]:
    return SearchWord.word == any_(literal(list(words), ARRAY(Text)))


def _starting(stem: str) -> ColumnElement[bool]:
    return (SearchWord.word >= stem) & (SearchWord.word < f"{stem}~")


def _look_up(session: Session, tenant_id: str, fields: list[Field], wanted: ColumnElement[bool]) -> Spellings:
    rows = select(SearchWord.word, SearchWord.field, SearchWord.entries)
    found: Spellings = {}
    for word, field, count in session.execute(
        rows.where(SearchWord.tenant_id == tenant_id, SearchWord.field.in_(fields), wanted)
    ):
        found.setdefault(word, Counter())[field] = count
    return found
