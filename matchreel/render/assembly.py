"""Encodes scenes into one file.

Each scene's picture is encoded by itself, to an exact number of frames, and the parts are joined without
encoding again. The sound is joined as samples and encoded once. So the two cannot drift apart.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Self

import ffmpeg
import numpy as np

from matchreel.core.progress import OnProgress
from matchreel.core.threads import WeightedWork, run_all
from matchreel.render.brand import Brand
from matchreel.render.captions import captions_for, side_file_tag
from matchreel.render.encoding import (
    AAC,
    MP4,
    encode,
    encode_piped,
    joined_pictures,
    part_of,
    reading_own_files,
    require_whole,
)
from matchreel.render.footage import Footage
from matchreel.render.graphics import Graphics
from matchreel.render.lettering import as_bt601
from matchreel.render.options import Style
from matchreel.render.picture import Framing
from matchreel.render.scenes import Scene, texts_on
from matchreel.render.segments import Picture
from matchreel.render.sound import SAMPLE_RATE, levelled, limited
from matchreel.render.takes import Take
from matchreel.settings import get_settings
from matchreel.transcripts.cues import moved_later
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
    scenes: Sequence[Scene],
    style: Style,
    brand: Brand | None,
    draft: Video,
    scratch: Path,
    on_progress: OnProgress,
) -> None:
    takes = [scene.take for scene in scenes]
    footage, count = takes[0].footage, sum(take.count for take in takes)
    works: list[WeightedWork] = []
    streams, tags = [], {}
    if footage.info.video:
        pictures = _pictures(scenes, style, brand, scratch)
        # The longest first, so that the encoders end together.
        works += sorted(((it.scene.take.count, it.make) for it in pictures), key=lambda work: -work[0])
        segments = [(picture, segment) for picture in pictures for segment in picture.segments]
        durations_s = [float((end - first) / footage.rate) for _, (first, end) in segments]
        streams.append(
            joined_pictures([picture.path_of(it) for picture, it in segments], durations_s, scratch)
        )
    if any(take.sound for take in takes):
        sound = scratch / "sound.m4a"
        # First, or in a long reel it would still be running alone when the picture is done.
        works.insert(0, (_SOUND_WEIGHT * count, partial(_sound, takes, style, sound)))
        streams.append(ffmpeg.input(str(sound)).audio)
    run_all(works, min(get_settings().threads, _ENCODERS_AT_ONCE), part_of(on_progress, 0, _ENCODING_SHARE))
    if draft.captions:
        captions = (
            cue
            for scene, at_s in zip(scenes, starts_s(scenes), strict=True)
            if scene.analysis
            for cue in moved_later(captions_for(scene.analysis.transcript, scene.take.cut), at_s)
        )
        draft.captions.write_bytes(to_webvtt(captions).encode())
        tags = {"metadata": f"comment={side_file_tag(draft.captions)}"}
    joined, duration_s = scratch / "joined.mp4", float(count / footage.rate)
    with reading_own_files():
        output = ffmpeg.output(*streams, str(joined), c="copy", **MP4, **tags)
        encode(output, footage.source, duration_s, part_of(on_progress, _ENCODING_SHARE, 1))
    require_whole(joined.replace(draft.path), len(streams), duration_s)


def starts_s(scenes: Sequence[Scene]) -> list[float]:
    frames = accumulate((scene.take.count for scene in scenes[:-1]), initial=0)
    return [round(float(frame / scenes[0].take.footage.rate), 4) for frame in frames]


def _pictures(scenes: Sequence[Scene], style: Style, brand: Brand | None, scratch: Path) -> list[Picture]:
    """They take the size of the largest file, as it is at its best take."""
    own: dict[int, Framing] = {}
    for take in sorted((it.take for it in scenes if it.analysis), key=lambda take: -take.cut.score):
        if id(take.footage) not in own:
            own[id(take.footage)] = Framing.of(take.footage.video_at(take.cut.peak_s), style)
    largest = max(own.values(), key=lambda framing: math.prod(framing.decoded))
    canvas, pictures = largest.canvas, []
    if brand:
        largest = replace(largest, bars=as_bt601(brand.colour))
    graphics = Graphics(
        canvas, brand, has_captions=style.captions == "burn", reshaped=style.shape != "source"
    )
    for place, scene in enumerate(scenes):
        folder, framing = scratch / f"part-{place}", largest
        if not (scene.analysis or scene.card):
            whole = Framing(canvas, canvas, canvas, canvas, canvas[0] / canvas[1])
            pictures.append(Picture(scene, whole, None, [], folder))
            continue
        if style.shape != "source" and style.fit == "crop":  # Each file fills the shape, whatever its own.
            framing = replace(own[id(scene.take.footage)], scaled=canvas, canvas=canvas)
        texts = texts_on(scene, graphics, style, branded=brand is not None, crops=framing.crops)
        pictures.append(Picture(scene, framing, graphics if texts or brand else None, texts, folder))
    return pictures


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
