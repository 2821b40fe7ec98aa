"""Packs a recording's speech into Whisper's 30 s windows, each of which costs the same however full."""

import numpy as np

from matchreel.detection.evidence import Floats
from matchreel.detection.series import running_max, running_mean

Window = list[tuple[float, float]]

FRAME_S = 0.032
WINDOW_S = 30
# Lower than Silero's usual 0.5, since a roar or a scream is where the words matter most.
_SPEECH_PROBABILITY = 0.35
_PADDING_FRAMES = 12
_WINDOW_FRAMES = int(WINDOW_S / FRAME_S) - 1
_CUT_WITHIN_FRAMES = 100
# Bounds how far from its own chunk a window reaches.
_LONGEST_SPAN_FRAMES = int(120 / FRAME_S)


def pack_windows(speech_probability: Floats) -> list[Window]:
    """Windows in time order, cut in pauses. They depend on the whole recording and not on its chunks."""
    smooth = running_mean(speech_probability, 5)
    frames = np.flatnonzero(running_max(smooth, 2 * _PADDING_FRAMES + 1) > _SPEECH_PROBABILITY)
    windows = []
    while len(frames):
        count = min(int(np.searchsorted(frames, frames[0] + _LONGEST_SPAN_FRAMES)), _WINDOW_FRAMES)
        if count < len(frames) and frames[count] == frames[count - 1] + 1:
            earliest = max(1, count - _CUT_WITHIN_FRAMES)
            count = earliest + int(np.argmin(smooth[frames[earliest : count + 1]]))
        stretches = np.split(frames[:count], np.flatnonzero(np.diff(frames[:count]) > 1) + 1)
        windows.append([(_seconds(stretch[0]), _seconds(stretch[-1] + 1)) for stretch in stretches])
        frames = frames[count:]
    return windows


def spoken_s(window: Window) -> float:
    return sum(end_s - start_s for start_s, end_s in window)


def recording_time(window: Window, offset_s: float, *, is_end: bool = False) -> float:
    """Where an instant of the packed window lies in the recording. At a join, an end stays before it."""
    for start_s, end_s in window:
        if offset_s < end_s - start_s + (1e-3 if is_end else -1e-3):
            return round(start_s + max(offset_s, 0), 3)
        offset_s -= end_s - start_s
    return window[-1][1]


def _seconds(frame: int) -> float:
    return round(float(frame * FRAME_S), 3)
