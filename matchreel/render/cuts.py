from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from matchreel.results import Highlight


class Cut(BaseModel):
    """A stretch of the recording. It has the peak, score and event of the best highlight in it."""

    model_config = ConfigDict(frozen=True)

    start_s: float
    end_s: float
    peak_s: float
    score: float
    event: str | None
    highlights: tuple[int, ...] = Field(description="Their numbers; those that an editor added have none.")
    exact: bool = Field(default=False, description="An editor set these edges, so they do not snap.")

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @classmethod
    def of(cls, highlight: Highlight, number: int) -> Self:
        return cls(**highlight.model_dump(exclude={"commentary", "evidence"}), highlights=(number,))

    def between(self, start_s: float, end_s: float) -> Self:
        peak_s = min(max(self.peak_s, start_s), end_s)
        return self.model_copy(update={"start_s": start_s, "end_s": end_s, "peak_s": peak_s})
