"""What a user chooses for one training run, beside the options of a job."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from matchreel.detectors.costa import Classifier, Rule

OWN_TERMS = "Those of the training data, and of the built-in models whose signals it uses."


class Plan(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = Field(default=0, ge=0, lt=2**32)
    highlights: tuple[str, ...] = Field(default=(), description="The labels or folders that count.")
    hold_out: int | None = Field(default=None, ge=0, description="Matches kept for the figures; 0 for none.")
    model: Path | None = Field(default=None, description="A model to build on.")
    background: tuple[Path, ...] = Field(default=(), description="Sounds that are never a highlight.")
    classifier: Classifier = "boosting"
    rule: Rule = "simple"
    scale: float | None = Field(default=None, gt=0, le=100)
    credit: str = Field(default="", max_length=5000, description="Where the data is from, for the card.")
    terms: str = Field(default=OWN_TERMS, max_length=5000)


@dataclass(frozen=True)
class Fitted:
    """A model's parts, with what its card will say of them."""

    parts: dict[str, bytes]
    data: str = ""
    figures: dict[str, Any] = field(default_factory=dict)
    matches: list[str] = field(default_factory=list)
