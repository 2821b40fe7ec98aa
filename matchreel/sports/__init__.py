"""A sport is a small TOML file that says what is and is not a highlight."""

import tomllib
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    PositiveInt,
    StringConstraints,
    ValidationError,
    model_validator,
)

from matchreel.core.text import decode_text
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid
from matchreel.settings import get_settings

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00-\x1f]+$", max_length=300)]
SignalName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]+$", max_length=40)]
"""`signals.registry` knows which there are."""

_BUILT_IN = Path(__file__).parent
_MAX_FILE_BYTES = 100_000


class ScoringRules(BaseModel):
    """How the score and the clock on the screen can move."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    steps: tuple[PositiveInt, ...] = Field(
        default=(), max_length=20, description="The points that a side can gain at once; any if empty."
    )
    clock: Literal["up", "down"] | None = None
    periods: PositiveInt | None = None
    period_min: PositiveInt | None = None
    lag_s: float = Field(default=3, ge=0.5, le=30, description="How long the score usually takes to change.")
    names: dict[PositiveInt, Phrase] = Field(default={}, max_length=20, description="Points: their event.")
    names_if_clock_rises: dict[PositiveInt, Phrase] = Field(default={}, max_length=20)


class Sport(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: Phrase
    opening: Phrase = Field(
        default="This commentary describes", description="The words that each description completes."
    )
    highlights: tuple[Phrase, ...] = Field(min_length=1, max_length=20)
    ordinary: tuple[Phrase, ...] = Field(default=("ordinary play or talk",), min_length=1, max_length=20)
    keywords: tuple[Phrase, ...] = Field(default=(), max_length=500, description="Words said at highlights.")
    events: dict[Phrase, Phrase] = Field(default={}, max_length=20, description="Label: its description.")
    lead_s: float = Field(default=15, strict=True, ge=0, le=30, description="Build-up before a peak.")
    tail_s: float = Field(default=12, strict=True, ge=1, le=30, description="Reaction after a peak.")
    crowd: bool = Field(
        default=True, strict=True, description="Whether the match is off when its crowd cannot be heard."
    )
    scoring: ScoringRules = ScoringRules()
    signals: tuple[SignalName, ...] = Field(
        default=("loudness", "yamnet", "audio_cnn", "scoreboard", "zero_shot", "keywords"),
        min_length=1,
        max_length=20,
    )

    @model_validator(mode="before")
    @classmethod
    def _accept_as_typed(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        fields = {str(key).lower(): value for key, value in fields.items()}
        lists = ("highlights", "ordinary", "keywords", "signals")
        return fields | {key: [fields[key]] for key in lists if isinstance(fields.get(key), str)}


def sport_files() -> dict[str, Path]:
    """By name: those in MATCHREEL_SPORTS_DIR, and the built-in ones that they do not replace."""
    return {
        file.stem.lower(): file
        for folder in (_BUILT_IN, get_settings().sports_dir)
        for file in folder.glob("*.toml")
    }


def named_sport(name: str) -> Sport:
    files = sport_files()
    if (file := files.get(name.strip().lower())) is None:
        raise InvalidInput(f"unknown sport {name!r}: choose from {', '.join(sorted(files))}")
    return read_sport(file)


def load_sport(name_or_path: str | Path) -> Sport:
    """For local callers only: it opens any path that it is given."""
    path = Path(name_or_path)
    return read_sport(path) if path.suffix.lower() == ".toml" else named_sport(str(name_or_path))


def read_sport(path: Path) -> Sport:
    if not path.is_file():
        raise InvalidInput(f"no sport file at {path}")
    if path.stat().st_size > _MAX_FILE_BYTES:
        raise LimitExceeded(f"{path} is over {_MAX_FILE_BYTES // 1000} kB, the limit for a sport file")
    # Pasted text brings no-break spaces and loose accents, and a keyword that held one would never match.
    text = unicodedata.normalize("NFC", decode_text(path.read_bytes(), path.name)).replace("\xa0", " ")
    try:
        return Sport.model_validate({"name": path.stem} | tomllib.loads(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InvalidInput(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InvalidInput(f"{path}: {describe_invalid(error)}") from error
