"""What a user chooses for clips and reels."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from matchreel.sports import Phrase

MAX_REEL_S = 3600
MAX_CLIPS_S = 6 * 3600
"""All the clips of one order together."""
MOST_WEIGHTS = 200
MOST_MATCHES = 100
"""Of one round-up."""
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

    shape: Literal["source", "9:16", "4:5", "1:1"] = "source"
    fit: Literal["crop", "pad"] = Field(default="crop", description="A crop follows the action.")
    captions: Literal["none", "file", "burn"] = "none"
    resolution: int = Field(default=1080, ge=144, le=4320, description="Most pixels on the shorter side.")
    loudness_lufs: float = Field(default=-23, ge=-31, le=-14, description="EBU R128 asks for -23.")
    snap: bool = Field(default=True, description="Move cuts to shot changes and pauses in speech.")
    score: bool = Field(default=True, description="Draw the score where a crop loses it, or with a brand.")


class ClipOptions(Style):
    """Which highlights are cut. They are numbered from 1, in time order."""

    events: tuple[EventName, ...] = Field(default=(), max_length=100, description="Only these events.")
    players: tuple[Phrase, ...] = Field(default=(), max_length=100, description="Only these players'.")
    teams: tuple[Phrase, ...] = Field(default=(), max_length=100, description="Only these teams'.")
    weights: dict[EventName, Annotated[float, Field(ge=0, le=100)]] = Field(
        default={}, max_length=MOST_WEIGHTS, description="By event; 1 by default, and 0 leaves the event out."
    )
    include: tuple[HighlightNumber, ...] = Field(default=(), max_length=1000)
    exclude: tuple[HighlightNumber, ...] = Field(default=(), max_length=1000)


class ReelOptions(ClipOptions):
    seconds: float = Field(ge=1, le=MAX_REEL_S, description="The reel is never longer.")
    order: Literal["match", "best"] = "match"
    title: Phrase | None = Field(default=None, description="The reel opens on a card that says this.")
