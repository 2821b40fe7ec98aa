"""Fits the audio gradient boosting. It loads TensorFlow, so it runs in the cpu queue's process."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats, Series
from matchreel.datasets.examples import Example, balancing_weights, labels_of
from matchreel.datasets.feature_cache import cached, digest_of
from matchreel.evaluation.clip_models import sound_features, yamnet_features
from matchreel.media.audio import levelled
from matchreel.models.audio_gb import CLASS_GROUPS
from matchreel.models.trees import Trees
from matchreel.training.negatives import hard_negatives, tilted


def fit(
    examples: Sequence[Example], background: Sequence[Floats], seed: int, on_progress: OnProgress
) -> bytes:
    examples = [*examples, *hard_negatives(background, len(examples), seed)]
    conditions = digest_of(seed, *background)
    rows = []
    for done, example in enumerate(examples):
        on_progress(done / len(examples))
        seconds = np.concatenate(
            [yamnet_features(example), _varied_features(example, background, conditions)]
        )
        rows.append(seconds[~np.isnan(seconds[:, 0])])
    counts = np.array([len(seconds) for seconds in rows])
    weights = np.repeat(balancing_weights(examples) / np.maximum(counts, 1), counts)
    model = HistGradientBoostingClassifier(
        max_iter=150,
        learning_rate=0.05,
        max_depth=2,
        min_samples_leaf=40,
        l2_regularization=10,
        max_features=0.5,
        max_bins=32,
        monotonic_cst=[direction for _, direction in CLASS_GROUPS],
        early_stopping=False,
        random_state=seed,
    )
    model.fit(np.concatenate(rows), np.repeat(labels_of(examples), counts), weights / weights.mean())
    return Trees.from_fitted(model).to_bytes()


def _varied_features(example: Example, background: Sequence[Floats], conditions: str) -> Floats:
    """Louder through another microphone, and quieter over background sound."""
    sound = np.asarray(example.sound, np.float32)
    digest = digest_of(sound, conditions)

    def compute() -> Series:
        random = np.random.default_rng(int(digest, 16))
        louder = levelled(tilted(sound, random.uniform(-2, 2))) * 10 ** (random.uniform(3, 10) / 20)
        bed = background[int(random.integers(len(background)))] if background else np.zeros(1)
        bed = np.resize(np.roll(bed, random.integers(len(bed))), len(sound)) * 10 ** (
            random.uniform(-18, -8) / 20
        )
        quieter = levelled(sound + bed) * 10 ** (random.uniform(-8, 0) / 20)
        return {"rows": np.concatenate([sound_features(louder), sound_features(quieter)])}

    return cached("audio_gb_varied", digest, compute)["rows"]
