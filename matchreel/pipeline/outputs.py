"""What stages hand each other, and its form in the store."""

import io
from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel, TypeAdapter

from matchreel.core.series import Series
from matchreel.media.probe import MediaInfo
from matchreel.transcripts.cues import Cue

BLOCK_S = 120
"""Decoded sound and picture are stored in blocks of this length, whatever the chunks."""

T = TypeVar("T")


class Recording(BaseModel):
    duration_s: float
    media: MediaInfo | None = None
    """None for a transcript."""
    sound_blocks: int = 0
    gain: float = 1
    cues: list[Cue] | None = None
    warnings: list[str] = []


class Frames(BaseModel):
    seconds: int


class Speech(BaseModel):
    windows: list[list[tuple[float, float]]]
    """Each is the stretches of speech, as start and end, that Whisper hears at one go."""


class Language(BaseModel):
    code: str | None
    """None where nobody speaks."""


def pack(output: Any) -> bytes:
    if not isinstance(output, dict):
        return TypeAdapter(type(output)).dump_json(output)
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **output)
    return buffer.getvalue()


def unpack_series(content: bytes) -> Series:
    with np.load(io.BytesIO(content)) as arrays:
        return dict(arrays)


def unpack_chunks(contents: Iterable[bytes]) -> Series:
    """One series from its chunks, in order."""
    parts = list(map(unpack_series, contents))
    return {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}


def unpack(content: bytes, kind: type[T]) -> T:
    return TypeAdapter(kind).validate_json(content)
