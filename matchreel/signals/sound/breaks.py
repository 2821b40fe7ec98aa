"""Finds where the match is not on: adverts, studio talk, half-time music, a stream that is starting soon.

A false break loses highlights and a missed one only risks a dull clip, so every bar here is cautious.
"""

import numpy as np

from matchreel.core.series import Floats, Mask, running_mean, runs
from matchreel.evidence import Intervals
from matchreel.signals.sound.yamnet import YAMNET
from matchreel.signals.stage import (
    Context,
    Input,
    Recording,
    Request,
    Stage,
)

# In YAMNet's logits. Real broadcasts' crowds lie over -12 nearly always, and a studio under -14.
_CROWD, _NO_CROWD = -10.5, -13.0
_UNDER_MEDIAN_CROWD = 4.0
_MUSIC, _SPEECH = 0.0, -3.0
_SMOOTHING_S, _MAJORITY_S = 5, 21
_SHORTEST_BREAK_S = 25
# Where a crowd is heard only in bursts, or only briefly, its absence says nothing.
_LONG_CROWD_S = 60
_LEAST_SHARE_IN_LONG_CROWD = 0.7
_LEAST_SHARE_BESIDE_TALK = 0.2


def find_breaks(scene: Floats, *, has_crowd: bool = True) -> Mask:
    """For each second. `scene` has the logits of a crowd, music and speech in each, and NaN in silence."""
    audible = np.flatnonzero(~np.isnan(scene[:, 0]))
    in_break = np.zeros(len(scene), bool)
    if not len(audible):
        return in_break
    crowd, music, speech = (running_mean(column, _SMOOTHING_S) for column in scene[audible].T)
    is_music = (music > _MUSIC) & (crowd < _CROWD)
    away = _away_from_stadium(crowd, is_music) if has_crowd else None
    # With no crowd to go by, talk over music may well be the match.
    off = is_music & (speech < _SPEECH) if away is None else away
    for first, end in runs(_mostly(off)):
        start_s, end_s = audible[first], audible[end - 1] + 1
        in_break[start_s:end_s] = end_s - start_s >= _SHORTEST_BREAK_S
    return in_break


def _away_from_stadium(crowd: Floats, is_music: Mask) -> Mask | None:
    """None unless a crowd is this recording's steady background."""
    in_stadium = _mostly(crowd > _CROWD)
    steady_s = sum(end - first for first, end in runs(in_stadium) if end - first >= _LONG_CROWD_S)
    if steady_s <= _LEAST_SHARE_IN_LONG_CROWD * in_stadium.sum():
        return None
    no_crowd = crowd < min(_NO_CROWD, float(np.median(crowd[in_stadium])) - _UNDER_MEDIAN_CROWD)
    if steady_s < _LEAST_SHARE_BESIDE_TALK * (steady_s + (no_crowd & ~is_music).sum()):
        return None
    return no_crowd | is_music


def _mostly(holds: Mask) -> Mask:
    """Unlike a mean of the logits, a majority leaves a sharp change where it is."""
    return running_mean(holds.astype(np.float32), _MAJORITY_S) > 0.5


def _run(context: Context[bool]) -> Intervals:
    return Intervals(runs(find_breaks(context.output(YAMNET)["scene"], has_crowd=context.settings)))


def leaves_out_breaks(request: Request, _: Recording) -> bool:
    options = request.options
    return YAMNET.name in request.signals and not (options.keep_breaks or options.method.as_published)


BREAKS = Stage(
    name="breaks",
    label="Finding breaks",
    run=_run,
    output=Intervals,
    inputs=(Input(YAMNET),),
    settings=lambda request: request.sport.crowd,
    cost=0.1,
)
