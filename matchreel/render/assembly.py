"""Encodes takes into one file.

Each take's picture is encoded by itself, to an exact number of frames, and the parts are joined without
encoding again. The sound is joined as samples and encoded once. So the two cannot drift apart.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ffmpeg

from matchreel.errors import UnreadableMedia
from matchreel.progress import OnProgress
from matchreel.render.captions import burned, captions_for
from matchreel.render.encoding import AAC, H264, MP4, UNTAGGED, encode, part_of
from matchreel.render.following import followed
from matchreel.render.footage import Footage
from matchreel.render.options import Style
from matchreel.render.picture import Framing, finished, input_options, progressive, steady
from matchreel.render.sound import SAMPLE_RATE, levelled, limited
from matchreel.render.takes import Take
from matchreel.settings import Settings
from matchreel.text import clock
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt

_PICTURE_SHARE = 0.93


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
    streams, codecs = [], {}
    if footage.info.video:
        streams.append(
            _picture(footage, takes, transcript, style, scratch, part_of(on_progress, 0, _PICTURE_SHARE))
        )
        codecs["c:v"] = "copy"
    else:
        path = path.with_suffix(".m4a")
    if footage.tracks:
        streams.append(_sound(footage, takes, style, scratch))
        codecs |= AAC
    draft = scratch / "draft.mp4"
    joining = part_of(on_progress, _PICTURE_SHARE if footage.info.video else 0, 1)
    output = ffmpeg.output(*streams, str(draft), **codecs, **MP4)
    encode(output, footage.source, float(count / footage.rate), joining)
    draft.replace(path)
    if style.captions == "none" or (style.captions == "burn" and footage.info.video):
        return path, None
    side_file = path.with_suffix(".vtt")
    side_file.write_text(to_webvtt(captions_for(transcript, [take.cut for take in takes])), encoding="utf-8")
    return path, side_file


def _picture(
    footage: Footage,
    takes: Sequence[Take],
    transcript: Sequence[Cue],
    style: Style,
    scratch: Path,
    on_progress: OnProgress,
) -> Any:
    video, rate = footage.info.video, footage.rate
    assert video
    framing = Framing.of(video, style)
    joinable = {"x264-params": "stitchable=1", "video_track_timescale": rate.numerator, "r": str(rate)}
    total, done = sum(take.count for take in takes), 0
    listing = ["ffconcat version 1.0"]
    for place, take in enumerate(takes):
        frames = steady(
            progressive(footage.picture(footage.time_of(take.first), **input_options(video)), framing), rate
        )
        if framing.crops:
            frames = followed(frames, footage, framing, take.first, take.count, scratch)
        frames = finished(frames, video, framing)
        if style.captions == "burn":
            frames = burned(frames, captions_for(transcript, [take.cut]), framing.canvas, scratch)
        part, duration_s = scratch / f"part-{place}.mp4", float(take.count / rate)
        output = frames.output(
            str(part), vframes=take.count, threads=Settings().threads, **H264, **joinable, **UNTAGGED
        )
        watching = part_of(on_progress, done / total, (done + take.count) / total)
        encode(output, footage.source, duration_s, watching, cwd=scratch)
        if part.stat().st_size < 600:  # Its headers alone.
            raise UnreadableMedia(f"{footage.source.name} has no picture at {clock(take.cut.start_s)}")
        listing += [f"file {part.name}", f"duration {duration_s:.6f}"]
        done += take.count
    (scratch / "parts.txt").write_text("\n".join(listing))
    return ffmpeg.input(str(scratch / "parts.txt"), format="concat", auto_convert=0).video


def _sound(footage: Footage, takes: Sequence[Take], style: Style, scratch: Path) -> Any:
    frames = samples = 0
    with (scratch / "sound.raw").open("wb") as file:
        for take in takes:
            assert take.sound
            frames += take.count
            count = round(frames / footage.rate * SAMPLE_RATE) - samples
            levelled(take.sound.read(footage.time_of(take.first), count), style.loudness_lufs).tofile(file)
            take.sound.path.unlink()
            samples += count
    return limited(ffmpeg.input(str(scratch / "sound.raw"), format="f32le", ar=SAMPLE_RATE, ac=2).audio)
