from base64 import urlsafe_b64decode, urlsafe_b64encode
from datetime import datetime
from typing import Annotated, Any

from flask import Response
from pydantic import BaseModel, Field, StringConstraints, TypeAdapter
from sqlalchemy import select

from matchreel.errors import InvalidInput
from matchreel.sports import Phrase
from matchreel_api.access import needs
from matchreel_api.job_requests import JobFilters
from matchreel_api.routing import Id, api_blueprint, db, reply, tenant_id
from matchreel_store.search.entries import Moment
from matchreel_store.search.finding import Place, Wanted, find
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.search import EntryKind

api = api_blueprint("search")

_PLACE = TypeAdapter(tuple[int, Id, float, Id])


class SearchQuery(JobFilters):
    q: Phrase | None = Field(default=None, description="Words that must all be there, in any order.")
    kind: EntryKind | None = Field(default=None, description="Only highlights, or only speech.")
    player: Phrase | None = None
    team: Phrase | None = None
    event: list[Phrase] = Field(default=[], max_length=20, description="Repeat it for any of several.")
    sport: Phrase | None = None
    job_id: Id | None = None
    limit: int = Field(default=20, ge=1, le=200)
    cursor: Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,300}$")] | None = Field(
        default=None, description="The `next_cursor` of the page before."
    )


class SearchResult(Moment):
    kind: EntryKind
    job_id: str
    filename: str
    created_at: datetime = Field(description="The job's.")
    metadata: dict[str, Any]


class SearchPage(BaseModel):
    data: list[SearchResult] = Field(
        description="Highlights that are named so, then other highlights, then speech. Newest match first."
    )
    spellings: dict[str, list[str]] = Field(description="The words that each word of `q` was taken for.")
    next_cursor: str | None = Field(description="Null on the last page.")


@api.get("/search", responses={200: SearchPage})
@needs("read")
def search(query: SearchQuery) -> Response:
    """Find highlights and spoken words in all of the tenant's matches
    Only highlights have a player, a team or an event, and speech is found only by `q`."""
    wanted = Wanted(
        tenant_id(),
        text=query.q or "",
        kind=query.kind,
        player=query.player or "",
        team=query.team or "",
        events=query.event,
        sport=query.sport or "",
        jobs=[*query.conditions(), *([Job.id == query.job_id] if query.job_id else [])],
    )
    hits, spellings = find(
        db(), wanted, query.limit + 1, _read_cursor(query.cursor) if query.cursor else None
    )
    cursor = _cursor(hits[query.limit - 1].place) if len(hits) > query.limit else None
    about = select(Job.id.label("job_id"), Job.filename, Job.created_at, Job.user_metadata.label("metadata"))
    own = about.where(Job.tenant_id == tenant_id(), Job.id.in_({hit.place.job_id for hit in hits}))
    jobs = {row["job_id"]: row for row in db().execute(own).mappings()}
    results = [
        SearchResult(kind=hit.kind, **dict(hit.moment), **jobs[hit.place.job_id])
        for hit in hits[: query.limit]
        if hit.place.job_id in jobs  # Unless it was deleted this instant.
    ]
    return reply(SearchPage(data=results, spellings=spellings, next_cursor=cursor))


def _cursor(place: Place) -> str:
    return urlsafe_b64encode(_PLACE.dump_json(place)).decode().rstrip("=")


def _read_cursor(cursor: str) -> Place:
    try:
        return Place(*_PLACE.validate_json(urlsafe_b64decode(f"{cursor}==")))
    except ValueError as error:
        raise InvalidInput("the cursor is not a `next_cursor` of a search") from error
