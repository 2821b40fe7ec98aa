"""How much of each event an editor keeps."""

from pydantic import BaseModel, PositiveFloat

from matchreel.models.files import Models

SPANS_PART = "reel_spans.json"


class Span(BaseModel):
    lead_s: PositiveFloat
    """This long before the peak, a second is worth half as much as at the peak."""
    tail_s: PositiveFloat
    worth: PositiveFloat = 1
    """A second at the peak, against other events of the same score."""


class LearnedSpans(BaseModel):
    format: int = 1
    sport: str
    events: dict[str, Span]


def learned_spans(sport: str) -> dict[str, Span]:
    """The built-in spans, if they were learned on this sport."""
    models = Models()
    if not models.has(SPANS_PART):
        return {}
    learned = LearnedSpans.model_validate_json(models.read(SPANS_PART))
    return learned.events if learned.sport == sport else {}
