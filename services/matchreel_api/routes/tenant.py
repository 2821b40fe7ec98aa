"""What a caller has: its key's rights, its usage, and the sports that it can name."""

from datetime import date, timedelta
from typing import Annotated

from flask import Response, g
from pydantic import BaseModel, BeforeValidator, Field

from matchreel.errors import InvalidInput
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel.models.files import Models
from matchreel.models.open_commentary.manifest import Manifest
from matchreel.sports import Sport, read_sport, sport_files
from matchreel_api.access import needs
from matchreel_api.routing import Query, api_blueprint, db, reply, tenant_id
from matchreel_store import usage
from matchreel_store.logs import log
from matchreel_store.tables.tenants import Scope, Tenant

api = api_blueprint("tenant")

_MOST_DAYS = 366
_Day = Annotated[date, BeforeValidator(date.fromisoformat), Field(ge=date(2000, 1, 1))]


class UsageQuery(Query):
    first_day: _Day | None = Field(default=None, description="By default, 30 days are given.")
    last_day: _Day | None = Field(default=None, description="Today by default. Days are UTC's.")


class UsageList(BaseModel):
    data: list[usage.DayUsage] = Field(description="Every day, oldest first.")


class SportView(BaseModel):
    name: str = Field(description="For a job's `options.sport`.")
    events: list[str] = Field(
        description="Those that it names by itself. A feed or an editor can name others."
    )


class SportList(BaseModel):
    data: list[SportView]


class KeyView(BaseModel):
    tenant: str
    scopes: list[Scope] = Field(description="Its own, and those that they include.")


@api.get("/key", responses={200: KeyView})
@needs("read", "submit")
def get_key() -> Response:
    """Get what the calling key may do"""
    return reply(KeyView(tenant=db().get_one(Tenant, tenant_id()).name, scopes=g.rights))


@api.get("/usage", responses={200: UsageList})
@needs("admin")
def get_usage(query: UsageQuery) -> Response:
    """Get the tenant's usage, by day"""
    last = query.last_day or usage.today(db())
    first = query.first_day or last - timedelta(days=29)
    if not 0 <= (last - first).days < _MOST_DAYS:
        raise InvalidInput(f"ask for 1 to {_MOST_DAYS} days, unlike {first} to {last}")
    return reply(UsageList(data=usage.usage_by_day(db(), tenant_id(), first, last)))


@api.get("/sports", responses={200: SportList})
@needs("read", "submit")
def list_sports() -> Response:
    """List the sports, with their events"""
    sports = []
    for name, file in sorted(sport_files().items()):
        try:
            sports.append(SportView(name=name, events=_events(read_sport(file))))
        except InvalidInput as error:
            log.warning("a sport is left out of the list", reason=str(error))
    return reply(SportList(data=sports))


def _events(sport: Sport) -> list[str]:
    heard = HIGHLIGHT_CLASSES.values() if "commentary" in sport.signals else ()
    scored = (*sport.scoring.names.values(), *sport.scoring.names_if_clock_rises.values())
    learnt = Manifest.read(Models()).names(sport.name) if "open_commentary" in sport.signals else ()
    return sorted({*sport.events, *heard, *learnt, *scored})
