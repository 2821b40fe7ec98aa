"""How a stage or a signal is declared, and what it can see while it runs.

Declarations are imported everywhere, the API included, so `run` imports its framework when it is called.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from pydantic import BaseModel

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.match.chat import ChatFile
from matchreel.match.players import Player
from matchreel.media.audio import SAMPLE_RATE
from matchreel.media.probe import MediaInfo
from matchreel.media.source import Source
from matchreel.models.files import Models
from matchreel.options import Options, WhisperSize
from matchreel.sports import Sport
from matchreel.transcripts.cues import Cue

BLOCK_S = 120
"""Decoded sound and picture are stored in blocks of this length, whatever the chunks."""

Queue = Literal["cpu", "gpu"]


class NotApplicable(Exception):
    """A running stage raises it, with the reason, on finding that it cannot use this input."""


@dataclass(frozen=True)
class SecondPass:
    """What a larger Whisper hears again. Each span fits one of its windows."""

    size: WhisperSize
    spans: tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Request:
    """All that was asked of a job. A running stage sees only what its `settings` picked from this."""

    options: Options
    sport: Sport
    signals: tuple[str, ...]
    is_transcript: bool
    captions: list[list[Cue]] | None
    """Those of each file, or one list for the whole."""
    players: tuple[Player, ...]
    readable_languages: tuple[str, ...]
    """Those that all of its text signals read."""
    chat: ChatFile | None = None
    second_pass: SecondPass | None = None


class RecordedFile(BaseModel):
    start_s: float = 0
    duration_s: float
    media: MediaInfo | None = None
    """None for a transcript."""
    gain: float = 1
    warnings: list[str] = []

    @property
    def end_s(self) -> float:
        return round(self.start_s + self.duration_s, 3) if self.start_s else self.duration_s

    @property
    def info(self) -> MediaInfo:
        assert self.media
        return self.media


class Recording(BaseModel):
    """What the first stage found the input to be. Its files follow each other on one clock."""

    files: list[RecordedFile]
    sound_blocks: int = 0
    cues: list[Cue] | None = None
    is_chat: bool = False

    @property
    def duration_s(self) -> float:
        return self.files[-1].end_s

    @property
    def media(self) -> MediaInfo | None:
        """The first file's. If it has a picture, so have the others."""
        return self.files[0].media

    def stretches(self, count: int) -> list[RecordedFile]:
        """What each of so many side files covers: one covers the whole, and several a file each."""
        return self.files if count > 1 else [RecordedFile(duration_s=self.duration_s)]


@dataclass(frozen=True)
class Input:
    """An earlier stage, whose output a stage reads."""

    stage: AnyStage
    when: Callable[[Request, Recording], bool] = lambda request, recording: True
    optional: bool = False
    """Whether the reader still runs where that stage cannot."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage[SettingsT, OutputT]:
    name: str
    label: str
    """What people are shown."""
    run: Callable[[Context[SettingsT]], OutputT]
    output: type[OutputT]
    """`dict` for a Series, or else a type that pydantic can store."""
    settings: Callable[[Request], SettingsT]
    """Hashed into the cache key, and handed to `run` as `context.settings`."""
    cost: float
    """Its rough share of a job's time, for progress."""
    reads: Literal["sound", "picture", "chat"] | None = None
    """What the recording must have. One that reads the words has the transcript stage as an input."""
    inputs: tuple[Input, ...] = ()
    model_parts: str | None = None
    """How the names of the trained parts that it reads begin. Their digest is in the cache key."""
    skip: Callable[[Request], str | None] = lambda request: None
    """A reason of its own not to run."""
    queue: Queue = "cpu"
    framework: Callable[[], object] | None = None
    """Imports its ML framework. A stage that has one runs in its queue's own process."""
    join_chunks: Callable[[list[OutputT]], OutputT] | None = None
    """A stage that has it runs once for each chunk."""
    version: int = 1
    """Raise it when the output changes, so that stored outputs are made again."""


AnyStage = Stage[Any, Any]


@dataclass(frozen=True)
class Weighting:
    """How the fusion counts a curve.

    Only the sound signals' weights are fitted: docs/accuracy.md has the method.
    """

    weight: float
    response_s: tuple[int, int]
    """When the curve answers an event, counted from the event."""
    floor: float = -2
    """In log-odds: the most that it can say against an event."""
    scale: float = 1
    neutral: float = 0
    clip_s: int | None = None
    """For a curve that cannot tell the instant: the length of a clip that it leads, around its peak."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Signal[SettingsT, OutputT](Stage[SettingsT, OutputT]):
    """A stage that users can choose, and whose output is evidence.

    It gives a curve (a Series with a `score` column), events (Proposals or a Scoreboard), or the
    Intervals in which the match is not on.
    """

    look_ahead_s: float
    """How much of what follows an instant it reads to judge that instant."""
    reason: str
    """Why it speaks for a highlight, as part of a sentence for an editor."""
    weighting: Weighting | None = None
    languages: tuple[str, ...] = ()
    """Those that a text signal reads. Speech in any other is also translated into English for it."""
    learned_languages: Callable[[Models], tuple[str, ...]] = lambda models: ()
    """Those that it reads as well, where that depends on the job's model."""


def no_settings(_: Request) -> None:
    return None


class Context[SettingsT](ABC):
    """A running stage's view of its job. It may read past its chunk's ends, so that chunks leave no seam."""

    settings: SettingsT
    sources: tuple[Source, ...]
    progress: OnProgress
    chunk: int | None
    chunk_s: int

    @property
    @abstractmethod
    def recording(self) -> Recording: ...

    @property
    @abstractmethod
    def models(self) -> Models:
        """Only for a stage that declares `model_parts`."""

    @abstractmethod
    def has(self, stage: AnyStage) -> bool:
        """Whether that stage is an input of this run, and gave its output."""

    @abstractmethod
    def output[T](self, stage: Stage[Any, T]) -> T:
        """An input's output over the whole recording."""

    @abstractmethod
    def block(self, stage: AnyStage, number: int) -> bytes: ...

    @abstractmethod
    def put_block(self, number: int, content: bytes) -> None: ...

    @abstractmethod
    def sound_block(self, number: int) -> bytes: ...

    @abstractmethod
    def prefetched[T](self, read: Callable[[Self], T], device: str) -> T:
        """What `read` gives for this chunk. On CUDA, the next chunk's is read while the card works."""

    @property
    def duration_s(self) -> float:
        return self.recording.duration_s

    @property
    def files(self) -> list[tuple[Source, RecordedFile]]:
        return list(zip(self.sources, self.recording.files, strict=True))

    @property
    def start_s(self) -> int:
        return (self.chunk or 0) * self.chunk_s

    @property
    def end_s(self) -> int:
        seconds = math.ceil(self.duration_s)
        return seconds if self.chunk is None else min(seconds, self.start_s + self.chunk_s)

    def audio(self, start_s: float, end_s: float) -> Floats:
        """16 kHz samples at the standard level; zeros outside the recording."""
        first, last = round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE)
        samples = np.zeros(last - first, np.float32)
        length = BLOCK_S * SAMPLE_RATE
        for block in range(max(0, first // length), min(-(-last // length), self.recording.sound_blocks)):
            offset = block * length
            piece = np.frombuffer(self.sound_block(block), np.float16)[max(0, first - offset) : last - offset]
            samples[max(0, offset - first) :][: len(piece)] = piece
        files = self.recording.files
        joins = [max(round(file.start_s * SAMPLE_RATE) - first, 0) for file in files[1:]]
        for own, file in zip(np.split(samples, joins), files, strict=True):
            own *= file.gain
        return samples
