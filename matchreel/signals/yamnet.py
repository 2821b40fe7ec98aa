"""What YAMNet hears in a chunk, scored by gradient boosting."""

import math

import numpy as np

from matchreel.detection.evidence import Series
from matchreel.detection.trees import sigmoid
from matchreel.media.audio import SAMPLE_RATE
from matchreel.pipeline.context import Context
from matchreel.recipes import COSTA_CLASSES
from matchreel.signals.audio_gb import CONTEXT_S, score_seconds
from matchreel.signals.yamnet_model import FRAME_HOP, load_yamnet

_MUSIC = 132
# Seconds and frames begin together this often.
_GRID_S = 12


def run(context: Context) -> Series:
    """`classes` has a row for each 0.48 s frame."""
    from_s = max(0, context.start_s - math.ceil(CONTEXT_S / _GRID_S) * _GRID_S)
    samples = context.audio(
        from_s, min(context.end_s + math.ceil(CONTEXT_S) + 1, math.ceil(context.duration_s))
    )
    logits, _ = load_yamnet()(samples)
    first, last = context.start_s - from_s, context.end_s - from_s
    frames_a_second = SAMPLE_RATE / FRAME_HOP
    frames = slice(round(first * frames_a_second), math.ceil(last * frames_a_second - 1e-6))
    music = np.interp(
        np.arange(first, last) * frames_a_second, np.arange(len(logits)), sigmoid(logits[:, _MUSIC])
    )
    return {
        "score": score_seconds(logits, samples, context.job.models)[first:last],
        "music": music.astype(np.float32),
        "classes": sigmoid(logits[frames, COSTA_CLASSES]).astype(np.float32),
    }
