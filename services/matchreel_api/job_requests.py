"""What callers send about jobs."""

import re
from datetime import datetime
from functools import reduce
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    StrictInt,
    WithJsonSchema,
    model_validator,
)
from pydantic_core import from_json, to_json
from sqlalchemy import ColumnElement, cast, or_
from sqlalchemy.dialects.postgresql import JSONB

from matchreel.match.feed import FeedEvent, parse_feed
from matchreel.match.players import Player, parse_players
from matchreel.media.source import MAX_FILES
from matchreel.options import Options
from matchreel.sports import Phrase
from matchreel_api.json_body import MAX_JSON_DEPTH
from matchreel_api.routing import Body, Id, PageQuery, Query
from matchreel_store.grants import SOURCE
from matchreel_store.render_requests import Outputs
from matchreel_store.tables.jobs import Job, JobState

BUILT_IN_MODEL, DEFAULT_MODEL = "built-in", "default"
_MAX_METADATA_BYTES = 16_000
_JSON_SCALAR = re.compile(r"true|false|null|-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?")


def _small(metadata: dict[str, Any]) -> dict[str, Any]:
    if len(to_json(metadata)) > _MAX_METADATA_BYTES:
        raise ValueError(f"it is over {_MAX_METADATA_BYTES // 1000} kB")
    return metadata


def _instant(text: str) -> datetime:
    """By itself, pydantic would take a bare year for a Unix time."""
    return datetime.fromisoformat(f"{text}T00:00Z" if re.fullmatch(r"\d{4}-\d\d-\d\d", text) else text)


Metadata = Annotated[dict[str, Any], AfterValidator(_small)]
Instant = Annotated[AwareDatetime, BeforeValidator(_instant), WithJsonSchema({"type": "string"})]
Priority = Annotated[StrictInt, Field(ge=-10, le=10)]
Address = Annotated[str, Field(pattern=SOURCE, max_length=8000)]
_OF_EACH_FILE = Field(min_length=1, max_length=MAX_FILES)
Rows = str | list[dict[str, Any]]
"""A CSV or JSON file's text, or its rows."""


class JobPath(BaseModel):
    job_id: Id


class MatchFacts(Body):
    players: Rows | None = Field(
        default=None, description="The line-up: `team`, `name`, and `number` if known."
    )
    feed: Rows | None = Field(default=None, description="Its events: `minute`, `event`, `player` and `team`.")

    def line_up(self) -> tuple[Player, ...]:
        return parse_players(_as_text(self.players), "the line-up") if self.players else ()

    def feed_events(self) -> tuple[FeedEvent, ...]:
        return parse_feed(_as_text(self.feed), "the feed") if self.feed else ()


class _SideInputs(MatchFacts):
    captions_id: Id | None = Field(default=None, description="An upload of captions, in place of Whisper.")
    captions_ids: Annotated[list[Id], _OF_EACH_FILE] | None = Field(
        default=None, description="Or one for each of the files."
    )

    @model_validator(mode="after")
    def _captions_once(self) -> Self:
        if self.captions_id and self.captions_ids:
            raise ValueError("give either captions_id or captions_ids")
        return self

    def captions(self) -> list[str]:
        return [self.captions_id] if self.captions_id else self.captions_ids or []


def _as_text(rows: Rows) -> str:
    return rows if isinstance(rows, str) else to_json(rows).decode()


class NewJob(_SideInputs):
    upload_id: Id | None = Field(default=None, description="Give this or `source`.")
    source: Address | None = Field(
        default=None,
        description="An s3:// object under a granted prefix, or the URL of a file or of finished HLS.",
    )
    upload_ids: Annotated[list[Id], _OF_EACH_FILE] | None = Field(
        default=None, description="Or one match's files, in order."
    )
    sources: Annotated[list[Address], _OF_EACH_FILE] | None = Field(
        default=None, description="Or their addresses, in order."
    )
    chat_id: Id | None = Field(default=None, description="An upload of the stream's chat.")
    model_id: Id | None = Field(
        default=None, description=f"A model of yours, or `{BUILT_IN_MODEL}`. If null, the tenant's default."
    )
    options: Options = Field(default_factory=Options)
    priority: Priority = Field(default=0, description="Higher goes first, among your own jobs.")
    metadata: Metadata = Field(default={}, description="Yours: up to 16 kB, returned as it is.")
    outputs: Outputs = Field(default=[])

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if sum(map(bool, (self.upload_id, self.source, self.upload_ids, self.sources))) != 1:
            raise ValueError("give either upload_id or source or, for several files, upload_ids or sources")
        return self


class Rerun(_SideInputs):
    """Whatever is left out stays as in the first job. Null takes away captions, chat, line-up or feed."""

    options: Options = Field(default_factory=Options)
    chat_id: Id | None = None
    model_id: Id | None = Field(
        default=None,
        description=f"A model of yours, `{BUILT_IN_MODEL}`, or `{DEFAULT_MODEL}` for the tenant's.",
    )
    priority: Priority | None = None
    metadata: Metadata | None = None
    outputs: Outputs | None = None


class JobFilters(Query):
    created_after: Instant | None = Field(default=None, description="A date alone is its start, in UTC.")
    created_before: Instant | None = None
    metadata: list[Annotated[str, Field(pattern=r"^[^=\x00]+=[^\x00]*$", max_length=1000)]] = Field(
        default=[],
        max_length=20,
        description="`KEY=VALUE`, or `OUTER.INNER=VALUE`. Repeat it for all of several.",
    )

    def conditions(self) -> list[ColumnElement[bool]]:
        return [
            *([Job.created_at > self.created_after] if self.created_after else []),
            *([Job.created_at < self.created_before] if self.created_before else []),
            *(_has_metadata(*pair.split("=", 1)) for pair in self.metadata),
        ]


def _has_metadata(key: str, value: str) -> ColumnElement[bool]:
    """A query has only text, so `7` also stands for the number, and for one of a list's items."""
    values: list[Any] = [value, *([from_json(value)] if _JSON_SCALAR.fullmatch(value) else [])]
    documents = [
        reduce(lambda inner, name: {name: inner}, reversed(path), held)
        for path in {(key,), tuple(key.split(".", MAX_JSON_DEPTH))}
        for each in values
        for held in (each, [each])
    ]
    return or_(*(cast(Job.user_metadata, JSONB).contains(document) for document in documents))


class JobQuery(PageQuery, JobFilters):
    state: JobState | None = None
    search: Phrase | None = Field(default=None, description="Words that the file's name has, in any order.")
    upload_id: Id | None = None
