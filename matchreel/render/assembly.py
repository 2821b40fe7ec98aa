"""Encodes takes into one file.

Each take's picture is encoded by itself, to an exact number of frames, and the parts are joined without
encoding again. The sound is joined as samples and encoded once. So the two cannot drift apart.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import ffmpeg
import numpy as np

from matchreel.core.progress import OnProgress
from matchreel.core.text import clock
from matchreel.core.threads import WeightedWork, run_all
from matchreel.errors import UnreadableMedia
from matchreel.render.captions import burned, captions_for, side_file_tag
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
from matchreel.render.footage import Footage
from matchreel.render.options import Style
from matchreel.render.picture import Framing, finished, input_options, progressive, steady
from matchreel.render.shots import cropped_to_action
from matchreel.render.sound import SAMPLE_RATE, levelled, limited
from matchreel.render.takes import Take
from matchreel.settings import get_settings
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.webvtt import to_webvtt

_ENCODING_SHARE = 0.98
_SOUND_WEIGHT = 0.05
"""The cost of a second of sound, where one of picture costs 1."""
# So no core idles while one starts or seeks. Each has threads of its own, and more would only take memory.
_ENCODERS_AT_ONCE = 2


@dataclass(frozen=True)
class Video:
    """The files of one clip or reel."""

    path: Path
    captions: Path | None

    @classmethod
    def at(cls, path: Path, footage: Footage, style: Style) -> Self:
        """Without a picture the file ends in .m4a, and captions cannot be burned in."""
        seen = bool(footage.info.video)
        side_file = style.captions == "file" or (style.captions == "burn" and not seen)
        return cls(
            path if seen else path.with_suffix(".m4a"), path.with_suffix(".vtt") if side_file else None
        )


def assemble(
    takes: Sequence[Take],
    transcript: Sequence[Cue],
    style: Style,
    draft: Video,
    scratch: Path,
    on_progress: OnProgress,
) -> None:
    footage, count = takes[0].footage, sum(take.count for take in takes)
    works: list[WeightedWork] = []
    streams, tags = [], {}
    if footage.info.video:
        framing = _framing(takes, style)
        parts = [scratch / f"part-{place}" / "picture.mp4" for place in range(len(takes))]
        works += [
            (take.count, partial(_picture, take, framing, transcript, style, part))
            for take, part in zip(takes, parts, strict=True)
        ]
        streams.append(joined_pictures(parts, [float(take.count / footage.rate) for take in takes], scratch))
    if any(take.sound for take in takes):
        sound = scratch / "sound.m4a"
        # First, or in a long reel it would still be running alone when the picture is done.
        works.insert(0, (_SOUND_WEIGHT * count, partial(_sound, takes, style, sound)))
        streams.append(ffmpeg.input(str(sound)).audio)
    run_all(works, min(get_settings().threads, _ENCODERS_AT_ONCE), part_of(on_progress, 0, _ENCODING_SHARE))
    if draft.captions:
        draft.captions.write_bytes(to_webvtt(captions_for(transcript, [take.cut for take in takes])).encode())
        tags = {"metadata": f"comment={side_file_tag(draft.captions)}"}
    joined, duration_s = scratch / "joined.mp4", float(count / footage.rate)
    with reading_own_files():
        output = ffmpeg.output(*streams, str(joined), c="copy", **MP4, **tags)
        encode(output, footage.source, duration_s, part_of(on_progress, _ENCODING_SHARE, 1))
    require_whole(joined.replace(draft.path), len(streams), duration_s)


def _framing(takes: Sequence[Take], style: Style) -> Framing:
    """That of the best take of the file with the largest picture."""
    best: dict[float, Take] = {}
    for take in sorted(takes, key=lambda take: -take.cut.score):
        best.setdefault(take.footage.start_s, take)
    framings = (Framing.of(take.footage.video_at(take.cut.peak_s), style) for take in best.values())
    return max(framings, key=lambda framing: math.prod(framing.decoded))


def _picture(
    take: Take,
    framing: Framing,
    transcript: Sequence[Cue],
    style: Style,
    part: Path,
    on_progress: OnProgress,
) -> None:
    footage = take.footage
    video, rate, scratch = footage.video_at(take.cut.peak_s), footage.rate, part.parent
    scratch.mkdir(exist_ok=True)
    decoded = footage.picture(footage.time_of(take.first), video, **input_options(video))
    frames = steady(progressive(decoded, video, framing), rate)
    if framing.crops:
        frames = cropped_to_action(frames, footage, framing, take.first, take.count, scratch)
    frames = finished(frames, video, framing)
    if style.captions == "burn":
        frames = burned(frames, captions_for(transcript, [take.cut]), framing.canvas, scratch)
    output = frames.output(
        str(part), vframes=take.count, threads=get_settings().threads, **H264, **joinable(rate)
    )
    encode(output, footage.source, float(take.count / rate), on_progress, cwd=scratch)
    if part.stat().st_size < 600:  # Its headers alone.
        raise UnreadableMedia(
            f"{footage.source.name} has no picture at {clock(take.cut.start_s - footage.start_s)}"
        )


def _sound(takes: Sequence[Take], style: Style, path: Path, on_progress: OnProgress) -> None:
    def blocks() -> Iterator[bytes]:
        frames = samples = 0
        for place, take in enumerate(takes):
            on_progress(place / len(takes))
            frames += take.count
            count = round(frames / take.footage.rate * SAMPLE_RATE) - samples
            if take.sound:
                heard = take.sound.read(take.footage.time_of(take.first), count)
                take.sound.path.unlink()
                yield levelled(heard, style.loudness_lufs).tobytes()
            else:
                yield np.zeros((count, 2), np.float32).tobytes()
            samples += count

    sound = limited(ffmpeg.input("pipe:", format="f32le", ar=SAMPLE_RATE, ac=2).audio)
    with reading_own_files():
        encode_piped(sound.output(str(path), **AAC), blocks(), takes[0].footage.source)
    on_progress(1)
