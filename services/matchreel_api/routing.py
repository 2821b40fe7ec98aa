"""What every route is written with."""

from collections.abc import Sequence
from typing import Annotated, Any
from urllib.parse import urljoin

from flask import Response, g, request
from flask_openapi3 import APIBlueprint, Tag
from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from sqlalchemy import select
from sqlalchemy.orm import Session

from matchreel_store.database import transaction
from matchreel_store.tables.base import Owned
from matchreel_store.work_view import WorkView

Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,64}$")]

_QUERY_SCHEMAS: dict[type, dict[str, Any]] = {}


class Body(BaseModel):
    """A request's JSON. A misspelt field is an error, not a silent default."""

    model_config = ConfigDict(extra="forbid", protected_namespaces=())


class Query(BaseModel):
    """A request's query string."""

    model_config = ConfigDict(extra="forbid")

    @classmethod
    def model_json_schema(cls, *arguments: Any, **options: Any) -> dict[str, Any]:
        """flask-openapi3 asks for it anew with each request, which takes longer than most routes do."""
        if arguments or options:
            return super().model_json_schema(*arguments, **options)
        if cls not in _QUERY_SCHEMAS:
            _QUERY_SCHEMAS[cls] = super().model_json_schema()
        return _QUERY_SCHEMAS[cls]


class PageQuery(Query):
    limit: int = Field(default=50, ge=1, le=200)
    cursor: Id | None = Field(default=None, description="The `next_cursor` of the page before.")


class Page[View](BaseModel):
    """Subclass it for each kind of row, which gives its schema a name."""

    data: list[View] = Field(description="Newest first.")
    next_cursor: str | None = Field(description="Null on the last page.")


def api_blueprint(name: str) -> APIBlueprint:
    return APIBlueprint(
        name,
        __name__,
        url_prefix="/v1",
        abp_tags=[Tag(name=name)],
        abp_security=[{"key": []}],
        operation_id_callback=lambda *, name, **_: name,
    )


def tenant_id() -> str:
    return g.tenant_id


def db() -> Session:
    """The request's transaction. It commits before the answer is sent, if the route raises nothing."""
    if "session" not in g:
        g.session = g.open_resources.enter_context(transaction())
    return g.session


def own[Row: Owned](table: type[Row], row_id: str, *, lock: bool = False) -> Row:
    """The caller's row, or a 404."""
    return table.find(db(), tenant_id(), row_id, lock=lock)


def own_page[Row: Owned](
    table: type[Row], query: PageQuery, *conditions: Any
) -> tuple[Sequence[Row], str | None]:
    """One page of the caller's rows, and the cursor of the next."""
    wanted = select(table).where(table.tenant_id == tenant_id(), *conditions)
    if query.cursor:
        wanted = wanted.where(table.id < query.cursor)
    rows = db().scalars(wanted.order_by(table.id.desc()).limit(query.limit + 1)).all()
    return rows[: query.limit], rows[query.limit - 1].id if len(rows) > query.limit else None


def reply(view: BaseModel, status: int = 200, *, location: str | None = None) -> Response:
    headers = {"Location": location} if location else None
    return Response(view.model_dump_json(), status, headers, mimetype="application/json")


def polled(view: WorkView) -> Response:
    response = reply(view)
    if view.state in ("queued", "processing"):
        response.headers["Retry-After"] = "1"
    return response


def no_content() -> Response:
    response = Response(status=204)
    del response.headers["Content-Type"]
    return response


def absolute(link: str) -> str:
    """A link of the object store, as this caller can reach it."""
    return urljoin(request.host_url, link) if link.startswith("/") else link
