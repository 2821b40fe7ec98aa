"""Line-ups."""

import re
import unicodedata
from collections import Counter
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from matchreel.core.tables import Record, read_records
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid

MAX_PLAYERS = 500
MAX_PLAYERS_CHARACTERS = 1_000_000

Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$", max_length=100)]
TEAM_HEADINGS = ("team", "team name", "club", "squad", "country", "side", "teams")

_HEADINGS = {
    "name": ("name", "player name", "full name", "player", "athlete", "names", "players"),
    "first_name": ("first name", "firstname", "given name", "forename", "first"),
    "surname": ("last name", "lastname", "surname", "family name", "last"),
    "team": TEAM_HEADINGS,
    "number": ("number", "shirt number", "jersey number", "squad number", "shirt", "jersey", "no", "nr", "#"),
}
_ROLE = re.compile(r"\s*\((?:c|gk|captain|capt|sub)\.?\)", re.IGNORECASE)


class Player(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Name
    team: Name | None = None
    number: int | None = Field(default=None, ge=0, le=99_999)


def parse_players(text: str, name: str) -> tuple[Player, ...]:
    """From CSV or JSON with `team`, `name` and optionally `number`. `name` is the file's, for messages."""
    if len(text) > MAX_PLAYERS_CHARACTERS:
        raise LimitExceeded(f"{name} is over {MAX_PLAYERS_CHARACTERS // 10**6} MB, the limit for a line-up")
    players: dict[tuple[str, str | None], Player] = {}
    records = read_records(text, name, _HEADINGS, needed=("name", "surname"))
    spell_teams_alike(records)
    for place, fields in records:
        if not (full_name := _full_name(fields)):
            continue
        number = re.fullmatch(r"#?\s?(\d{1,5})(?:[.,]0*)?", fields.get("number", ""))
        try:
            player = Player(
                name=full_name, team=fields.get("team"), number=int(number[1]) if number else None
            )
        except ValidationError as error:
            raise InvalidInput(f"{name}, {place}: {describe_invalid(error)}") from error
        players.setdefault((player.name, player.team), player)
        if len(players) > MAX_PLAYERS:
            raise LimitExceeded(f"{name} has over {MAX_PLAYERS} players, the limit for a line-up")
    if not players:
        raise InvalidInput(f"{name} lists no player: each row or object needs a `name`")
    return tuple(players.values())


def spell_teams_alike(records: list[Record]) -> None:
    """`ARSENAL` and `Arsenal.` are one team, which takes its commonest spelling."""
    rows = [fields for _, fields in records if "team" in fields]
    keys = [re.sub(r"\W", "", unicodedata.normalize("NFKC", row["team"][:200]).casefold()) for row in rows]
    counts = Counter(zip(keys, (row["team"] for row in rows), strict=True))
    spellings = dict(sorted(counts, key=lambda pair: (counts[pair], -len(pair[1]), not pair[1].isupper())))
    for key, row in zip(keys, rows, strict=True):
        row["team"] = spellings[key]


def plain_name(typed: str) -> str:
    """`Sánchez, Alexis (c)` as `Alexis Sánchez`."""
    surname, _, rest = (part.strip() for part in _ROLE.sub("", typed[:200]).partition(","))
    return f"{surname} {rest}" if re.fullmatch(r"[JS]n?r\.?|I+|IV", rest) else f"{rest} {surname}".strip()


def _full_name(fields: dict[str, str]) -> str:
    name, surname = fields.get("name", ""), fields.get("surname", "")
    if surname not in name:
        name = f"{fields.get('first_name', name)} {surname}"
    return plain_name(name)
