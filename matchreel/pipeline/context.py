"""A stage's view of its job: the stretch to work on, and what earlier stages left."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats, Series
from matchreel.media.audio import SAMPLE_RATE
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import BLOCK_S, Frames, Recording, unpack, unpack_chunks
from matchreel.pipeline.stages import STAGES, output_key
from matchreel.transcripts.cues import Cue, Transcript

T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    """Stages may read past their chunk's ends, which is how seams stay out of the result."""

    job: Job
    chunk: int | None = None
    progress: OnProgress = ignore_progress

    @cached_property
    def recording(self) -> Recording:
        return self.output("prepare", Recording)

    @property
    def duration_s(self) -> float:
        return self.recording.duration_s

    @property
    def chunks(self) -> range:
        return range(math.ceil(self.duration_s / self.job.chunk_s))

    @property
    def start_s(self) -> int:
        return (self.chunk or 0) * self.job.chunk_s

    @property
    def end_s(self) -> int:
        seconds = math.ceil(self.duration_s)
        return seconds if self.chunk is None else min(seconds, self.start_s + self.job.chunk_s)

    def output(self, stage: str, kind: type[T], chunk: int | None = None) -> T:
        return unpack(self.job.store.get(output_key(self.job, stage, chunk)), kind)

    def series(self, stage: str) -> Series:
        """A signal over the whole recording."""
        chunks = self.chunks if STAGES[stage].per_chunk else [None]
        return unpack_chunks(self.job.store.get(output_key(self.job, stage, chunk)) for chunk in chunks)

    def audio(self, start_s: float, end_s: float) -> Floats:
        """16 kHz samples at the standard level; zeros outside the recording."""
        first, last = round(start_s * SAMPLE_RATE), round(end_s * SAMPLE_RATE)
        samples = np.zeros(last - first, np.float32)
        length = BLOCK_S * SAMPLE_RATE
        for block in range(max(0, first // length), min(-(-last // length), self.recording.sound_blocks)):
            offset = block * length
            piece = self._block("prepare", block, np.float16)[max(0, first - offset) : last - offset]
            samples[max(0, offset - first) :][: len(piece)] = piece
        samples *= self.recording.gain
        return samples

    def frames(self, start_s: int, end_s: int) -> NDArray[np.uint8]:
        """One grey frame a second; the first and the last are repeated outside the picture."""
        available = self.output("frames", Frames).seconds
        if not available:
            return np.zeros((end_s - start_s, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
        seconds = np.arange(start_s, end_s).clip(0, available - 1)
        blocks = range(seconds[0] // BLOCK_S, seconds[-1] // BLOCK_S + 1)
        pixels = np.concatenate([self._block("frames", block, np.uint8) for block in blocks])
        return pixels.reshape(-1, FRAME_HEIGHT, FRAME_WIDTH)[seconds - blocks[0] * BLOCK_S]

    @property
    def given_cues(self) -> list[Cue] | None:
        """The transcript that the user brought, if any."""
        return self.job.captions if self.job.captions is not None else self.recording.cues

    def cues(self) -> list[Cue]:
        """The transcript: all of the recording's, or at least that of this chunk and the blocks around it."""
        if self.given_cues is not None:
            from_s, until_s = self.start_s - BLOCK_S, min(self.end_s + BLOCK_S, self.duration_s)
            return [cue for cue in self.given_cues if from_s <= cue.end_s and cue.start_s <= until_s]
        reach = math.ceil(2 * BLOCK_S / self.job.chunk_s)
        near = [chunk for chunk in self.chunks if self.chunk is None or abs(chunk - self.chunk) <= reach]
        return [cue for chunk in near for cue in self.output("whisper", Transcript, chunk).cues]

    @cached_property
    def _last_block(self) -> dict[tuple[str, int], bytes]:
        return {}

    def _block(self, stage: str, block: int, dtype: Any) -> NDArray[Any]:
        # Stages read forwards in short steps, so the block last fetched is usually wanted again.
        if (content := self._last_block.get((stage, block))) is None:
            content = self.job.store.get(output_key(self.job, stage, block))
            self._last_block.clear()
            self._last_block[stage, block] = content
        return np.frombuffer(content, dtype)
