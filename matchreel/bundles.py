"""Trained models: a card and its parts, in formats that run no code when loaded."""

import hashlib
from pathlib import Path
from typing import Any

from pydantic import BaseModel

BUILT_IN = Path(__file__).parent / "models"


class Card(BaseModel):
    format: int = 1
    name: str
    version: str
    data: str
    terms: str
    settings: dict[str, Any] = {}
    figures: dict[str, Any] = {}


class Models:
    """The parts that a job uses: those of the user's bundle, and the built-in ones for the rest."""

    def __init__(self, bundle: Path | None = None) -> None:
        self._folders = [*([bundle] if bundle else []), *sorted(BUILT_IN.iterdir())]
        self.label = bundle.name if bundle else "built-in"

    def has(self, part: str) -> bool:
        return any((folder / part).is_file() for folder in self._folders)

    def read(self, part: str) -> bytes:
        return next(folder / part for folder in self._folders if (folder / part).is_file()).read_bytes()

    def digest(self, prefix: str) -> str:
        """Changes whenever a part whose name starts with `prefix` does."""
        parts = sorted({file.name for folder in self._folders for file in folder.glob(f"{prefix}*")})
        return hashlib.sha256(b"".join(map(self.read, parts))).hexdigest()
