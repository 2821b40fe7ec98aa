"""What a stored open model says of itself. Reading it needs no torch."""

from functools import cached_property
from typing import Annotated, NamedTuple, Self

from pydantic import BaseModel, Field

from matchreel.errors import InvalidInput
from matchreel.models.files import Models
from matchreel.sports import Phrase

FORMAT = 1
MANIFEST = "open_commentary.json"
UNNAMED = "highlight"
"""The event of a sport whose highlights have no names."""
Worths = Annotated[dict[Phrase, Annotated[float, Field(ge=0, le=1)]], Field(min_length=1, max_length=20)]
"""For each event, how surely it is a highlight."""


class Span(NamedTuple):
    """A stretch of the talk about an event, counted from it."""

    event: Phrase
    from_s: Annotated[int, Field(ge=-120, le=120)]
    until_s: Annotated[int, Field(ge=-120, le=120)]
    weight: Annotated[float, Field(ge=0, le=1)]


def voice_name(sport: str, language: str) -> str:
    return f"{sport}/{language}"


class Manifest(BaseModel):
    format: int = FORMAT
    languages: tuple[str, ...] = Field(min_length=1)
    worths: dict[Phrase, Worths] = Field(min_length=1, max_length=50)
    """By sport."""
    spans: dict[str, Annotated[list[Span], Field(max_length=100)]]
    """By voice: those that its phrases were counted in."""
    networks: int = Field(ge=1, le=10)
    vocabulary: list[str] = Field(min_length=1, max_length=200_000)

    @classmethod
    def read(cls, models: Models) -> Self:
        manifest = models.parse(MANIFEST, cls)
        if manifest.format > FORMAT:
            raise InvalidInput("the open commentary model is from a later release: upgrade matchreel")
        return manifest

    def names(self, sport: str) -> set[str]:
        """Those that it can give. A sport that it does not know by name may be taken for any."""
        by_sport = [self.worths[sport]] if sport in self.worths else self.worths.values()
        return {name for its_events in by_sport for name in its_events} - {UNNAMED}

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each event's curve. Before them is that of any highlight, and after them one for each sport."""
        names = sorted({name for its_events in self.worths.values() for name in its_events})
        return {name: 1 + place for place, name in enumerate(names)}

    @property
    def curves(self) -> int:
        return 1 + len(self.columns) + len(self.worths)
