"""Examples cut from whole recordings: as many windows of ordinary play as of highlights."""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchreel.core.progress import OnProgress
from matchreel.core.series import Series
from matchreel.datasets.examples import Example
from matchreel.datasets.feature_cache import cached, digest_of
from matchreel.datasets.labelled import Label, LabelledRecording
from matchreel.media.audio import SAMPLE_RATE, levels_db, standard_gain, stream_audio
from matchreel.media.frames import stream_frames
from matchreel.media.probe import probe
from matchreel.media.source import Source, content_digest
from matchreel.models.windows import WINDOW_S

MOST_EXAMPLES = 4000
# An instant stands for the action just before it and the reaction after it.
_BEFORE_S, _AFTER_S = 3, 8
_CLEAR_S = 15
_BLOCK_S = 12 * WINDOW_S


def recording_examples(
    recordings: Sequence[LabelledRecording], audio_track: int | None, seed: int, on_progress: OnProgress
) -> list[Example]:
    filmed = [(one, one.media) for one in recordings if one.media]
    examples = []
    for done, (recording, media) in enumerate(filmed):
        on_progress(done / len(filmed))
        settings = (recording.highlights, audio_track, math.ceil(MOST_EXAMPLES / 2 / len(filmed)), seed)
        digest = digest_of(content_digest(media), *settings)
        cut = cached("windows", digest, partial(_cut, Source.from_path(media), *settings))
        for window, highlight in zip(cut["windows"], cut["highlight"], strict=True):
            sound, frames = cut.get(f"sound{window}"), cut.get(f"frames{window}")
            examples.append(Example(bool(highlight), recording.match, sound, frames))
    return examples


def _cut(
    source: Source, highlights: Sequence[Label], audio_track: int | None, most: int, seed: int
) -> Series:
    info = probe(source)
    sound = partial(stream_audio, source, info, audio_track, _BLOCK_S)

    def frames() -> Iterable[NDArray[np.uint8]]:
        return stream_frames(source, info, _BLOCK_S) if info.video else ()

    # Only decoding gives the length and the level, and memory must not grow with the recording.
    levels = np.concatenate([[], *map(levels_db, sound())])
    windows, labels = choose_windows(highlights, len(levels) or sum(map(len, frames())), most, seed)
    gain = standard_gain(levels)
    cut: Series = {"windows": windows, "highlight": labels}
    for window, samples in _pieces(sound(), WINDOW_S * SAMPLE_RATE, windows):
        cut[f"sound{window}"] = (samples * gain).astype(np.float16)
    return cut | {f"frames{window}": stack.copy() for window, stack in _pieces(frames(), WINDOW_S, windows)}


def choose_windows(
    highlights: Sequence[Label], seconds: int, most: int, seed: int
) -> tuple[NDArray[np.intp], NDArray[np.bool_]]:
    """The numbers of some 5 s windows, in order, and whether each is of a highlight."""
    middles = (np.arange(seconds // WINDOW_S) + 0.5) * WINDOW_S
    inside, near = np.zeros((2, len(middles)), bool)
    for label in highlights:
        short = label.end_s - label.start_s < WINDOW_S
        first_s, last_s = label.start_s - _BEFORE_S * short, label.end_s + _AFTER_S * short
        inside |= (first_s <= middles) & (middles <= last_s)
        near |= (first_s - _CLEAR_S <= middles) & (middles <= last_s + _CLEAR_S)
    random = np.random.default_rng(seed)
    count = min(most, max(int(inside.sum()), 1))
    windows = np.sort(
        np.concatenate([random.permutation(np.flatnonzero(kind))[:count] for kind in (inside, ~near)])
    )
    return windows, inside[windows]


def _pieces(
    blocks: Iterable[NDArray[Any]], length: int, wanted: NDArray[np.intp]
) -> Iterator[tuple[int, NDArray[Any]]]:
    pieces = (block[start : start + length] for block in blocks for start in range(0, len(block), length))
    return (
        (window, piece) for window, piece in enumerate(pieces) if window in wanted and len(piece) == length
    )
