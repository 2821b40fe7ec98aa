"""What callers ask of a job's result, in a request of its own or among the job's outputs.

`submit` checks with these too, so they import nothing that the light install lacks.
"""

from typing import Annotated, Literal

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

from matchreel.exports import FormatName
from matchreel.exports.recording import parse_rate
from matchreel.render.options import MOST_MATCHES, ClipOptions, ReelOptions
from matchreel.sports import Phrase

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
