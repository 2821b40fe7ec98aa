"""Examples from folders of clips or stills."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats, Series, running_mean
from matchreel.core.threads import overlapped
from matchreel.datasets.examples import Example
from matchreel.datasets.feature_cache import cached, digest_of
from matchreel.datasets.labelled import Clip
from matchreel.datasets.layouts import STILL_SUFFIXES
from matchreel.errors import LimitExceeded, UnreadableMedia
from matchreel.media.audio import SAMPLE_RATE, levelled, stream_audio
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH, stream_frames
from matchreel.media.probe import probe
from matchreel.media.source import Source, content_digest
from matchreel.models.windows import WINDOW_S
from matchreel.settings import get_settings
from matchreel.signals.sound.loudness import band_levels_db

MAX_CLIP_S = 600
MAX_TOTAL_HOURS = 10
_RANGES = 4
_MOST_DECODERS = 8


def clip_examples(clips: Sequence[Clip], on_progress: OnProgress) -> list[Example]:
    """In the order of their numbers."""
    examples, total_s = [], 0.0
    clips = _grouped(sorted(clips, key=lambda clip: _numbers(clip.path)))
    all_decoded = overlapped(
        lambda clip, _: _decoded(clip.path), clips, min(get_settings().threads, _MOST_DECODERS)
    )
    for done, (clip, decoded) in enumerate(zip(clips, all_decoded, strict=True)):
        on_progress(done / len(clips))
        example = Example(clip.highlight, clip.group, frames=decoded.get("frames"))
        if "sound" in decoded:
            example = replace(example, sound=decoded["sound"], level_db=float(decoded["level_db"]))
        examples.append(example)
        total_s += max(len(decoded.get("sound", ())) / SAMPLE_RATE, len(decoded.get("frames", ())))
        if total_s > MAX_TOTAL_HOURS * 3600:
            raise LimitExceeded(f"the clips last over {MAX_TOTAL_HOURS} hours, the limit for training")
    return examples


def read_background(path: Path) -> Floats:
    if (sound := _decoded(Path(Source.from_path(path).location)).get("sound")) is None:
        raise UnreadableMedia(f"{path} has no sound")
    return sound


def _numbers(path: Path) -> tuple[list[int], str]:
    return [int(number) for number in re.findall(r"\d+", path.stem)], path.as_posix()


def _grouped(clips: list[Clip]) -> list[Clip]:
    """With only one group, ranges of numbers stand in for groups: near numbers are often near copies."""
    if len({clip.group for clip in clips}) > 1:
        return clips
    ranges = {clip: place * _RANGES // len(clips) for place, clip in enumerate(clips)}
    if len({(number, clip.highlight) for clip, number in ranges.items()}) < 2 * _RANGES:
        folders = defaultdict(list)  # Each folder counts by itself.
        for clip in clips:
            folders[clip.path.parent].append(clip)
        ranges = {clip: n * _RANGES // len(run) for run in folders.values() for n, clip in enumerate(run)}
    return [replace(clip, group=f"range {ranges[clip] + 1}") for clip in clips]


def _decoded(path: Path) -> Series:
    if path.suffix.lower() in STILL_SUFFIXES:
        return _decode_still(path)
    return cached("decoded", digest_of(content_digest(path)), partial(_decode_media, path))


def _decode_still(path: Path) -> Series:
    try:
        with Image.open(path, formats=("JPEG", "PNG")) as image:
            grey = image.convert("L").resize((FRAME_WIDTH, FRAME_HEIGHT), Image.Resampling.BOX)
    except (OSError, Image.DecompressionBombError) as error:
        raise UnreadableMedia(f"cannot read {path}: {error}") from error
    return {"frames": np.asarray(grey)[None]}


def _decode_media(path: Path) -> Series:
    source = Source(str(path.resolve()), str(path))
    info = probe(source)
    streams = {"sound": stream_audio(source, info, None, MAX_CLIP_S)}
    decoded: Series = {}
    for kind, blocks in (
        streams | ({"frames": stream_frames(source, info, MAX_CLIP_S)} if info.video else {})
    ).items():
        for block in blocks:
            if kind in decoded:
                raise LimitExceeded(
                    f"{path} is over {MAX_CLIP_S // 60} minutes, the limit for a clip: "
                    "label it with a CSV instead"
                )
            decoded[kind] = block
    if (sound := decoded.get("sound")) is not None:
        length = max(len(sound), WINDOW_S * SAMPLE_RATE)
        levels = band_levels_db(np.resize(sound, length - length % SAMPLE_RATE))
        decoded["level_db"] = np.array(running_mean(levels, WINDOW_S).max())
        decoded["sound"] = np.resize(levelled(sound), length).astype(np.float16)
    return decoded
