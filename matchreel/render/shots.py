"""Where a stretch's shots change, and where the action is, mostly from small grey copies of its frames.

The action is what moves against the background, once the camera's pan is taken out.
"""

from collections.abc import Callable
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from matchreel.core.series import Floats
from matchreel.media.ffmpeg import run_ffmpeg
from matchreel.render.footage import Footage
from matchreel.render.picture import Framing, input_options, steady

SmallFrames = NDArray[np.uint8]
"""[frames, height, width]"""
Places = NDArray[np.int32]

_HEIGHT, _WIDTH = 72, 128
_LEAST_CHANGE = 12
_TIMES_ITS_NEIGHBOURS = 3
_NEIGHBOURS = 2
_KEY_FRAMES_AROUND_S = 15
_REORDERED_FRAMES = 4
_FEWEST_MARKS = 2
"""A splice gives one key frame out of turn, whatever the encoder."""
_MOTION_STEP_S = 0.12
_MEMORY_S = 0.6
_EASING_S = 0.5
_LARGEST_PAN = 8
_NOISE_LEVEL = 12
_COMMANDS = "crop.txt"


def small_frames(footage: Footage, first: int, count: int) -> SmallFrames:
    """The frames that a cut from `first` would show. None at all if the picture has ended."""
    assert footage.info.video
    cheaply = {"skip_loop_filter:v": "all", **input_options(footage.info.video)}
    frames = footage.picture(footage.time_of(first), **cheaply).filter("scale", _WIDTH, _HEIGHT, flags="area")
    output = steady(frames.filter("format", "gray"), footage.rate).output(
        "pipe:", format="rawvideo", vframes=count
    )
    return np.frombuffer(run_ffmpeg(output, footage.source), np.uint8).reshape(-1, _HEIGHT, _WIDTH)


def shot_starts(frames: SmallFrames) -> list[int]:
    """Frames that differ from the last far more than their neighbours do, which a fast pan's do not."""
    coarse = frames[:, ::2, ::2].astype(np.int16)
    change = np.abs(np.diff(coarse, axis=0)).mean(axis=(1, 2))

    def stands_out(place: int) -> bool:
        around = [*change[max(place - _NEIGHBOURS, 0) : place], *change[place + 1 :][:_NEIGHBOURS]]
        return change[place] > _TIMES_ITS_NEIGHBOURS * max(around, default=0)

    return [place + 1 for place in np.flatnonzero(change > _LEAST_CHANGE).tolist() if stands_out(place)]


def shot_starts_in(footage: Footage, first: int, last: int) -> Places:
    """As frames of the file."""
    first = max(first - _NEIGHBOURS - 1, 0)
    count = last + _NEIGHBOURS + 1 - first
    return first + _remembered(
        footage, ("shots", first, count), lambda: shot_starts(small_frames(footage, first, count))
    )


def marked_shot_starts(footage: Footage, first: int, end: int) -> Places | None:
    """Many encoders put a key frame out of turn at each, which tells them with nothing decoded.

    None where those around the stretch come at one pace.
    """

    def out_of_turn() -> list[int]:
        around_s = _KEY_FRAMES_AROUND_S
        keys = footage.key_frames(footage.time_of(first) - around_s, footage.time_of(end) + around_s)
        gaps = np.diff([key.packet for key in keys])
        is_due = gaps >= gaps.max(initial=0) - _REORDERED_FRAMES
        is_due &= is_due.sum() > 1 or len(gaps) <= _FEWEST_MARKS  # One long gap may be only a long shot.
        return [footage.frame_at(footage.start_s + it.shown_s) for it in compress(keys[1:], ~is_due)]

    marked = _remembered(footage, ("marks", first, end), out_of_turn)
    return marked if len(marked) >= _FEWEST_MARKS else None


def crop_edges(footage: Footage, framing: Framing, first: int, count: int) -> Places:
    """For each frame, where the crop that follows the action starts."""
    axis = _cropped_axis(framing)
    whole, kept = framing.decoded[axis], framing.kept[axis]

    def edges() -> Floats:
        seen = small_frames(footage, first, count)
        centres = crop_path(seen.transpose(0, 2, 1) if axis else seen, kept / whole, float(footage.rate))
        return np.clip(np.round(centres * whole - kept / 2), 0, whole - kept)

    return _remembered(footage, ("crop", first, count, axis, whole, kept), edges)


def cropped(frames: Any, edges: Places, framing: Framing, rate: float, scratch: Path) -> Any:
    """ffmpeg must run in `scratch`."""
    lines = (
        f"{max(frame - 0.5, 0) / rate:.4f} crop {'xy'[_cropped_axis(framing)]} {edges[frame]};\n"
        for frame in np.flatnonzero(np.diff(edges, prepend=-1))
    )
    (scratch / _COMMANDS).write_text("".join(lines) or "0 crop x 0;\n")
    return frames.filter("sendcmd", f=_COMMANDS).filter("crop", *framing.kept, exact=1)


def _cropped_axis(framing: Framing) -> int:
    return 0 if framing.kept[0] < framing.decoded[0] else 1


def _remembered(footage: Footage, name: object, measure: Callable[[], ArrayLike]) -> Places:
    if (stored := footage.cache.get((name, footage.rate))) is None:
        stored = np.asarray(measure(), np.int32).tobytes()
        footage.cache.put(((name, footage.rate), stored))
    return np.frombuffer(stored, np.int32)


def crop_path(frames: SmallFrames, share: float, rate: float) -> Floats:
    """The crop's centre in each frame, from 0 to 1 across it. It glides, and jumps only with the shot."""
    borders = [0, *shot_starts(frames), len(frames)]
    return np.concatenate([_shot_path(frames[start:end], share, rate) for start, end in pairwise(borders)])


def _shot_path(frames: SmallFrames, share: float, rate: float) -> Floats:
    from scipy.ndimage import gaussian_filter1d, uniform_filter1d  # Slow, and only a crop needs it.

    step = max(round(_MOTION_STEP_S * rate), 1)
    samples = frames[::step].astype(np.float32)
    if len(samples) < 2:
        return np.full(len(frames), 0.5)
    motion = gaussian_filter1d(
        [_motion(*pair) for pair in pairwise(samples)], _MEMORY_S * rate / step, axis=0
    )
    width = motion.shape[1]
    places = (np.arange(width) + 0.5) / width
    # The camera operator keeps the action near the middle, so the middle wins when in doubt.
    middle = np.exp(-(((places - 0.5) / 0.45) ** 2))
    held = uniform_filter1d(motion, max(round(share * width * 0.8), 1), axis=1, mode="constant")
    pull = ((held + 0.002) * middle) ** 4
    centres = np.clip(pull @ places / pull.sum(axis=1), share / 2, 1 - share / 2)
    each_frame = np.interp(np.arange(len(frames)), (np.arange(len(centres)) + 0.5) * step, centres)
    return gaussian_filter1d(each_frame, _EASING_S * rate, mode="nearest")


def _motion(before: Floats, after: Floats) -> Floats:
    """The share of each column that changed, by neither the pan nor, as a score bug would, standing still."""
    down, across = (_pan(before.mean(axis), after.mean(axis)) for axis in (1, 0))
    panned = np.abs(after - np.roll(before, (down, across), (0, 1)))
    changed = np.minimum(panned, np.abs(after - before)) > _NOISE_LEVEL
    columns = changed[abs(down) : len(changed) - abs(down)].mean(axis=0)
    columns[: abs(across)] = columns[len(columns) - abs(across) :] = 0
    return columns


def _pan(before: Floats, after: Floats) -> int:
    inner = slice(_LARGEST_PAN, -_LARGEST_PAN)
    shifts = sorted(range(-_LARGEST_PAN, _LARGEST_PAN + 1), key=abs)
    return min(shifts, key=lambda shift: float(np.abs(after - np.roll(before, shift))[inner].mean()))
