"""From any picture to an upright, progressive, square-pixel BT.709 one of the shape asked for."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Self

from matchreel.media.ffmpeg import keeps_each_frames_aspect, run_ffmpeg
from matchreel.media.streams import rotation, shown_size, upright
from matchreel.render.encoding import require_filter
from matchreel.render.footage import Footage
from matchreel.render.options import Style

_SHAPES = {"9:16": 9 / 16, "4:5": 4 / 5, "1:1": 1.0}
_HDR_TRANSFERS = ("smpte2084", "arib-std-b67")
_MATRICES = {"bt709": "bt709", "bt470bg": "bt601", "smpte170m": "bt601", "bt2020nc": "bt2020"}
_HDR_WHITE_NITS, _HDR_PEAK_NITS = 203, 1000
_AS_JPEG = {"in_color_matrix": "bt709", "out_color_matrix": "bt601", "out_range": "pc"}
_SAME_ASPECT = 0.03

Size = tuple[int, int]


@dataclass(frozen=True)
class Framing:
    decoded: Size
    """The picture once it is upright."""
    kept: Size
    """The part of it that a crop keeps."""
    scaled: Size
    canvas: Size
    aspect: float
    """Of the whole picture, as it is shown."""
    bars: str = "black"

    @classmethod
    def of(cls, video: dict[str, Any], style: Style) -> Self:
        (width, height), shown = upright(video, (video["width"], video["height"])), shown_size(video)
        own = shown[0] / shown[1]
        aspect = _SHAPES.get(style.shape, own)
        short = min(*shown, style.resolution)
        canvas = _even(short * max(aspect, 1), short / min(aspect, 1))
        if style.fit == "pad":
            scaled = _even(canvas[0] * min(own / aspect, 1), canvas[1] * min(aspect / own, 1))
            return cls((width, height), (width, height), scaled, canvas, own)
        kept = round(width * min(aspect / own, 1)), round(height * min(own / aspect, 1))
        return cls((width, height), kept, canvas, canvas, own)

    @property
    def crops(self) -> bool:
        return self.kept != self.decoded


def input_options(video: dict[str, Any]) -> dict[str, Any]:
    """Keeps the filters, and with them the frame count, through a change of resolution part-way.

    ffmpeg's own filter that turns a picture upright cannot take such a change.
    """
    return {} if rotation(video) else {"reinit_filter:v": 0}


def letterboxed(frames: Any, video: dict[str, Any], framing: Framing) -> Any:
    """At one size throughout. A stretch of another aspect, such as a 4:3 advert, gets bars."""
    width, height = _even(*framing.decoded)
    aspect = "dar" if keeps_each_frames_aspect() else Framing.of(video, Style()).aspect
    wider = f"if(lt(abs({aspect}/{framing.aspect}-1),{_SAME_ASPECT}),1,{aspect}/{framing.aspect})"
    inside = f"2*round({width / 2}*min({wider},1))", f"2*round({height / 2}/max({wider},1))"
    frames = frames.filter("scale", *inside, eval="frame").filter("pad", width, height, -1, -1, eval="frame")
    return frames.filter("scale", *framing.decoded)


def progressive(frames: Any, video: dict[str, Any], framing: Framing) -> Any:
    own = Framing.of(video, Style())  # Scaling an interlaced picture would mix its fields.
    frames = letterboxed(frames, video, own).filter("bwdif", mode="send_field", deint="interlaced")
    is_framed = (own.decoded, own.aspect) == (framing.decoded, framing.aspect)
    return frames if is_framed else letterboxed(frames, video, framing)


def steady(frames: Any, rate: Fraction) -> Any:
    """Frames from time zero at one rate and without end; a frame is held wherever one is missing."""
    return frames.filter("fps", rate, start_time=0, eof_action="pass").filter(
        "tpad", stop=-1, stop_mode="clone"
    )


def finished(frames: Any, video: dict[str, Any], framing: Framing) -> Any:
    if video.get("color_transfer") in _HDR_TRANSFERS:
        frames = _tone_mapped(frames.filter("scale", *framing.scaled), video)
    else:
        # Players take an untagged picture for BT.709 when it is HD, and for BT.601 when not.
        untagged = "bt709" if video["width"] >= 1280 or video["height"] > 576 else "bt601"
        matrix = _MATRICES.get(video.get("color_space", ""), untagged)
        colours = {"in_color_matrix": matrix, "out_color_matrix": "bt709", "out_range": "tv"}
        frames = frames.filter("scale", *framing.scaled, **colours)
    frames = frames.filter("format", "yuv420p").filter("setsar", 1)
    return (
        frames
        if framing.scaled == framing.canvas
        else frames.filter("pad", *framing.canvas, -1, -1, framing.bars)
    )


def thumbnail(footage: Footage, time_s: float, resolution: int) -> bytes:
    """The frame at `time_s`, as a JPEG with at most `resolution` pixels on its shorter side."""
    video = footage.video_at(time_s)
    framing = Framing.of(video, Style(resolution=resolution))
    frames = steady(
        progressive(footage.picture(time_s, **input_options(video)), video, framing), footage.rate
    )
    frames = finished(frames, video, framing).filter("scale", **_AS_JPEG).filter("format", "yuvj420p")
    return run_ffmpeg(frames.output("pipe:", format="mjpeg", vframes=1, **{"q:v": 3}), footage.source)


def _tone_mapped(frames: Any, video: dict[str, Any]) -> Any:
    require_filter("zscale", "HDR video", "libzimg")
    hdr = {"tin": video["color_transfer"], "pin": "bt2020", "min": "bt2020nc"}
    return (
        frames.filter("zscale", t="linear", p="bt2020", npl=_HDR_WHITE_NITS, **hdr)
        .filter("format", "gbrpf32le")
        .filter("zscale", p="bt709")
        .filter("tonemap", "mobius", desat=0, peak=_HDR_PEAK_NITS / _HDR_WHITE_NITS)
        .filter("zscale", t="bt709", m="bt709", r="tv")
    )


def _even(width: float, height: float) -> Size:
    return max(2 * round(width / 2), 2), max(2 * round(height / 2), 2)
