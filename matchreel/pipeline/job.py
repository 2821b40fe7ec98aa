import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic_core import to_json

from matchreel.detectors.recipes import RECIPES, Recipe
from matchreel.media.source import Source
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.store import Store
from matchreel.sports import Sport
from matchreel.transcripts.cues import Cue

# Whisper's batch is a chunk's speech, and each step of a batch has a large fixed cost.
CHUNK_S = 480


@dataclass(frozen=True)
class Job:
    """One run of the pipeline on one input."""

    run_id: str
    """Names what belongs to this run alone, under `runs/`. All else in the store is reused."""
    source: Source
    store: Store
    options: Options
    captions: list[Cue] | None = None
    model: Path | None = None
    chunk_s: int = CHUNK_S
    """A multiple of 12, so that seconds and YAMNet's 0.48 s frames both divide it."""

    @cached_property
    def sport(self) -> Sport:
        return self.options.resolved_sport()

    @cached_property
    def models(self) -> Models:
        return Models(self.model)

    @property
    def recipe(self) -> Recipe:
        return RECIPES[self.options.recipe]

    @cached_property
    def descriptions(self) -> Sport:
        """What the zero-shot model is asked."""
        return (self.recipe.descriptions or self.sport).looking_for(self.options.look_for)

    @cached_property
    def captions_digest(self) -> str:
        return hashlib.sha256(to_json(self.captions)).hexdigest()
