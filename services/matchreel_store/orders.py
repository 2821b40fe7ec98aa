"""What callers ask of a job's result, in a request of its own or among the job's outputs."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, StrictInt, TypeAdapter
from sqlalchemy.orm import Session

from matchreel.exports import FormatName
from matchreel.exports.recording import parse_rate
from matchreel.render.options import MOST_WEIGHTS, ReelOptions, Style
from matchreel.render.selection import check_reel
from matchreel.render.verdicts import Verdict, cuts_to_clip, cuts_to_show
from matchreel.results import Result
from matchreel_store import feedback
from matchreel_store.renders import Order, RenderOutput, reel_name
from matchreel_store.results import read_result
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render

_MOST_OUTPUTS = 20


class _Steered(BaseModel):
    model_config = ConfigDict(extra="forbid")

    use_feedback: StrictBool = Field(
        default=True, description="Follow editors' verdicts, trims and additions."
    )


class NewReel(ReelOptions, _Steered):
    pass


class NewClips(Style, _Steered):
    pass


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
    return request.model_dump(mode="json", exclude={"use_feedback", "kind"})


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
    order = Order(options=options_of(request), verdicts=verdicts, follows_feedback=request.use_feedback)
    match request:
        case NewReel():
            check_reel(result, request, verdicts)
            if request.use_feedback:
                learned = feedback.summarise(session, job.tenant_id, result.sport).event_weights
                order.options["weights"] = dict([*learned.items(), *request.weights.items()][-MOST_WEIGHTS:])
        case NewClips():
            cuts_to_clip(result.highlights, verdicts)
        case ExportOptions():
            order.options |= {"rate": request.exact_rate(), "reel_id": reel and reel.id}
            if reel:
                order.reel, order.reel_name = RenderOutput.model_validate(reel.made).cuts, reel_name(reel)
            else:
                cuts_to_show(result.highlights, verdicts)
    return order
