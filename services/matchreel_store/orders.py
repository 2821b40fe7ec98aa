"""What callers ask of a job's result, in a request of its own or among the job's outputs."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    FiniteFloat,
    StrictBool,
    StrictInt,
    TypeAdapter,
)
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel.exports import FormatName, check_export
from matchreel.exports.recording import parse_rate
from matchreel.render.filters import cuts_to_clip
from matchreel.render.options import MOST_MATCHES, MOST_WEIGHTS, ClipOptions, ReelOptions
from matchreel.render.selection import check_reel
from matchreel.render.verdicts import Verdict, cuts_to_show, picked
from matchreel.results import Result
from matchreel.sports import Phrase
from matchreel_store import feedback
from matchreel_store.brands import require_brands
from matchreel_store.renders import Order, OrderedMatch, RenderOutput, reel_name
from matchreel_store.results import read_result
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render

_MOST_OUTPUTS = 20
_Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]


class _Steered(BaseModel):
    model_config = ConfigDict(extra="forbid")

    use_feedback: StrictBool = Field(
        default=True, description="Follow editors' verdicts, trims and additions."
    )


class _Branded(_Steered):
    brand_id: _Id | None = Field(default=None, description="One of your brands.")


class NewReel(ReelOptions, _Branded):
    pass


class NewClips(ClipOptions, _Branded):
    pass


class PickedMoment(BaseModel):
    """It goes in whole."""

    model_config = ConfigDict(extra="forbid")

    start_s: Annotated[FiniteFloat, Field(ge=0)]
    end_s: FiniteFloat
    title: Phrase | None = None


class RoundupMatch(BaseModel):
    """All of a job's highlights, unless some are picked."""

    model_config = ConfigDict(extra="forbid")

    job_id: _Id
    highlight_ids: list[_Id] = Field(default=[], max_length=1000, description="Only these highlights.")
    moments: list[PickedMoment] = Field(default=[], max_length=200, description="And these other stretches.")


class NewRoundup(NewReel):
    matches: list[RoundupMatch] = Field(min_length=1, max_length=MOST_MATCHES, description="In order.")


class ExportOptions(_Steered):
    format: FormatName
    rate: str | float | None = Field(
        default=None, description="For an edit list; the recording's by default."
    )
    drop_frame: StrictBool | None = None

    def exact_rate(self) -> str | None:
        return None if self.rate is None else str(parse_rate(str(self.rate)))


class ReelOutput(NewReel):
    kind: Literal["reel"]


class ClipsOutput(NewClips):
    kind: Literal["clips"]


class ExportOutput(ExportOptions):
    kind: Literal["export"]
    of_output: Annotated[StrictInt, Field(ge=1)] | None = Field(
        default=None, description="Export the cuts of the reel at this place among the outputs, from 1."
    )


class PlainOutput(BaseModel):
    model_config = ConfigDict(extra="forbid")

    kind: Literal["thumbnails", "preview"]


Output = Annotated[ReelOutput | ClipsOutput | ExportOutput | PlainOutput, Field(discriminator="kind")]


def _checked(outputs: list[Output]) -> list[Output]:
    reels = [number for number, output in enumerate(outputs, start=1) if output.kind == "reel"]
    for output in outputs:
        if isinstance(output, ExportOutput):
            output.exact_rate()
            if output.of_output not in (None, *reels):
                raise ValueError(f"of_output is {output.of_output}, which is not the place of a reel")
    return outputs


Outputs = Annotated[
    list[Output],
    Field(
        max_length=_MOST_OUTPUTS, description="What to make of the result: a render request and its `kind`."
    ),
    AfterValidator(_checked),
]
OUTPUTS: TypeAdapter[list[Output]] = TypeAdapter(Outputs)


def options_of(request: BaseModel) -> dict[str, Any]:
    return request.model_dump(mode="json", exclude={"use_feedback", "kind", "matches"})


def order_for(
    session: Session, job: Job, request: NewReel | NewClips | ExportOptions, reel: Render | None = None
) -> Order:
    """Fixes the feedback as it stands, and refuses what would be empty. `reel` is what an export is of."""
    result = read_result(session, job)
    verdicts = feedback.verdicts_of(session, job) if request.use_feedback else []
    return order_from(session, job, request, result, verdicts, reel)


def order_from(
    session: Session,
    job: Job,
    request: NewReel | NewClips | ExportOptions,
    result: Result,
    verdicts: list[Verdict],
    reel: Render | None = None,
) -> Order:
    require_brands(session, job.tenant_id, [request])
    order = Order(options=options_of(request), verdicts=verdicts, follows_feedback=request.use_feedback)
    match request:
        case NewReel():
            check_reel([(result, verdicts)], request)
            order.options["weights"] = _weights(session, job.tenant_id, result.sport, request)
        case NewClips():
            cuts_to_clip(result, request, verdicts)
        case ExportOptions():
            order.options |= {"rate": request.exact_rate(), "reel_id": reel and reel.id}
            if reel:
                order.reel, order.reel_name = RenderOutput.model_validate(reel.made).cuts, reel_name(reel)
                check_export(request.format, order.reel)
            else:
                cuts_to_show(result.highlights, verdicts)
    return order


def roundup_order(session: Session, jobs: Sequence[Job], request: NewRoundup) -> Order:
    """`jobs` are those of the request's matches."""
    reviewed, recordings = [], set()
    for job, match in zip(jobs, request.matches, strict=True):
        if (recording := job.joined_id or job.upload_id) in recordings:
            raise InvalidInput(f"{job.filename} is in the round-up twice")
        recordings.add(recording)
        result = read_result(session, job)
        verdicts = feedback.verdicts_of(session, job) if request.use_feedback else []
        if match.highlight_ids or match.moments:
            added = [Verdict(highlight=None, verdict="accepted", **it.model_dump()) for it in match.moments]
            verdicts = picked(result, verdicts, match.highlight_ids, added)
        reviewed.append((result, verdicts))
    check_reel(reviewed, request)
    require_brands(session, jobs[0].tenant_id, [request])
    weights = _weights(session, jobs[0].tenant_id, reviewed[0][0].sport, request)
    matches = [OrderedMatch(job_id=job.id, verdicts=it[1]) for job, it in zip(jobs, reviewed, strict=True)]
    return Order(options=options_of(request) | {"weights": weights}, matches=matches)


def _weights(session: Session, tenant_id: str, sport: str, request: NewReel) -> dict[str, float]:
    learned = feedback.summarise(session, tenant_id, sport).event_weights if request.use_feedback else {}
    return dict([*learned.items(), *request.weights.items()][-MOST_WEIGHTS:])
