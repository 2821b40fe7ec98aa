"""A feed: the events of a match, as a ticker or a data provider lists them."""

import re
import unicodedata
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from matchreel.core.tables import Record, read_records
from matchreel.core.text import clock
from matchreel.core.times import parse_time
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid
from matchreel.match.events import ROUTINE, Detail, Kind, event_kind
from matchreel.match.players import TEAM_HEADINGS, Name, plain_name, spell_teams_alike

MAX_FEED_EVENTS = 5_000
MAX_FEED_CHARACTERS = 5_000_000

_HEADINGS = {
    "minute": ("minute", "min", "mins", "minutes", "match minute", "game minute", "elapsed"),
    "second": ("second", "sec"),
    "added": ("added", "added time", "extra", "stoppage", "stoppage time", "injury time", "extra minute"),
    "clock": ("clock", "match clock", "game clock", "match time", "game time"),
    "time": ("time", "time s", "file time", "video time", "timecode", "seconds", "timestamp"),
    "period": ("period", "half", "quarter"),
    "event": ("event", "event type", "type", "event name", "action", "incident", "kind", "label", "events"),
    "detail": ("detail", "subtype", "sub type", "qualifier", "outcome"),
    "player": ("player", "player name", "scorer", "name", "who", "athlete"),
    "team": TEAM_HEADINGS,
}
_MARK = r"(?:['\u2018\u2019\u2032\u00b4`]|\.0*|,0+|st|nd|rd|th)?(?:m|mins?|minutes?)?\.?"
_MINUTE = re.compile(rf"[=']?(?:min\.?|minute)?(\d{{1,3}}){_MARK}(?:\(?\+(\d{{1,2}})?{_MARK}\)?)?{_MARK}")
_PERIOD = r"(?:[qph]|quarter|period|half)\s?(\d)|(\d)(?:st|nd|rd|th|\.0*)?\s?(?:[qph]|quarter|period|half)?"
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "ot": 5, "overtime": 5}
PERIOD_ENDS_MIN = (45, 90, 105, 120)
# As in a match report: "Arteta (pen)".
_REMARK = re.compile(r"\s?\((p|pen|penalty|o\.?g|own goal)\.?\)$", re.IGNORECASE)


class FeedEvent(BaseModel):
    """It has a `minute`, a `clock_s` or a `time_s`. Of several, the last of these is the most exact."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    event: Name
    detail: Detail | None = None
    minute: int | None = Field(default=None, ge=0, le=999, description="29 runs from 28:00 to 29:00.")
    added: int = Field(default=0, ge=0, le=99, description="The 2 of 45+2.")
    clock_s: float | None = Field(default=None, ge=0, le=60_000, description="The match clock.")
    period: int | None = Field(default=None, ge=1, le=99, description="The half or quarter.")
    time_s: float | None = Field(default=None, ge=0, le=1_000_000, description="The time in the recording.")
    player: Name | None = None
    team: Name | None = None

    @model_validator(mode="after")
    def _has_a_time(self) -> Self:
        if self.minute is None and self.clock_s is None and self.time_s is None:
            raise ValueError("it has no `minute`, `clock` or `time`")
        return self

    @property
    def is_highlight(self) -> bool:
        return self.event not in ROUTINE

    @property
    def is_penalty_award(self) -> bool:
        return self.event == "penalty" and not self.detail

    @property
    def minute_text(self) -> str | None:
        """As people write it: 29, or 45+2."""
        if self.minute is None:
            return None
        return f"{self.minute}+{self.added}" if self.added else str(self.minute)

    def __str__(self) -> str:
        if self.minute is not None:
            when = f"{self.minute_text}'"
        else:
            when = clock(self.time_s or 0) if self.clock_s is None else clock(self.clock_s)
        return f"{when} {self.event.replace('_', ' ')}" + (f" ({self.player})" if self.player else "")


def parse_feed(text: str, name: str) -> tuple[FeedEvent, ...]:
    """From CSV or JSON, in the file's order. `name` is the file's, for messages."""
    if len(text) > MAX_FEED_CHARACTERS:
        raise LimitExceeded(f"{name} is over {MAX_FEED_CHARACTERS // 10**6} MB, the limit for a feed")
    records = read_records(text, name, _HEADINGS, needed=("event",))
    if len(records) > MAX_FEED_EVENTS:
        raise LimitExceeded(f"{name} has over {MAX_FEED_EVENTS:,} events, the limit for a feed")
    _mend_columns(records)
    spell_teams_alike(records)
    events = []
    for place, fields in records:
        try:
            if event := _event(fields):
                events.append(event)
        except ValidationError as error:
            raise InvalidInput(f"{name}, {place}: {describe_invalid(error)}") from error
        except ValueError as error:
            raise InvalidInput(f"{name}, {place}: {error}") from error
    if not events:
        raise InvalidInput(f"{name} lists no event: each needs an `event`, and a `minute`, `clock` or `time`")
    return tuple(events)


def _mend_columns(records: list[Record]) -> None:
    """What only a whole column shows."""
    for field, impossible_hours in (("minute", 3), ("clock", 3), ("time", 24)):
        rows = [fields for _, fields in records if field in fields]
        # A spreadsheet takes 28:02 for hours and minutes, and saves it as 28:02:00.
        padded = [re.fullmatch(r"(\d{1,3}):\d\d:00", row[field]) for row in rows]
        if all(padded) and any(int(it[1]) >= impossible_hours for it in padded if it):
            for row in rows:
                row[field] = row[field].removesuffix(":00")
    timed = [fields for _, fields in records if "time" in fields]
    if any(re.fullmatch(r"[\d.]+,\d\d?", row["time"]) for row in timed):
        # Beside a decimal comma, a point parts the thousands.
        for row in timed:
            row["time"] = re.sub(r"\.(?=\d{3}\b)", "", row["time"])
    if any(re.search(r"\d ?(?:\+|['\u2019\u2032]$)", row["time"]) for row in timed):
        for row in timed:
            row.setdefault("minute", row.pop("time"))


def _event(fields: dict[str, str]) -> FeedEvent | None:
    """None for a row that only divides the feed, such as `Half time`."""
    is_timed = any(re.search(r"\d", fields.get(field, "")) for field in ("minute", "clock", "time"))
    if "event" not in fields:
        if is_timed and fields.keys() & {"player", "team"}:
            raise ValueError("it has no `event`")
        return None
    player = fields.get("player", "")
    remark = _REMARK.search(player)
    kind = _kind(fields["event"], remark[1] if remark else fields.get("detail", ""))
    if not is_timed and kind.event in ROUTINE:
        return None
    return FeedEvent(
        event=kind.event,
        detail=kind.detail,
        player=plain_name(_REMARK.sub("", player)) or None,
        team=fields.get("team"),
        **_when(fields),
    )


def _kind(event: str, detail: str) -> Kind:
    plain, detailed = event_kind(event), event_kind(f"{event} {detail}")
    is_vague = plain.event in ("goal", "penalty", "card", "shot", "review", "yellow_card")
    return detailed if is_vague and not detailed.event.startswith(f"{plain.event}_") else plain


def _when(fields: dict[str, str]) -> dict[str, Any]:
    when: dict[str, Any] = {"period": _period(fields.get("period", ""))}
    for field in ("minute", "clock"):
        if field in fields:
            when |= _match_time(fields[field])
    if "minute" in when and (added := _MINUTE.fullmatch(fields.get("added", "").removeprefix("+"))):
        when["added"] = when["added"] or int(added[1])
    if "minute" in when and "second" in fields and not when["added"]:
        when["clock_s"] = 60 * when.pop("minute") + parse_time(fields["second"])
    if "time" in fields:
        try:
            when["time_s"] = parse_time(fields["time"])
        except ValueError:
            # Beside the match's time, it is the time of day.
            if when.keys().isdisjoint(("minute", "clock_s")):
                raise
    return when


def _match_time(typed: str) -> dict[str, Any]:
    """A minute such as 29' or 45+2, or a clock such as 28:02, 45:00+1:30 or Q3 4:32."""
    plain = unicodedata.normalize("NFKC", typed[:100].replace("\u00b4", "'")).lower()
    if minute := _MINUTE.fullmatch(re.sub(r"(?<!\d) | (?!\d)", "", plain)):
        return {"minute": int(minute[1]), "added": int(minute[2] or 0)}
    when: dict[str, Any] = {}
    parts = re.fullmatch(r"(\S+?)(?: - |,? )(\d+:[\d:.]+)|([\d:.]+) (\S+)", plain)
    if parts and (period := _period(parts[1] or parts[4])):
        when["period"], plain = period, parts[2] or parts[3]
    try:
        regular_s, *added_s = (parse_time(part, unit_s=60) for part in plain.split("+", 1))
    except ValueError:
        raise ValueError(f"{typed[:40]!r} is not a match time, such as 29, 45+2 or 28:02") from None
    if added_s and regular_s / 60 in PERIOD_ENDS_MIN:
        when["period"] = PERIOD_ENDS_MIN.index(int(regular_s / 60)) + 1
    return when | {"clock_s": regular_s + sum(added_s)}


def _period(typed: str) -> int | None:
    plain = typed.lower()
    if found := re.fullmatch(_PERIOD, plain):
        return int(found[1] or found[2]) or None
    return _ORDINALS.get(re.sub(r"[ _]?(?:half|quarter|period)$", "", plain))
