"""Encodes takes into one file.

Each take's picture is encoded by itself, to an exact number of frames, and the parts are joined without
encoding again. The sound is joined as samples and encoded once. So the two cannot drift apart.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import ffmpeg

from matchreel.core.progress import OnProgress
from matchreel.core.text import clock
from matchreel.errors import UnreadableMedia
from matchreel.render.captions import burned, captions_for
from matchreel.render.encoding import AAC, H264, MP4, UNTAGGED, encode, part_of
from matchreel.render.following import followed
from matchreel.render.footage import Footage
from matchreel.render.options import Style
from matchreel.render.picture import Framing, finished, input_options, progressive, steady
from matchreel.render.side_by_side import Work, run_side_by_side
from matchreel.render.sound import SAMPLE_RATE, levelled, limited
from matchreel.render.takes import Take
from matchreel.settings import get_settings
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt

_ENCODING_SHARE = 0.98
_SOUND_WEIGHT = 0.05
"""The cost of a second of sound, where one of picture costs 1."""


def assemble(
    footage: Footage,
    takes: Sequence[Take],
    transcript: Sequence[Cue],
    style: Style,
    path: Path,
    scratch: Path,
    on_progress: OnProgress,
) -> tuple[Path, Path | None]:
    """The file, which ends in .m4a when there is no picture, and its captions' side file if it has one."""
    count = sum(take.count for take in takes)
    works: list[Work] = []
    streams = []
    if footage.info.video:
        parts = [scratch / f"part-{place}" / "picture.mp4" for place in range(len(takes))]
        works += [
            (take.count, partial(_picture, footage, take, transcript, style, part))
            for take, part in zip(takes, parts, strict=True)
        ]
        streams.append(_joined(parts, [float(take.count / footage.rate) for take in takes], scratch))
    else:
        path = path.with_suffix(".m4a")
    if footage.tracks:
        sound = scratch / "sound.m4a"
        # First, or in a long reel it would still be running alone when the picture is done.
        works.insert(0, (_SOUND_WEIGHT * count, partial(_sound, footage, takes, style, sound)))
        streams.append(ffmpeg.input(str(sound)).audio)
    run_side_by_side(works, part_of(on_progress, 0, _ENCODING_SHARE))
    draft = scratch / "draft.mp4"
    output = ffmpeg.output(*streams, str(draft), c="copy", **MP4)
    encode(output, footage.source, float(count / footage.rate), part_of(on_progress, _ENCODING_SHARE, 1))
    draft.replace(path)
    if style.captions == "none" or (style.captions == "burn" and footage.info.video):
        return path, None
    side_file = path.with_suffix(".vtt")
    side_file.write_text(to_webvtt(captions_for(transcript, [take.cut for take in takes])), encoding="utf-8")
    return path, side_file


def _picture(
    footage: Footage, take: Take, transcript: Sequence[Cue], style: Style, part: Path, on_progress: OnProgress
) -> None:
    video, rate, scratch = footage.info.video, footage.rate, part.parent
    assert video
    scratch.mkdir(exist_ok=True)
    framing = Framing.of(video, style)
    decoded = footage.picture(footage.time_of(take.first), **input_options(video))
    frames = steady(progressive(decoded, framing), rate)
    if framing.crops:
        frames = followed(frames, footage, framing, take.first, take.count, scratch)
    frames = finished(frames, video, framing)
    if style.captions == "burn":
        frames = burned(frames, captions_for(transcript, [take.cut]), framing.canvas, scratch)
    joinable = {"x264-params": "stitchable=1", "video_track_timescale": rate.numerator, "r": str(rate)}
    output = frames.output(
        str(part), vframes=take.count, threads=get_settings().threads, **H264, **joinable, **UNTAGGED
    )
    encode(output, footage.source, float(take.count / rate), on_progress, cwd=scratch)
    if part.stat().st_size < 600:  # Its headers alone.
        raise UnreadableMedia(f"{footage.source.name} has no picture at {clock(take.cut.start_s)}")


def _joined(parts: Sequence[Path], durations_s: Sequence[float], scratch: Path) -> Any:
    listing = "".join(
        f"file {part.relative_to(scratch).as_posix()}\nduration {duration_s:.6f}\n"
        for part, duration_s in zip(parts, durations_s, strict=True)
    )
    (scratch / "parts.txt").write_text(f"ffconcat version 1.0\n{listing}")
    return ffmpeg.input(str(scratch / "parts.txt"), format="concat", auto_convert=0).video


def _sound(
    footage: Footage, takes: Sequence[Take], style: Style, path: Path, on_progress: OnProgress
) -> None:
    raw = path.with_suffix(".raw")
    frames = samples = 0
    with raw.open("wb") as file:
        for take in takes:
            assert take.sound
            frames += take.count
            count = round(frames / footage.rate * SAMPLE_RATE) - samples
            levelled(take.sound.read(footage.time_of(take.first), count), style.loudness_lufs).tofile(file)
            take.sound.path.unlink()
            samples += count
            on_progress(0)  # A chance to be stopped.
    sound = limited(ffmpeg.input(str(raw), format="f32le", ar=SAMPLE_RATE, ac=2).audio)
    encode(sound.output(str(path), **AAC), footage.source, samples / SAMPLE_RATE, on_progress)
