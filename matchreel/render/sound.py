"""A cut's sound: stereo, exactly as long as its picture, levelled, and faded at both ends."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from matchreel.core.series import Floats
from matchreel.media.audio import NO_LEAP, as_stereo, in_phase, mixed_on_clock
from matchreel.media.ffmpeg import open_input, run_ffmpeg
from matchreel.media.source import Source
from matchreel.render.encoding import reading_own_files
from matchreel.render.footage import Footage

SAMPLE_RATE = 48_000
_FADE_S = 0.015
_MOST_GAIN_DB = 45.0
_DEAD_CHANNEL = 0.01
_LARGEST_DRIFT_S = 0.015


@dataclass(frozen=True)
class Sound:
    """A stretch's samples, kept in a file so that a long reel needs no more memory than a short one."""

    path: Path
    start_s: float

    def read(self, start_s: float, count: int) -> Floats:
        """[count, 2], silent where the recording has nothing."""
        first = round((start_s - self.start_s) * SAMPLE_RATE)
        assert first >= 0
        samples = np.fromfile(self.path, np.float32, 2 * count, offset=8 * first).reshape(-1, 2)
        return in_phase(np.pad(np.nan_to_num(samples), ((0, count - len(samples)), (0, 0))))


def read_sound(footage: Footage, start_s: float, end_s: float, path: Path) -> Sound:
    # In two steps, since ffmpeg starts its filters afresh when a broadcast goes from 5.1 to stereo,
    # and the one that fills gaps would then fill from zero again.
    timed = path.with_suffix(".nut")
    tracks = [
        as_stereo(
            stream.filter("aselect", NO_LEAP).filter("atrim", start=0, end=end_s - start_s),
            track,
            SAMPLE_RATE,
        )
        for stream, track in zip(footage.sound(start_s), footage.tracks, strict=True)
    ]
    run_ffmpeg(ffmpeg.output(*tracks, str(timed), format="nut", acodec="pcm_f32le"), footage.source)
    path.write_bytes(b"")
    if timed.stat().st_size > 4096:  # More than its headers.
        copy = Source(str(timed), footage.source.name)
        media = open_input(copy, copyts=None)
        mixed = mixed_on_clock([media[str(place)] for place in range(len(tracks))], _LARGEST_DRIFT_S)
        with reading_own_files():
            run_ffmpeg(mixed.output(str(path), format="f32le"), copy)
    timed.unlink()
    return Sound(path, start_s)


def levelled(samples: Floats, target_lufs: float) -> Floats:
    import pyloudnorm  # Slow, and a plan or an export does not need it.

    levels = np.array([channel.std() for channel in samples.T])
    if levels.min() < _DEAD_CHANNEL * levels.max():
        samples = samples[:, [levels.argmax()] * 2]
    one_block_at_least = np.pad(samples, ((0, max(SAMPLE_RATE // 2 - len(samples), 0)), (0, 0)))
    measured = pyloudnorm.Meter(SAMPLE_RATE).integrated_loudness(one_block_at_least)
    gain_db = float(min(target_lufs - measured, _MOST_GAIN_DB)) if np.isfinite(measured) else 0
    samples = samples * np.float32(10 ** (gain_db / 20))
    fade = np.sin(np.linspace(0, np.pi / 2, round(_FADE_S * SAMPLE_RATE)))[: len(samples), None] ** 2
    for from_an_end in (samples, samples[::-1]):
        from_an_end[: len(fade)] *= fade
    return samples


def limited(sound: Any) -> Any:
    """Sample peaks at -3 dBFS, which leaves true peaks under R128's -1 dBTP after encoding."""
    return sound.filter("alimiter", limit=0.7, attack=2, level=0)
