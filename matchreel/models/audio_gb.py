"""Gradient boosting over YAMNet's classes: how much each second sounds like a highlight.

It sees a few groups of classes, each allowed to push the score one way only. Given all classes or the
embeddings, it learns to tell the venues apart, and fails on a new sport.
"""

import numpy as np

from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE, levels_db
from matchreel.models.files import Models
from matchreel.models.trees import Trees
from matchreel.models.windows import QUIET_DB, WINDOW_S
from matchreel.models.yamnet import FRAME_HOP, FRAME_LENGTH

PART = "audio_gb.safetensors"
CONTEXT_S = 3

CROWD = [58, 61, 62, 64]  # Clapping, Cheering, Applause, Crowd
MUSIC = [132]
# Stored trees refer to these by position: other groups need another name for PART.
CLASS_GROUPS = (
    ([6, 8, 9, 11], +1),  # Shout, Whoop, Yell, Screaming
    (CROWD, +1),
    ([24, 25, 27], -1),  # Singing, Choir, Chant
    (MUSIC, -1),
    ([507, 509, 514, 515], -1),  # Noise, Static, White noise, Pink noise
)


def features(logits: Floats, samples: Floats) -> Floats:
    """For each second, each group's mean logit over the 5 s around it. NaN where the second is silent."""
    audible = levels_db(samples) > QUIET_DB
    centres = np.arange(len(logits)) * FRAME_HOP + FRAME_LENGTH // 2
    # Silence has extreme logits, which would drown those of the sound beside it.
    heard = audible[np.minimum(centres // SAMPLE_RATE, len(audible) - 1)]
    groups = np.stack([logits[heard][:, classes].mean(axis=1) for classes, _ in CLASS_GROUPS], axis=1)
    middles = (np.arange(len(audible)) + 0.5) * SAMPLE_RATE
    reach = WINDOW_S * SAMPLE_RATE / 2
    first, last = np.searchsorted(centres[heard], [middles - reach, middles + reach])
    sums = np.pad(groups.cumsum(axis=0, dtype=np.float64), ((1, 0), (0, 0)))
    return (sums[last] - sums[first]) / np.where(audible & (last > first), last - first, np.nan)[:, None]


def score_features(rows: Floats, models: Models) -> Floats:
    scores = Trees.from_bytes(models.read(PART)).probability(rows)
    return np.where(np.isnan(rows[:, 0]), 0, scores).astype(np.float32)


def score_seconds(logits: Floats, samples: Floats, models: Models) -> Floats:
    """0 to 1 for each second of `samples`, given YAMNet's logits for them."""
    return score_features(features(logits, samples), models)
