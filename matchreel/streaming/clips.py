"""A live highlight's clips: first one that is copied and so is ready at once, and at last an exact one."""

from dataclasses import dataclass
from pathlib import Path

import ffmpeg

from matchreel.core.files import replacing, scratch_in
from matchreel.media.ffmpeg import open_input, run_ffmpeg
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.encoding import AAC, MP4
from matchreel.render.options import Style
from matchreel.results import Analysis, Highlight, Result, Timeline

QUICK_H264 = {
    "c:v": "libx264",
    "preset": "ultrafast",
    "pix_fmt": "yuv420p",
    "vf": "crop=trunc(iw/2)*2:trunc(ih/2)*2",
}
_COPIED_PICTURES = {"h264": {"c:v": "copy"}, "hevc": {"c:v": "copy", "tag:v": "hvc1"}}


@dataclass(frozen=True)
class Stretch:
    """A file that holds a part of the stream."""

    source: Source
    start_s: float
    duration_s: float
    audio_track: int | None = None
    is_trimmed: bool = False
    """Whether it holds little but what was asked for."""


def copy_clip(stretch: Stretch, highlight: Highlight, stem: Path) -> Path:
    """It starts at a key frame. Only what a browser could not play is encoded."""
    info = probe(stretch.source, stretch.audio_track)
    span = {"ss": highlight.start_s - stretch.start_s, "to": highlight.end_s - stretch.start_s}
    media = open_input(stretch.source, **info.reading_options, **({} if stretch.is_trimmed else span))
    tracks = info.tracks_to_hear(stretch.audio_track)[:1]
    codecs = {"c:a": "copy"} if tracks and tracks[0].get("codec_name") == "aac" else AAC | {"ac": 2}
    if info.video:
        codecs |= _COPIED_PICTURES.get(info.video.get("codec_name", ""), QUICK_H264)
    streams = [media[str(it["index"])] for it in (info.video, *tracks) if it]
    path = stem.with_suffix(".mp4" if info.video else ".m4a")
    with replacing(path, durable=False) as draft:
        run_ffmpeg(ffmpeg.output(*streams, filename=draft, **codecs, **MP4), stretch.source)
    return path


def cut_clip(stretch: Stretch, highlight: Highlight, stem: Path) -> Path:
    """As `detect --clips` makes one, with its thumbnail beside it, but at the highlight's very times."""
    from matchreel.render.clips import make_clips  # It is slow to import, and every worker loads this file.

    times = {name: getattr(highlight, name) - stretch.start_s for name in ("start_s", "peak_s", "end_s")}
    times["start_s"], times["end_s"] = max(times["start_s"], 0), min(times["end_s"], stretch.duration_s)
    result = Result(
        duration_s=stretch.duration_s,
        sport="",
        model="",
        signals={},
        audio_track=stretch.audio_track,
        highlights=[highlight.model_copy(update=times)],
    )
    analysis = Analysis(result=result, timeline=Timeline(threshold=0, score=[], signals={}), transcript=[])
    with scratch_in(stem.parent) as scratch:
        (clip,) = make_clips(analysis, stretch.source, scratch / "clip", Style(snap=False))
        for file in clip.files:
            file.replace(stem.with_suffix(file.suffix))
    return stem.with_suffix(clip.path.suffix)
