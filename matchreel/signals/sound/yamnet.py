"""What YAMNet hears in a chunk, scored by gradient boosting."""

import math

import numpy as np

from matchreel.core.series import Floats, Series, join_series, sigmoid
from matchreel.media.audio import SAMPLE_RATE, levels_db
from matchreel.models.audio_gb import CONTEXT_S, CROWD, MUSIC, score_seconds
from matchreel.models.windows import QUIET_DB
from matchreel.models.yamnet import FRAME_HOP, import_tensorflow, load_yamnet
from matchreel.signals.stage import (
    Context,
    Signal,
    Weighting,
    no_settings,
)

_SPEECH = [0]
# Speech, Whoop, Singing, Choir, Chant, Whistling, Clapping, Applause, Chatter, Crowd,
# "Air horn, truck horn", Ambulance (siren), Siren, Foghorn, Whistle, Chorus effect
_COSTA_CLASSES = [0, 8, 24, 25, 27, 35, 58, 62, 63, 64, 312, 318, 390, 395, 396, 458]
# Seconds and frames begin together this often.
_GRID_S = 12


def _run(context: Context[None]) -> Series:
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
        "score": score_seconds(logits, samples, context.models)[first:last],
        "music": by_second(sigmoid(logits[:, MUSIC[0]])),
        "classes": sigmoid(logits[frames, _COSTA_CLASSES]).astype(np.float32),
        "scene": scene,
    }


YAMNET = Signal(
    name="yamnet",
    label="Cheering",
    reason="the crowd cheers",
    run=_run,
    output=dict,
    reads="sound",
    settings=no_settings,
    model_parts="audio_gb",
    framework=import_tensorflow,
    join_chunks=join_series,
    weighting=Weighting(weight=0.65, response_s=(0, 6)),
    look_ahead_s=CONTEXT_S,
    cost=5,
)
