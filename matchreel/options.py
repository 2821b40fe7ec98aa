"""What a user chooses for one job."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from matchreel.choices import RecipeName, Speed, WhisperSize
from matchreel.core.languages import language_code
from matchreel.errors import InvalidInput
from matchreel.recipes import RECIPES, Recipe
from matchreel.sports import Phrase, SignalName, Sport, named_sport


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    sport: Phrase | Sport = Field(default="general", description="A sport's name, or a whole definition.")
    look_for: tuple[Phrase, ...] = Field(default=(), max_length=20, description="Moments to find, in words.")
    language: str | None = Field(default=None, description="The language spoken; detected by default.")
    translate: bool = Field(
        default=False, strict=True, description="Give the transcript in English, whatever is spoken."
    )
    audio_track: int | None = Field(default=None, strict=True, ge=0, le=999, description="Counted from 0.")
    speed: Speed = "balanced"
    whisper: WhisperSize | None = Field(default=None, description="By default it follows speed and device.")
    recipe: RecipeName = "default"
    signals: tuple[SignalName, ...] | None = Field(
        default=None, min_length=1, max_length=20, description="Run these in place of the sport's signals."
    )
    keep_breaks: bool = Field(
        default=False, strict=True, description="Look for highlights in adverts, music and studio talk too."
    )
    threshold: float | None = Field(
        default=None, strict=True, gt=0, lt=1, description="The lowest score to keep."
    )

    @field_validator("sport")
    @classmethod
    def _known_sport(cls, sport: Any) -> Any:
        try:
            return named_sport(sport).name if isinstance(sport, str) else sport
        except InvalidInput as error:
            raise ValueError(str(error)) from error

    @field_validator("language")
    @classmethod
    def _known_language(cls, language: str | None) -> str | None:
        return None if language is None else language_code(language)

    @model_validator(mode="after")
    def _whisper_knows_the_language(self) -> Self:
        if self.whisper and self.whisper.endswith(".en") and self.language not in (None, "en"):
            raise ValueError(f"Whisper {self.whisper} knows only English: choose another size")
        return self

    @property
    def method(self) -> Recipe:
        return RECIPES[self.recipe]

    def resolved_sport(self) -> Sport:
        return named_sport(self.sport) if isinstance(self.sport, str) else self.sport
