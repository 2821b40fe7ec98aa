"""A small copy of a whole recording, for sources that browsers cannot play."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ffmpeg

from matchreel.core.files import replacing, scratch_in
from matchreel.core.progress import OnProgress
from matchreel.media.audio import SAMPLE_RATE, stream_audio
from matchreel.media.ffmpeg import open_input
from matchreel.media.probe import MediaInfo
from matchreel.media.source import Source
from matchreel.render.encoding import AAC, H264, MP4, encode, encode_piped, part_of, require_whole
from matchreel.render.footage import Footage
from matchreel.render.options import Style
from matchreel.render.picture import Framing, finished, input_options, letterboxed
from matchreel.render.rates import frame_rate
from matchreel.results import Result
from matchreel.settings import get_settings

# By ffprobe's name for the container: its ending, and the codecs that every current browser plays in it.
_PLAYABLE = {
    "mov,mp4,m4a,3gp,3g2,mj2": (".mp4", {"h264", "aac", "mp3"}),
    "wav": (".wav", {"pcm_s16le"}),
    "flac": (".flac", {"flac"}),
}
_RESOLUTION = 360
_SMALL_PICTURE = H264 | {"crf": 30, "preset": "superfast", "g": 60}
_SMALL_SOUND = AAC | {"b:a": "40k", "aac_coder": "fast"}
_BLOCK_S = 60


def playable_suffix(info: MediaInfo, audio_track: int | None) -> str | None:
    """The file's proper ending, if browsers play it with the sound that was analysed, on the same clock."""
    tracks = info.tracks_to_hear(audio_track)
    codecs = {stream.get("codec_name") for stream in [*tracks, *([info.video] if info.video else [])]}
    video = info.video or {}
    suffix, known = _PLAYABLE.get(info.container["format_name"], (None, set()))
    plays = (
        codecs <= known
        and tracks == info.audio[:1]
        and not info.reading_options
        and abs(float(info.container.get("start_time", 0))) < 0.2
        and video.get("pix_fmt", "yuv420p") in ("yuv420p", "yuvj420p")
        and video.get("field_order", "progressive") in ("progressive", "unknown")
    )
    return suffix if plays else None


def make_preview(
    source: Source, info: MediaInfo, result: Result, path: Path, on_progress: OnProgress
) -> None:
    """Its sound is what the analysis heard, and its picture is on the same clock."""
    settings, video = get_settings(), info.video
    with replacing(path) as draft, scratch_in(path.parent) as scratch:
        streams = []
        if info.tracks_to_hear(result.audio_track):
            streams.append(_heard(source, info, result, scratch / "sound.m4a", part_of(on_progress, 0, 0.2)))
        if video:
            options = input_options(video) | {"max_pixels": settings.max_pixels, "threads": settings.threads}
            media, rate = open_input(source, **options, **info.reading_options), frame_rate(video)
            middle = Footage(source, info, [], result.duration_s).video_at(result.duration_s / 2)
            framing = Framing.of(middle, Style(resolution=_RESOLUTION))
            frames = letterboxed(media[str(video["index"])], middle, framing).filter(
                "setpts", f"PTS+{info.lateness_s([video])}/TB"
            )
            frames = frames.filter("fps", rate / 2 if rate > 30 else rate, start_time=0)
            streams.insert(0, finished(frames, video, framing))
        codecs = _SMALL_PICTURE | {"c:a": "copy", "threads": settings.threads}
        output = ffmpeg.output(*streams, str(draft), **codecs, **MP4)
        encode(output, source, result.duration_s, part_of(on_progress, 0.2, 1))
        require_whole(draft, len(streams))


def _heard(source: Source, info: MediaInfo, result: Result, path: Path, on_progress: OnProgress) -> Any:
    def blocks() -> Iterator[bytes]:
        for place, block in enumerate(stream_audio(source, info, result.audio_track, _BLOCK_S)):
            on_progress(min(place * _BLOCK_S / result.duration_s, 1))
            yield block.tobytes()

    sound = ffmpeg.input("pipe:", format="f32le", ar=SAMPLE_RATE, ac=1)
    encode_piped(sound.output(str(path), **_SMALL_SOUND), blocks(), source)
    return ffmpeg.input(str(path)).audio
