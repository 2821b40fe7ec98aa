"""Tells which team a name stands for: one that a user typed, or a score bug's short one."""

import re
from collections.abc import Iterable, Sequence

from anyascii import anyascii
from rapidfuzz.distance import LCSseq

from matchreel.match.names import letters

_CLUB = frozenset({"afc", "cf", "fc", "fk", "sc", "sk"})
_CODE_LETTERS, _MOST_CODE_LETTERS = 3, 4


def name_words(name: str) -> list[str]:
    """In small Latin letters."""
    return re.findall(r"[a-z0-9]+", anyascii(name).lower().replace("'", ""))


def team_words(name: str) -> list[str]:
    """Those that tell it from other teams. A code is one word in capitals."""
    words = name_words(re.sub(r"\b(\w)\.(?=\w\b)", r"\1", name))  # F.C. is one word.
    is_code = len(words) == 1 and len(words[0]) <= (_MOST_CODE_LETTERS if name.isupper() else _CODE_LETTERS)
    return [words[0].upper()] if is_code else [word for word in words if word not in _CLUB] or words


def teams_meant(typed: str, known: Iterable[str]) -> set[str]:
    """`Arsenal` is Arsenal FC and a score bug's `ARS`, and `Man City` is Manchester City.

    Niger is not Nigeria, and where Dundee and Dundee United are both known, each name means its own team.
    """
    asked, names = team_words(typed), {team: team_words(team) for team in known}
    if not asked:
        return set()
    codes = {team for team, own in names.items() if _is_code_of(own, asked)}
    same = {team for team, own in names.items() if "".join(own).lower() == "".join(asked).lower()}
    if any(not names[team][0].isupper() for team in same):
        return codes | same
    return (
        codes | same | {team for team, own in names.items() if _is_code_of(asked, own) or _is_in(asked, own)}
    )


def _is_in(asked: Sequence[str], own: Sequence[str]) -> bool:
    """Three letters may stand for a longer word."""
    return all(
        any(word.lower() == (it[:_CODE_LETTERS] if len(word) == _CODE_LETTERS else it).lower() for it in own)
        for word in asked
    )


def _is_code_of(code: Sequence[str], words: Sequence[str]) -> bool:
    """It is made of the words' beginnings, in order: `ARS`, `MUN`, `PSG`."""

    def spells(rest: str, words: Sequence[str]) -> bool:
        return not rest or any(
            word.startswith(rest[:count]) and spells(rest[count:], words[place + 1 :])
            for place, word in enumerate(words)
            for count in range(1, len(rest) + 1)
        )

    return len(code) == 1 and code[0].isupper() and spells(code[0].lower(), words)


def team_shown_as(short_name: str, teams: Iterable[str]) -> str | None:
    """Among a match's own few, looser spellings will do: `ARL` is Arsenal. None unless one team fits best."""
    shown, teams = letters(short_name), list(teams)
    if len(meant := teams_meant(short_name, teams)) == 1:
        return meant.pop()

    def fit(team: str) -> int:
        words = [letters(word) for word in team.split()]
        if not shown or not (whole := "".join(words)):
            return 0
        if (
            whole.startswith(shown)
            or shown.startswith(whole)
            or any(word.startswith(shown) for word in words)
        ):
            return 2
        starts_alike = any(word[:1] == shown[0] for word in words)
        return int(starts_alike and LCSseq.similarity(shown, whole) == len(shown))

    fits = {team: fit(team) for team in teams}
    best = [team for team, how_well in fits.items() if how_well and how_well == max(fits.values())]
    return best[0] if len(best) == 1 else None


def full_names(shown: tuple[str, str], teams: Iterable[str]) -> dict[str, str]:
    """For each side's short name that can be told. Of two teams, one side settles the other."""
    teams = list(dict.fromkeys(teams))
    found = {side: team for side in shown if (team := team_shown_as(side, teams))}
    if len(set(found.values())) < len(found):
        return {}
    if len(found) == 1 and len(teams) == 2:
        (other,) = set(teams) - set(found.values())
        return dict.fromkeys(shown, other) | found
    return found
