from matchreel.media.ffmpeg import run_ffmpeg
from matchreel.render.footage import Footage
from matchreel.render.options import Style
from matchreel.render.picture import Framing, finished, input_options, progressive, steady

_AS_JPEG = {"in_color_matrix": "bt709", "out_color_matrix": "bt601", "out_range": "pc"}


def thumbnail(footage: Footage, time_s: float, resolution: int) -> bytes:
    """The frame at `time_s`, as a JPEG with at most `resolution` pixels on its shorter side."""
    video = footage.info.video
    assert video
    framing = Framing.of(video, Style(resolution=resolution))
    frames = steady(progressive(footage.picture(time_s, **input_options(video)), framing), footage.rate)
    frames = finished(frames, video, framing).filter("scale", **_AS_JPEG).filter("format", "yuvj420p")
    return run_ffmpeg(frames.output("pipe:", format="mjpeg", vframes=1, **{"q:v": 3}), footage.source)
