"""Tells which of a line-up's teams a score bug's short name stands for."""

from collections.abc import Iterable

from rapidfuzz.distance import LCSseq

from matchreel.match.names import letters


def team_shown_as(short_name: str, teams: Iterable[str]) -> str | None:
    """`ARS`, `ARL` and `Arsenal FC` can all be Arsenal. None unless one team fits best."""
    shown = letters(short_name)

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
