"""What an editor says of a match's highlights."""

from typing import Literal

from pydantic import BaseModel, ConfigDict


class Verdict(BaseModel):
    model_config = ConfigDict(frozen=True)

    highlight: int | None
    """Its number, or None for one that the detector missed."""
    verdict: Literal["accepted", "rejected"]
    start_s: float
    end_s: float
    event: str | None = None
