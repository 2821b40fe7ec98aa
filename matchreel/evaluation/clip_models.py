"""The audio and video models, run on short examples. Each loads its framework in its own queue's process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats
from matchreel.datasets.examples import Example
from matchreel.datasets.feature_cache import cached, digest_of
from matchreel.media.audio import SAMPLE_RATE
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.models.audio_gb import features, score_features
from matchreel.models.files import Bundle, Models
from matchreel.models.windows import WINDOW_S, window_starts
from matchreel.models.yamnet import load_yamnet
from matchreel.pipeline.processes import child_process
from matchreel.signals.registry import STAGES

_PAN = (FRAME_HEIGHT // 12, FRAME_WIDTH // 8)

Frames = NDArray[np.uint8]


@dataclass(frozen=True)
class ClipModel:
    name: str
    signal: str
    takes: Literal["sound", "frames"]
    score_all: Callable[[Sequence[Example], Bundle | None, OnProgress], Floats]

    @property
    def part(self) -> str:
        return f"{self.name}.safetensors"

    def usable(self, examples: Sequence[Example]) -> list[int]:
        inputs = (one.sound if self.takes == "sound" else one.frames for one in examples)
        return [place for place, taken in enumerate(inputs) if taken is not None]

    def score(self, examples: Sequence[Example], bundle: Bundle | None, on_progress: OnProgress) -> Floats:
        """NaN for an example that lacks what it takes."""
        scores = np.full(len(examples), np.nan)
        if places := self.usable(examples):
            usable = [examples[place] for place in places]
            scores[places] = child_process(STAGES[self.signal].queue).call(
                partial(self.score_all, usable, bundle), on_progress
            )
        return scores


def _score_audio_gb(examples: Sequence[Example], bundle: Bundle | None, on_progress: OnProgress) -> Floats:
    models = Models(bundle)
    return np.array([score_features(yamnet_features(example), models).mean() for example in examples])


def _score_audio_cnn(examples: Sequence[Example], bundle: Bundle | None, on_progress: OnProgress) -> Floats:
    from matchreel.models.audio_cnn import score_sounds

    models = Models(bundle)
    return np.array(
        [score_sounds(_windows(np.asarray(one.sound, np.float32)), models).mean() for one in examples]
    )


def _score_video_cnn(examples: Sequence[Example], bundle: Bundle | None, on_progress: OnProgress) -> Floats:
    from matchreel.models.video_cnn import score_embeddings

    embeddings = frame_embeddings(examples, ignore_progress)
    ends = np.cumsum([len(views) for views in embeddings])
    scores = np.split(score_embeddings(np.concatenate(embeddings), Models(bundle)), ends[:-1])
    # The first half are the example as it is, the rest its mirrored views.
    return np.array([views[: len(views) // 2].mean() for views in scores])


AUDIO_GB = ClipModel("audio_gb", "yamnet", "sound", _score_audio_gb)
AUDIO_CNN = ClipModel("audio_cnn", "audio_cnn", "sound", _score_audio_cnn)
VIDEO_CNN = ClipModel("video_cnn", "video_cnn", "frames", _score_video_cnn)
CLIP_MODELS = (AUDIO_GB, AUDIO_CNN, VIDEO_CNN)


def sound_features(samples: Floats) -> Floats:
    return features(load_yamnet()(samples)[0], samples)


def yamnet_features(example: Example) -> Floats:
    sound = np.asarray(example.sound, np.float32)
    return cached("audio_gb", digest_of(sound), lambda: {"rows": sound_features(sound)})["rows"]


def frame_embeddings(examples: Sequence[Example], on_progress: OnProgress) -> list[Floats]:
    embeddings = []
    for done, example in enumerate(examples):
        on_progress(done / len(examples))
        embeddings.append(_embedded(np.asarray(example.frames)))
    return embeddings


def _windows(sound: Floats) -> Floats:
    starts = window_starts(len(sound) // SAMPLE_RATE, hop_s=2)
    return np.stack([sound[start * SAMPLE_RATE :][: WINDOW_S * SAMPLE_RATE] for start in starts])


def _embedded(frames: Frames) -> Floats:
    from matchreel.models.video_cnn import embed

    digest = digest_of(frames)
    return cached("video_cnn", digest, lambda: {"views": embed(_views(frames, int(digest, 16)))})["views"]


def _views(frames: Frames, seed: int) -> Frames:
    """Each 5 s stack, and then each one mirrored."""
    seconds = np.array(window_starts(len(frames), WINDOW_S))[:, None] + np.arange(WINDOW_S)
    stacks = frames[seconds.clip(max=len(frames) - 1)]
    moving = _panned(frames[0], np.random.default_rng(seed))[None] if len(frames) == 1 else stacks
    return np.concatenate([stacks, moving[..., ::-1]])


def _panned(still: Frames, random: np.random.Generator) -> Frames:
    """A still as a moving camera would give it, with a key frame every other second."""
    padded = np.pad(still, [(reach, reach) for reach in _PAN], mode="reflect")
    corners = random.integers(0, 2 * np.array(_PAN) + 1, (3, 2))[np.arange(WINDOW_S) // 2]
    return np.stack([padded[top : top + FRAME_HEIGHT, left : left + FRAME_WIDTH] for top, left in corners])
