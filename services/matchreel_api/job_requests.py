"""What callers send about jobs."""

from datetime import datetime
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    AwareDatetime,
    BaseModel,
    BeforeValidator,
    Field,
    StrictInt,
    model_validator,
)
from pydantic_core import to_json

from matchreel.options import Options
from matchreel_api.routing import Body, Id, PageQuery
from matchreel_store.grants import ADDRESS
from matchreel_store.tables.jobs import JobState

BUILT_IN_MODEL = "built-in"
_MAX_METADATA_BYTES = 16_000


def _small(metadata: dict[str, Any]) -> dict[str, Any]:
    if len(to_json(metadata)) > _MAX_METADATA_BYTES:
        raise ValueError(f"it is over {_MAX_METADATA_BYTES // 1000} kB")
    return metadata


Metadata = Annotated[dict[str, Any], AfterValidator(_small)]
# By itself, pydantic would take a bare year for a Unix time.
Instant = Annotated[AwareDatetime, BeforeValidator(datetime.fromisoformat)]
Priority = Annotated[StrictInt, Field(ge=-10, le=10)]


class JobPath(BaseModel):
    job_id: Id


class NewJob(Body):
    upload_id: Id | None = Field(default=None, description="Give this or `source`.")
    source: str | None = Field(
        default=None, pattern=ADDRESS, max_length=1100, description="An s3:// object under a granted prefix."
    )
    captions_id: Id | None = Field(default=None, description="An upload of captions, in place of Whisper.")
    model_id: Id | None = Field(
        default=None, description=f"A model of yours, or `{BUILT_IN_MODEL}`. If null, the tenant's default."
    )
    options: Options = Field(default_factory=Options)
    priority: Priority = Field(default=0, description="Higher goes first, among your own jobs.")
    metadata: Metadata = Field(default={}, description="Yours: up to 16 kB, returned as it is.")

    @model_validator(mode="after")
    def _one_input(self) -> Self:
        if (self.upload_id is None) == (self.source is None):
            raise ValueError("give either upload_id or source")
        return self


class Rerun(Body):
    """Whatever is left out stays as in the first job."""

    options: Options = Field(default_factory=Options)
    model_id: Id | None = None
    priority: Priority | None = None
    metadata: Metadata | None = None


class JobQuery(PageQuery):
    state: JobState | None = None
    upload_id: Id | None = None
    created_after: Instant | None = None
    created_before: Instant | None = None
