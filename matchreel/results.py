"""The objects that users receive, from the command line, from Python and from the API alike."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from matchreel.errors import InvalidInput, describe_invalid, explaining_files
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import read_transcript
from matchreel.transcripts.webvtt import to_webvtt

STEP_S = 1.0


class Highlight(BaseModel):
    model_config = ConfigDict(frozen=True)

    start_s: float
    end_s: float
    peak_s: float
    score: float = Field(ge=0, le=1)
    event: str | None = None
    commentary: str = ""
    evidence: dict[str, float] = Field(default={}, description="Each signal's part in the score.")


class SignalReport(BaseModel):
    status: Literal["ran", "skipped", "missing"]
    reason: str | None = Field(default=None, description="Why it did not run, and the remedy.")


class Break(BaseModel):
    start_s: float
    end_s: float


class Result(BaseModel):
    """highlights.json"""

    duration_s: float
    sport: str
    model: str
    signals: dict[str, SignalReport]
    language: str | None = Field(default=None, description="The language spoken.")
    audio_track: int | None = Field(default=None, description="The audio track that was asked for.")
    warnings: list[str] = []
    breaks: list[Break] = Field(
        default=[], description="Adverts, music or studio talk, which hold no highlight."
    )
    highlights: list[Highlight]


class Timeline(BaseModel):
    """timeline.json"""

    step_s: float = STEP_S
    threshold: float
    score: list[float]
    signals: dict[str, list[float]]
    editor: list[float] = Field(
        default=[],
        description="Football only: the chance that a broadcaster's summary would keep the second.",
    )


class Analysis(BaseModel):
    """All that one run finds."""

    result: Result
    timeline: Timeline
    transcript: list[Cue]

    @property
    def highlights(self) -> list[Highlight]:
        return self.result.highlights

    @explaining_files()
    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "highlights.json").write_text(self.result.model_dump_json(indent=2), encoding="utf-8")
        (folder / "timeline.json").write_text(self.timeline.model_dump_json(), encoding="utf-8")
        (folder / "transcript.vtt").write_text(to_webvtt(self.transcript), encoding="utf-8")

    @classmethod
    @explaining_files()
    def load(cls, folder: Path) -> Self:
        try:
            return cls(
                result=Result.model_validate_json((folder / "highlights.json").read_bytes()),
                timeline=Timeline.model_validate_json((folder / "timeline.json").read_bytes()),
                transcript=read_transcript(folder / "transcript.vtt"),
            )
        except FileNotFoundError as error:
            raise InvalidInput(f"{folder} is not a result folder: {error.filename} is missing") from error
        except ValidationError as error:
            raise InvalidInput(f"{folder} holds a damaged result: {describe_invalid(error)}") from error
