"""Starts jobs from S3's events, as notifications or in EventBridge's form.

An event is taken only as a hint to look at the object, and one job is started for each content found
there. So events that come twice, late or out of order do no harm.
"""

import hashlib
from typing import Literal, NamedTuple, Self
from urllib.parse import unquote_plus

from pydantic import BaseModel, Field, model_validator
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.options import Options
from matchreel_store.errors import NotFound, SourceDenied
from matchreel_store.grants import covering_grants, pin_object, save_pinned
from matchreel_store.jobs import create_job
from matchreel_store.logs import log
from matchreel_store.models import default_model
from matchreel_store.render_requests import OUTPUTS
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.tenants import Grant
from matchreel_store.tables.uploads import Arrival, Upload


class NewObject(NamedTuple):
    bucket: str
    keys: tuple[str, ...]
    """What the event's key can stand for. The first that exists is meant."""


class EventBucket(BaseModel):
    name: str = Field(max_length=63, pattern=r"^[^\x00]*$")


class EventObject(BaseModel):
    key: str = Field(max_length=3072, description="Form-encoded, in a notification.")


class EventSubject(BaseModel):
    bucket: EventBucket
    object: EventObject


class EventRecord(BaseModel):
    eventName: str
    s3: EventSubject


class S3Event(BaseModel):
    """A notification has `Records`, S3's test of a queue has `Event`, and EventBridge sends the rest."""

    Records: list[EventRecord] | None = Field(default=None, max_length=100)
    Event: Literal["s3:TestEvent"] | None = None
    detail_type: str | None = Field(default=None, alias="detail-type")
    detail: EventSubject | None = None

    @model_validator(mode="after")
    def _is_from_s3(self) -> Self:
        is_from_eventbridge = self.detail and (self.detail_type or "").startswith("Object ")
        if self.Records is None and not (self.Event or is_from_eventbridge):
            raise ValueError("this is neither an S3 event notification nor an S3 event from EventBridge")
        return self

    def new_objects(self) -> list[NewObject]:
        if self.detail and self.detail_type == "Object Created":
            # AWS does not say whether EventBridge's keys are encoded.
            key = self.detail.object.key
            return [NewObject(self.detail.bucket.name, tuple(dict.fromkeys((key, unquote_plus(key)))))]
        return [
            NewObject(record.s3.bucket.name, (unquote_plus(record.s3.object.key),))
            for record in self.Records or ()
            if record.eventName.removeprefix("s3:").startswith("ObjectCreated:")
        ]


def start_jobs(session: Session, new: NewObject, only_tenant: str | None = None) -> list[Job]:
    """Raises where a job is owed and cannot be started, so that the event is not taken as dealt with."""
    denied = None
    for key in new.keys:
        grants = [
            grant
            for tenant_id, grant in covering_grants(session, new.bucket, key).items()
            if only_tenant in (None, tenant_id) and key.lower().endswith(tuple(grant.suffixes) or "")
        ]
        try:
            found = [
                (grant, pin_object(session, grant.tenant_id, f"s3://{new.bucket}/{key}")) for grant in grants
            ]
        except SourceDenied as error:
            denied = error  # Without the right to list the bucket, S3 says this of an absent key too.
        except LimitExceeded:
            raise
        except (NotFound, InvalidInput) as error:
            log.info("event skipped", reason=str(error))
        else:
            if found:
                return [job for grant, pinned in found if (job := _start(session, grant, pinned))]
    if denied:
        raise denied
    return []


def _start(session: Session, grant: Grant, pinned: Upload) -> Job | None:
    digest = hashlib.sha256(f"{pinned.origin} {pinned.origin_etag}".encode()).hexdigest()
    first_sight = insert(Arrival).values(tenant_id=grant.tenant_id, digest=digest).on_conflict_do_nothing()
    if session.scalar(first_sight.returning(Arrival.digest)) is None:
        return None
    options = Options.model_validate(grant.options)
    model = default_model(session, grant.tenant_id, options.resolved_sport().name)
    return create_job(
        session,
        [save_pinned(session, pinned)],
        options,
        model=model,
        outputs=OUTPUTS.validate_python(grant.outputs),
    )
