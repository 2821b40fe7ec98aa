"""Grey frames large enough to read, each with its own time, for as little decoding as will do."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, cast

import av
import numpy as np
from numpy.typing import NDArray

from matchreel.media.ffmpeg import command, open_input, running
from matchreel.media.probe import MediaInfo, run_ffprobe
from matchreel.media.source import Source
from matchreel.media.streams import rotation, shown_size
from matchreel.settings import get_settings

MAX_HEIGHT = 720
_PROBED_S = 120
# Packets are decoded a little before they are shown, and NUT would shift them all to avoid a negative time.
_HEADROOM_S = 100
_SEEK_SLACK_S = 0.5

Image = NDArray[np.uint8]
Size = tuple[int, int]
"""Width and height."""
Stretch = tuple[float, float]


@dataclass(frozen=True)
class Still:
    time_s: float
    image: Image


def key_frame_interval_s(source: Source, info: MediaInfo) -> float:
    """The mean over the first two minutes."""
    assert info.video
    wanted = ("-select_streams", str(info.video["index"]), "-show_entries", "packet=flags")
    packets = run_ffprobe(source, *wanted, "-read_intervals", f"%+{_PROBED_S}").get("packets", [])
    keys = sum("K" in packet["flags"] for packet in packets)
    return min(_PROBED_S, info.claimed_duration_s or _PROBED_S) / max(1, keys)


def stills(
    source: Source,
    info: MediaInfo,
    spacing_s: float,
    *,
    key_frames_only: bool,
    between_s: Stretch | None = None,
) -> Iterator[Still]:
    """The first frame in each `spacing_s` of the recording, or of a stretch that starts at a key frame."""
    if key_frames_only:
        return key_frames(source, info, spacing_s, still_size(info), between_s)
    return _any_frames(source, info, spacing_s, between_s)


def still_size(info: MediaInfo) -> Size:
    """As a player shows it, unless that is larger than need be."""
    assert info.video
    width, height = shown_size(info.video)
    zoom = min(MAX_HEIGHT / height, 1)
    return max(round(width * zoom), 1), max(round(height * zoom), 1)


def key_frames(
    source: Source, info: MediaInfo, spacing_s: float, size: Size, between_s: Stretch | None = None
) -> Iterator[Still]:
    """ffmpeg reads the file and passes on its key frames, and only those that are wanted are decoded here.

    Each is decoded as if it were alone. In a row, H.264 with open GOPs, as broadcast, gives hardly any.
    """
    assert info.video
    picture, start_s = _open_picture(source, info, between_s, **{"discard:v": "nokey"})
    copying = {"vcodec": "copy", "bsf:v": "noise=amount=0:drop=not(key)", "output_ts_offset": _HEADROOM_S}
    turns, last_slot = round(rotation(info.video) / 90), None
    width, height = size[::-1] if turns % 2 else size
    with _passed_on(picture.output("pipe:", format="nut", **copying), source) as packets:
        for packet in packets:
            if packet.pts is None or packet.time_base is None:
                continue
            time_s = round(start_s + float(packet.pts * packet.time_base) - _HEADROOM_S, 3)
            # A seek, or an edit list, starts at the key frame before.
            is_early = time_s < start_s - _SEEK_SLACK_S
            slot = max(time_s - start_s, 0) // spacing_s
            if not is_early and slot != last_slot and (frame := _decoded_alone(packet)):
                grey = frame.reformat(width, height, "gray", interpolation="AREA", threads=1)
                last_slot = slot
                yield Still(max(time_s, 0), np.rot90(grey.to_ndarray(), turns).astype(np.uint8, order="C"))


def _decoded_alone(packet: av.Packet) -> av.VideoFrame | None:
    """None if it is damaged."""
    assert packet.stream
    decoder = cast(av.VideoCodecContext, packet.stream.codec_context)
    if not decoder.is_open:
        decoder.thread_count, decoder.options = 1, {"max_pixels": str(get_settings().max_pixels)}
    try:
        return next(iter([*decoder.decode(packet), *decoder.decode(None)]), None)
    except av.FFmpegError:
        return None
    finally:
        decoder.flush_buffers()


def _any_frames(
    source: Source, info: MediaInfo, spacing_s: float, between_s: Stretch | None
) -> Iterator[Still]:
    decoding = {"max_pixels": get_settings().max_pixels, "threads": 1, "skip_frame:v": "noref"}
    picture, start_s = _open_picture(source, info, between_s, **decoding)
    output = (
        picture.filter("select", f"not(eq(floor(t/{spacing_s}),floor(prev_selected_t/{spacing_s})))")
        .filter("scale", *still_size(info), flags="area")
        .output("pipe:", format="nut", vcodec="rawvideo", pix_fmt="gray", vsync="vfr", enc_time_base="1/1000")
    )
    with _passed_on(output, source) as packets:
        for packet in packets:
            for frame in cast(list[av.VideoFrame], packet.decode()):
                yield Still(round(start_s + (frame.time or 0), 3), frame.to_ndarray().astype(np.uint8))


def _open_picture(
    source: Source, info: MediaInfo, between_s: Stretch | None, **options: Any
) -> tuple[Any, float]:
    """The stream, and the time in the recording from which ffmpeg counts."""
    assert info.video
    start_s = info.lateness_s([info.video])
    if between_s and between_s[0] > 0:
        start_s = options["ss"] = between_s[0]
    if between_s:
        options["t"] = between_s[1] - between_s[0]
    return open_input(source, **info.reading_options, **options)[str(info.video["index"])], start_s


@contextmanager
def _passed_on(output: Any, source: Source) -> Iterator[Iterable[av.Packet]]:
    """PyAV is given only what ffmpeg writes, so it never opens the user's file or what that names."""
    with running(command(output), source) as run:
        if not run.stdout.peek(1):  # type: ignore[attr-defined]
            yield ()
            return
        with av.open(run.stdout, "r", format="nut", buffer_size=1 << 20) as stream:
            yield stream.demux(video=0)
