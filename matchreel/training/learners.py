"""The models that learn from examples, each fitted and scored in its own queue's process."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Literal

import numpy as np

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.models.files import Bundle, Models
from matchreel.pipeline.lanes import LANES
from matchreel.pipeline.stages import STAGES
from matchreel.sports import SignalName
from matchreel.training.examples import Example, groups_of, labels_of

MOST_FOLDS = 5
LEAST_OF_EACH_CLASS = 2


@dataclass(frozen=True)
class Learner:
    name: str
    """Its module in this package, which defines fit and score."""
    signal: SignalName
    takes: Literal["sound", "frames"]

    @property
    def part(self) -> str:
        return f"{self.name}.safetensors"

    def usable(self, examples: Sequence[Example]) -> list[int]:
        return [place for place, example in enumerate(examples) if getattr(example, self.takes) is not None]

    def can_learn(self, examples: Sequence[Example]) -> bool:
        labels = labels_of(examples)[self.usable(examples)]
        return min(labels.sum(), (~labels).sum()) >= LEAST_OF_EACH_CLASS

    def fit(
        self, examples: Sequence[Example], background: Sequence[Floats], seed: int, on_progress: OnProgress
    ) -> bytes:
        usable = [examples[place] for place in self.usable(examples)]
        lane = LANES[STAGES[self.signal].queue]
        return lane.call(f"{__package__}.{self.name}:fit", usable, background, seed, on_progress=on_progress)

    def score(self, examples: Sequence[Example], bundle: Bundle | None, on_progress: OnProgress) -> Floats:
        """NaN for an example that lacks what it takes."""
        scores = np.full(len(examples), np.nan)
        if places := self.usable(examples):
            lane, usable = LANES[STAGES[self.signal].queue], [examples[place] for place in places]
            scores[places] = lane.call(
                f"{__name__}:_score", self.name, usable, bundle, on_progress=on_progress
            )
        return scores

    def held_out_scores(
        self, examples: Sequence[Example], background: Sequence[Floats], seed: int, on_progress: OnProgress
    ) -> Floats:
        """Each example's score from a model that saw nothing of its group."""
        folds = np.unique(groups_of(examples), return_inverse=True)[1] % MOST_FOLDS
        count = int(folds.max()) + 1
        scores = np.full(len(examples), np.nan)
        for fold in range(count):
            seen, unseen = (
                [examples[i] for i in np.flatnonzero(side).tolist()]
                for side in (folds != fold, folds == fold)
            )
            if self.can_learn(seen):
                report = _within(on_progress, fold, count)
                parts = {self.part: self.fit(seen, background, seed, report)}
                bundle = Bundle.of(parts, name="trial", data="", terms="")
                scores[folds == fold] = self.score(unseen, bundle, report)
        return scores


LEARNERS = (
    Learner("audio_gb", "yamnet", "sound"),
    Learner("audio_cnn", "audio_cnn", "sound"),
    Learner("video_cnn", "video_cnn", "frames"),
)


def _within(on_progress: OnProgress, done: int, count: int) -> OnProgress:
    return lambda fraction: on_progress((done + fraction) / count)


def _score(name: str, examples: Sequence[Example], bundle: Bundle | None, on_progress: OnProgress) -> Floats:
    return import_module(f"{__package__}.{name}").score(examples, Models(bundle))
