"""The objects that users receive, from the command line, from Python and from the API alike."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from matchreel.core.files import recover, replacing_files
from matchreel.core.text import decode_text
from matchreel.errors import InvalidInput, describe_invalid, explaining_files
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import from_webvtt, to_webvtt

STEP_S = 1.0
RESULT_FORMAT = 1


class Highlight(BaseModel):
    model_config = ConfigDict(frozen=True)

    start_s: float
    end_s: float
    peak_s: float
    score: float = Field(ge=0, le=1)
    event: str | None = None
    commentary: str = ""
    evidence: dict[str, float] = Field(default={}, description="Each signal's part in the score.")
    id: str = Field(
        default_factory=lambda fields: f"h{round(fields.get('peak_s', 0) * 1000)}",
        description="Unique in its result, and the same in any run that finds this instant.",
    )
    title: str | None = None
    reason: str | None = Field(default=None, description="Why it was chosen, in one line.")
    players: list[str] = Field(default=[], description="As the line-up spells them, the main one first.")
    team: str | None = None
    clock: str | None = Field(default=None, description="The match clock, such as 28:02.")
    scoreline: tuple[int, int] | None = Field(default=None, description="The score after the event.")


class ShownScore(BaseModel):
    at_s: float = Field(description="When it was first shown.")
    score: tuple[int, int]
    clock: str | None = None
    period: int | None = None


class ScoreboardReport(BaseModel):
    """The sides are in the order shown."""

    teams: tuple[str, str] | None = None
    changes: list[ShownScore] = Field(description="The first is the first score that was read.")


class SignalReport(BaseModel):
    status: Literal["ran", "skipped", "missing"]
    reason: str | None = Field(default=None, description="Why it did not run, and the remedy.")


class Break(BaseModel):
    start_s: float
    end_s: float


class MatchFile(BaseModel):
    name: str
    start_s: float = Field(description="Where it starts on the clock that all of the result's times use.")
    duration_s: float


class Result(BaseModel):
    """highlights.json"""

    format: int = RESULT_FORMAT
    duration_s: float
    files: list[MatchFile] = Field(default=[], description="Of a match of several files, in order.")
    sport: str
    model: str
    signals: dict[str, SignalReport]
    language: str | None = Field(default=None, description="The language spoken.")
    audio_track: int | None = Field(default=None, description="The audio track that was asked for.")
    warnings: list[str] = []
    breaks: list[Break] = Field(
        default=[], description="Adverts, music or studio talk, which hold no highlight."
    )
    scoreboard: ScoreboardReport | None = None
    highlights: list[Highlight]

    @property
    def joins_s(self) -> list[float]:
        return [file.start_s for file in self.files[1:]]

    @field_validator("format")
    @classmethod
    def _known_format(cls, number: int) -> int:
        if number > RESULT_FORMAT:
            raise InvalidInput("this result is from a later release: upgrade matchreel")
        return number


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
        with replacing_files(folder) as drafts:
            (drafts / "highlights.json").write_text(self.result.model_dump_json(indent=2), encoding="utf-8")
            (drafts / "timeline.json").write_text(self.timeline.model_dump_json(), encoding="utf-8")
            (drafts / "transcript.vtt").write_text(to_webvtt(self.transcript), encoding="utf-8")

    @classmethod
    @explaining_files()
    def load(cls, folder: Path) -> Self:
        recover(folder)
        try:
            return cls(
                result=Result.model_validate_json((folder / "highlights.json").read_bytes()),
                timeline=Timeline.model_validate_json((folder / "timeline.json").read_bytes()),
                transcript=from_webvtt(
                    decode_text((folder / "transcript.vtt").read_bytes(), "transcript.vtt")
                ),
            )
        except FileNotFoundError as error:
            raise InvalidInput(f"{folder} is not a result folder: {error.filename} is missing") from error
        except ValidationError as error:
            raise InvalidInput(f"{folder} holds a damaged result: {describe_invalid(error)}") from error
