"""Grey frames large enough to read, each with its own time, for as little decoding as will do."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO, Any

import av
import ffmpeg
import numpy as np
from numpy.typing import NDArray

from matchreel.errors import UnreadableMedia
from matchreel.media.ffmpeg import command, open_input, running
from matchreel.media.probe import MediaInfo, run_ffprobe
from matchreel.media.source import Source
from matchreel.settings import get_settings

MAX_HEIGHT = 720
_PROBED_S = 120
# Packets are decoded a little before they are shown, and NUT would shift them all to avoid a negative time.
_HEADROOM_S = 100

Image = NDArray[np.uint8]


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
    between_s: tuple[float, float] | None = None,
) -> Iterator[Still]:
    """The first frame in each `spacing_s` of the recording, or of a stretch that starts at a key frame."""
    assert info.video
    decoding: dict[str, Any] = {"max_pixels": get_settings().max_pixels, "threads": 1}
    decoding["skip_frame:v"] = "nokey" if key_frames_only else "noref"
    reading: dict[str, Any] = info.reading_options | ({"discard:v": "nokey"} if key_frames_only else {})
    start_s = info.lateness_s([info.video])
    if between_s and between_s[0] > 0:
        start_s = reading["ss"] = between_s[0]
    if between_s:
        reading["t"] = between_s[1] - between_s[0]
    index = str(info.video["index"])
    is_rotated = any(data.get("rotation") for data in info.video.get("side_data_list", []))
    if between_s or is_rotated or not key_frames_only:
        picture = open_input(source, **reading, **decoding)[index]
        yield from _decoded(source, picture, spacing_s, start_s)
        return
    # A filter drops frames only once they are decoded, so another process drops their packets first.
    slot = f"floor(pts*tb/{spacing_s})+1"
    thinning = {"bsf:v": f"noise=amount=0:drop=if(key*not(eq(ld(0)\\,{slot}))\\,0*st(0\\,{slot})\\,1)"}
    copying = {"format": "nut", "vcodec": "copy", "output_ts_offset": _HEADROOM_S}
    packets = open_input(source, **reading)[index].output("pipe:", **copying, **thinning)
    with running(command(packets), source) as thinner:
        picture = ffmpeg.input("pipe:", format="nut", copyts=None, **decoding)["0"]
        try:
            yield from _decoded(source, picture, spacing_s / 100, start_s - _HEADROOM_S, thinner.stdout)
        except UnreadableMedia:
            # If it was given nothing, the first process knows why.
            if thinner.stdout.read(1):
                raise


def _decoded(
    source: Source, picture: Any, spacing_s: float, start_s: float, stdin: IO[bytes] | None = None
) -> Iterator[Still]:
    output = (
        picture.filter("select", f"not(eq(floor(t/{spacing_s}),floor(prev_selected_t/{spacing_s})))")
        .filter("scale", "round(oh*dar)", f"min(ih,{MAX_HEIGHT})", flags="area")
        .output("pipe:", format="nut", vcodec="rawvideo", pix_fmt="gray", vsync="vfr", enc_time_base="1/1000")
    )
    with running(command(output), source, stdin=stdin) as decoder:
        if not decoder.stdout.peek(1):  # type: ignore[attr-defined]
            return
        # PyAV sees only ffmpeg's raw frames, never the user's file.
        with av.open(decoder.stdout, "r", format="nut", buffer_size=1 << 20) as frames:
            for frame in frames.decode(video=0):
                yield Still(round(start_s + (frame.time or 0), 3), frame.to_ndarray().astype(np.uint8))
