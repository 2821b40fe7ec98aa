"""Packs a recording's speech into Whisper's 30 s windows, each of which costs the same however full."""

import numpy as np

from matchreel.core.series import Floats, running_max, running_mean
from matchreel.transcripts.cues import Cue

Window = list[tuple[float, float]]

FRAME_S = 0.032
# Short of Whisper's 30 s, so that silence follows the last word.
WINDOW_S = 29
# Lower than Silero's usual 0.5, since a roar or a scream is where the words matter most.
_SPEECH_PROBABILITY = 0.35
_PADDING_FRAMES = 12
_WINDOW_FRAMES = int(WINDOW_S / FRAME_S) - 1
_CUT_WITHIN_FRAMES = 64
_LONG_PAUSE_S = 2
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
        windows.append([(_seconds(int(it[0])), _seconds(int(it[-1]) + 1)) for it in stretches])
        frames = frames[count:]
    return windows


def spoken_s(window: Window) -> float:
    return sum(end_s - start_s for start_s, end_s in window)


def place_words(window: Window, start_s: float, end_s: float, text: str) -> list[Cue]:
    """Text heard in a part of the packed window, on the recording's clock.

    Where a long pause was cut out of that part, the words are shared out on both sides of it.
    """
    end_s = min(max(end_s, FRAME_S), spoken_s(window))
    start_s = max(min(start_s, end_s - FRAME_S), 0)
    words, cues, offset_s = text.split(), list[Cue](), 0.0
    for from_s, until_s in window:
        shift_s, next_offset_s = from_s - offset_s, offset_s + until_s - from_s
        first_s, last_s = max(start_s, offset_s), min(end_s, next_offset_s)
        first, last = (round(len(words) * (at_s - start_s) / (end_s - start_s)) for at_s in (first_s, last_s))
        if first_s < last_s and first < last:
            cue = Cue(
                start_s=round(first_s + shift_s, 3),
                end_s=round(last_s + shift_s, 3),
                text=" ".join(words[first:last]),
            )
            if cues and cue.start_s - cues[-1].end_s < _LONG_PAUSE_S:
                cue = Cue(start_s=cues[-1].start_s, end_s=cue.end_s, text=f"{cues.pop().text} {cue.text}")
            cues.append(cue)
        offset_s = next_offset_s
    return cues


def _seconds(frame: int) -> float:
    return round(float(frame * FRAME_S), 3)
