"""What YAMNet hears in a chunk, scored by gradient boosting."""

import math

import numpy as np

from matchreel.core.series import Floats, Series, sigmoid
from matchreel.detectors.recipes import COSTA_CLASSES
from matchreel.media.audio import SAMPLE_RATE, levels_db
from matchreel.models.audio_gb import CONTEXT_S, CROWD, MUSIC, score_seconds
from matchreel.models.yamnet import FRAME_HOP, import_tensorflow, load_yamnet
from matchreel.pipeline.context import Context
from matchreel.signals.windows import QUIET_DB

_SPEECH = [0]
# Seconds and frames begin together this often.
_GRID_S = 12

warm_up = import_tensorflow


def run(context: Context) -> Series:
    """`classes` has a row for each 0.48 s frame. `scene` is what `find_breaks` takes."""
    from_s = max(0, context.start_s - math.ceil(CONTEXT_S / _GRID_S) * _GRID_S)
    samples = context.audio(
        from_s, min(context.end_s + math.ceil(CONTEXT_S) + 1, math.ceil(context.duration_s))
    )
    logits, _ = load_yamnet()(samples)
    first, last = context.start_s - from_s, context.end_s - from_s
    frames_a_second = SAMPLE_RATE / FRAME_HOP
    frames = slice(round(first * frames_a_second), math.ceil(last * frames_a_second - 1e-6))

    def by_second(values: Floats) -> Floats:
        places = np.arange(first, last) * frames_a_second
        return np.interp(places, np.arange(len(values)), values).astype(np.float32)

    scene = np.column_stack([by_second(logits[:, group].mean(axis=1)) for group in (CROWD, MUSIC, _SPEECH)])
    scene[levels_db(samples)[first:last] <= QUIET_DB] = np.nan
    return {
        "score": score_seconds(logits, samples, context.job.models)[first:last],
        "music": by_second(sigmoid(logits[:, MUSIC[0]])),
        "classes": sigmoid(logits[frames, COSTA_CLASSES]).astype(np.float32),
        "scene": scene,
    }
