"""What a stored commentary model says of itself. Reading it needs no torch."""

from typing import Self

from pydantic import BaseModel, Field, ValidationError

from matchreel.errors import InvalidInput, describe_invalid
from matchreel.models.files import Models

FORMAT = 2
MANIFEST = "commentary.json"


class Manifest(BaseModel):
    format: int = FORMAT
    threshold: float = Field(gt=0, lt=1)
    languages: tuple[str, ...] = Field(("en",), min_length=1)
    """Format 1 does not say, and reads English."""
    vocabulary: list[str] = Field(min_length=1)

    @classmethod
    def read(cls, models: Models) -> Self:
        try:
            manifest = cls.model_validate_json(models.read(MANIFEST))
        except ValidationError as error:
            raise InvalidInput(f"the model has a damaged part: {describe_invalid(error)[:300]}") from error
        if manifest.format > FORMAT:
            raise InvalidInput("the commentary model is from a later release: upgrade matchreel")
        return manifest
