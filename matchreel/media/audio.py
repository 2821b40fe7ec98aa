"""A recording's sound as mono samples on the player's clock."""

from collections.abc import Callable, Generator
from typing import Any

import ffmpeg
import numpy as np

from matchreel.core.series import Floats
from matchreel.errors import UnreadableMedia
from matchreel.media.decoding import decode_in_blocks
from matchreel.media.ffmpeg import open_input
from matchreel.media.probe import MediaInfo, probe
from matchreel.media.source import Source
from matchreel.media.streams import Stream

SAMPLE_RATE = 16000
SILENT_DB = -85.0
STANDARD_DB = -24.0
_MOST_GAIN_DB = 50.0
# Stereo is mostly what its channels share. When their difference is this much stronger, one is inverted.
_INVERTED_POWER = 2
_HALF_POWER = 0.5**0.5
# At a change of sample rate, MPEG audio gives one frame a time far ahead, and all that follows would
# pile up behind it. After a real outage, dropping the first frame costs only that frame.
NO_LEAP = "not(gt(t-if(n,prev_t),1+2*samples_n/sample_rate))"


def stream_audio(
    source: Source,
    info: MediaInfo,
    audio_track: int | None,
    block_s: int,
    on_damage: Callable[[str], None] | None = None,
) -> Generator[Floats]:
    """Blocks of `block_s` seconds, the last one shorter. Late starts and outages come as silence."""
    tracks = info.tracks_to_hear(audio_track)
    if not tracks:
        return
    media = open_input(source, **info.reading_options)
    streams = [
        as_stereo(media[str(track["index"])].filter("aselect", NO_LEAP), track, SAMPLE_RATE)
        for track in tracks
    ]

    def fill(timed: list[Any]) -> Any:
        return mixed_on_clock(timed).output("pipe:", format="f32le")

    def note(complaints: str) -> None:
        if on_damage and (info.ends_mid_packet or _about_sound(complaints, info)):
            on_damage(complaints)

    size = block_s * SAMPLE_RATE * 8
    for block in decode_in_blocks(source, streams, info.lateness_s(tracks), fill, size, note):
        yield to_mono(np.frombuffer(block, np.float32, len(block) // 8 * 2).reshape(-1, 2))


def to_mono(stereo: Floats) -> Floats:
    left, right = in_phase(np.nan_to_num(stereo).clip(-16, 16)).T
    return (left + right) * np.float32(_HALF_POWER)


def _about_sound(complaints: str, info: MediaInfo) -> bool:
    """A recording that starts between key frames is whole, though its picture's decoder complains."""
    harmless = ("Last message repeated", f"[{(info.video or {}).get('codec_name')} @")
    return any(not line.strip().startswith(harmless) for line in complaints.splitlines())


def as_stereo(stream: Any, track: Stream, sample_rate: int) -> Any:
    """From any set of channels to two, with no channel's sound lost."""
    if "side" in track:
        stream = stream.filter("pan", args=f"stereo|c{int(track['side'] == 'right')}=c0")
    elif track["channels"] > 2 and track.get("channel_layout", "unknown") == "unknown":
        # ffmpeg would guess a layout and drop the channel that it takes for the subwoofer, or give up.
        others = "".join(f"+{_HALF_POWER:.4f}*c{place}" for place in range(2, track["channels"]))
        stream = stream.filter("aformat", sample_fmts="fltp").filter(
            "pan", args=f"stereo|c0=c0{others}|c1=c1{others}"
        )
    return stream.filter("aformat", sample_fmts="flt", sample_rates=sample_rate, channel_layouts="stereo")


def in_phase(stereo: Floats) -> Floats:
    """[samples, 2]. A miswired cable inverts one channel, and a mono mix would then cancel the sound."""
    left, right = stereo.T
    inverted = (left - right).var() > _INVERTED_POWER * (left + right).var()
    return stereo * np.array([1, -1], np.float32) if inverted else stereo


def mixed_on_clock(tracks: list[Any], largest_drift_s: float = 0.1) -> Any:
    """One stream from time zero, with silence for a late start or an outage."""
    filling = {"async": 1, "first_pts": 0, "min_hard_comp": largest_drift_s}
    filled = [track.filter("aresample", **filling) for track in tracks]
    return ffmpeg.filter(filled, "amix", inputs=len(filled), normalize=0) if len(filled) > 1 else filled[0]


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
