"""A small copy of a whole recording, for sources that browsers cannot play."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import Any

import ffmpeg
import numpy as np

from matchreel.core.files import replacing, scratch_in
from matchreel.core.progress import OnProgress
from matchreel.media.audio import SAMPLE_RATE, stream_audio
from matchreel.media.ffmpeg import open_input
from matchreel.media.probe import MediaInfo, probe
from matchreel.media.source import Sources
from matchreel.render.encoding import (
    AAC,
    H264,
    MP4,
    encode,
    encode_piped,
    joinable,
    joined_pictures,
    part_of,
    reading_own_files,
    require_whole,
)
from matchreel.render.files import files_of
from matchreel.render.footage import Footage
from matchreel.render.options import Style
from matchreel.render.picture import Framing, finished, input_options, letterboxed, steady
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
_SMALL_SOUND = AAC | {"b:a": "40k"}
_BLOCK_S = 60
_SILENCE = np.zeros(SAMPLE_RATE, np.float32)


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


def make_preview(sources: Sources, result: Result, path: Path, on_progress: OnProgress) -> None:
    """Its sound is what the analysis heard, and its picture is on the same clock, through all the files."""
    files = []
    for source, file in files_of(result, sources):
        info = probe(source, result.audio_track)
        files.append(
            Footage(source, info, info.tracks_to_hear(result.audio_track), file.duration_s, file.start_s)
        )
    with replacing(path) as draft, scratch_in(path.parent) as scratch:
        streams = []
        if any(file.tracks for file in files):
            streams.append(_heard(files, result, scratch / "sound.m4a", part_of(on_progress, 0, 0.2)))
        if files[0].info.video:
            streams.insert(0, _seen(files, result, scratch, part_of(on_progress, 0.2, 0.98)))
        with reading_own_files():
            output = ffmpeg.output(*streams, str(draft), c="copy", **MP4)
            encode(output, files[0].source, result.duration_s, part_of(on_progress, 0.98, 1))
        require_whole(draft, len(streams))


def _seen(files: Sequence[Footage], result: Result, scratch: Path, on_progress: OnProgress) -> Any:
    settings, longest = get_settings(), max(files, key=lambda file: file.duration_s)
    rate = frame_rate(longest.info.video)
    rate = rate / 2 if rate > 30 else rate
    framing = Framing.of(longest.video_at(longest.middle_s), Style(resolution=_RESOLUTION))
    # From the match's clock, so that rounding does not add up over the files.
    edges = [round(at_s * rate) for at_s in (*(file.start_s for file in files), result.duration_s)]
    parts, durations_s = list[Path](), list[float]()
    for file, (first, end) in zip(files, pairwise(edges), strict=True):
        video, count = file.info.video, max(end - first, 1)
        assert video
        options = input_options(video) | {"max_pixels": settings.max_pixels, "threads": settings.threads}
        frames = open_input(file.source, **options, **file.info.reading_options)[str(video["index"])]
        frames = letterboxed(frames, file.video_at(file.middle_s), framing)
        frames = steady(frames.filter("setpts", f"PTS+{file.info.lateness_s([video])}/TB"), rate)
        parts.append(scratch / f"picture-{len(parts)}.mp4")
        durations_s.append(float(count / rate))
        output = finished(frames, video, framing).output(
            str(parts[-1]), vframes=count, threads=settings.threads, **_SMALL_PICTURE, **joinable(rate)
        )
        encode(
            output,
            file.source,
            durations_s[-1],
            part_of(on_progress, first / max(edges[-1], 1), end / max(edges[-1], 1)),
        )
    return joined_pictures(parts, durations_s, scratch)


def _heard(files: Sequence[Footage], result: Result, path: Path, on_progress: OnProgress) -> Any:
    def blocks() -> Iterator[bytes]:
        written = 0
        for file in files:
            end = round((file.start_s + file.duration_s) * SAMPLE_RATE)
            sound = stream_audio(file.source, file.info, result.audio_track, _BLOCK_S)
            with closing(sound):
                while written < end:
                    on_progress(min(written / SAMPLE_RATE / result.duration_s, 1))
                    block = next(sound, _SILENCE)[: end - written]
                    written += len(block)
                    yield block.tobytes()

    sound = ffmpeg.input("pipe:", format="f32le", ar=SAMPLE_RATE, ac=1)
    encode_piped(sound.output(str(path), **_SMALL_SOUND), blocks(), files[0].source)
    return ffmpeg.input(str(path)).audio
