"""What a user chooses for clips and reels."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from matchreel.sports import Phrase

MAX_REEL_S = 3600
MAX_CLIPS_S = 6 * 3600
"""All the clips of one order together."""
MOST_WEIGHTS = 200
UNNAMED = "other"
"""Stands for highlights that have no event, in filters, weights and spans."""


def event_key(event: str | None) -> str:
    """One spelling for `Red card`, `red-card` and `red_card`."""
    return "_".join((event or UNNAMED).lower().replace("-", " ").split())


EventName = Annotated[Phrase, AfterValidator(event_key)]
HighlightNumber = Annotated[int, Field(ge=1, le=1_000_000)]


class Style(BaseModel):
    """How cuts look and sound."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    shape: Literal["source", "9:16", "1:1"] = "source"
    fit: Literal["crop", "pad"] = Field(default="crop", description="A crop follows the action.")
    captions: Literal["none", "file", "burn"] = "none"
    resolution: int = Field(default=1080, ge=144, le=4320, description="Most pixels on the shorter side.")
    loudness_lufs: float = Field(default=-23, ge=-31, le=-14, description="EBU R128 asks for -23.")
    snap: bool = Field(default=True, description="Move cuts to shot changes and pauses in speech.")


class ReelOptions(Style):
    """Which highlights a reel holds. Highlights are numbered from 1, in time order."""

    seconds: float = Field(ge=1, le=MAX_REEL_S, description="The reel is never longer.")
    order: Literal["match", "best"] = "match"
    events: tuple[EventName, ...] = Field(default=(), max_length=100, description="Only these events.")
    weights: dict[EventName, Annotated[float, Field(ge=0, le=100)]] = Field(
        default={}, max_length=MOST_WEIGHTS, description="By event; 1 by default, and 0 leaves the event out."
    )
    include: tuple[HighlightNumber, ...] = Field(default=(), max_length=1000)
    exclude: tuple[HighlightNumber, ...] = Field(default=(), max_length=1000)
