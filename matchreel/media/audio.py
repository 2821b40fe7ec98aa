"""A recording's sound as mono samples on the player's clock."""

from collections.abc import Callable, Iterator
from typing import Any

import ffmpeg
import numpy as np

from matchreel.detection.evidence import Floats
from matchreel.errors import UnreadableMedia
from matchreel.media.ffmpeg import command, keeping_clock, open_input, running
from matchreel.media.probe import MediaInfo, probe
from matchreel.media.source import Source

SAMPLE_RATE = 16000
SILENT_DB = -85.0
STANDARD_DB = -24.0
_MOST_GAIN_DB = 50.0


def stream_audio(
    source: Source,
    info: MediaInfo,
    audio_track: int | None,
    block_s: int,
    on_damage: Callable[[str], None] | None = None,
) -> Iterator[Floats]:
    """Blocks of `block_s` seconds, the last one shorter. Late starts and outages come as silence."""
    media = open_input(source)
    tracks = [_mono(media[str(track["index"])]) for track in info.tracks_to_hear(audio_track)]
    if not tracks:
        return
    mixed = ffmpeg.filter(tracks, "amix", inputs=len(tracks), normalize=0) if len(tracks) > 1 else tracks[0]
    output = keeping_clock(mixed.output("pipe:", format="f32le"), media, info.clock_streams)
    with running(command(output), source) as run:
        while block := run.stdout.read(block_s * SAMPLE_RATE * 4):
            yield np.nan_to_num(np.frombuffer(block, np.float32, len(block) // 4)).clip(-16, 16)
    if run.complaints and on_damage:
        on_damage(run.complaints)


def _mono(track: Any) -> Any:
    return track.filter("aresample", SAMPLE_RATE, **{"async": 1, "first_pts": 0}).filter(
        "aformat", sample_fmts="flt", channel_layouts="mono"
    )


def read_audio(source: Source) -> Floats:
    """All of a short file's sound at once."""
    blocks = list(stream_audio(source, probe(source), None, block_s=60))
    if not blocks:
        raise UnreadableMedia(f"{source.name} has no sound")
    return np.concatenate(blocks)


def levels_db(samples: Floats) -> Floats:
    """The level of each second."""
    seconds = np.pad(samples, (0, -len(samples) % SAMPLE_RATE)).reshape(-1, SAMPLE_RATE)
    return 10 * np.log10(seconds.var(axis=1) + 1e-12)


def standard_gain(levels: Floats) -> float:
    """The factor that brings a recording's programme to the standard level, however it was mixed."""
    audible = levels[levels > SILENT_DB]
    if not len(audible):
        return 1.0
    # Gated as loudness meters are, so that an hour of near silence does not set the level.
    programme = audible[audible > 10 * np.log10(np.mean(10 ** (audible / 10))) - 15]
    return float(10 ** (min(STANDARD_DB - float(np.median(programme)), _MOST_GAIN_DB) / 20))


def levelled(samples: Floats) -> Floats:
    return samples * np.float32(standard_gain(levels_db(samples)))
