"""Trains the models that learn from short examples, each in its own queue's process."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress

import numpy as np

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.datasets.examples import Example, labels_of
from matchreel.errors import InvalidInput
from matchreel.evaluation.clip_models import AUDIO_CNN, AUDIO_GB, VIDEO_CNN, ClipModel
from matchreel.evaluation.folds import fold_masks
from matchreel.models.files import Bundle
from matchreel.options import Options
from matchreel.pipeline.processes import child_process
from matchreel.signals.registry import STAGES
from matchreel.training import negatives
from matchreel.training.plan import Plan

MOST_FOLDS = 5
LEAST_OF_EACH_CLASS = 2

Sounds = Sequence[Floats]


@dataclass(frozen=True)
class ClipTrainer:
    model: ClipModel
    fit_all: Callable[[Sequence[Example], Sounds, int, OnProgress], bytes]

    def can_learn(self, examples: Sequence[Example]) -> bool:
        labels = labels_of(examples)[self.model.usable(examples)]
        return min(int(labels.sum()), int((~labels).sum())) >= LEAST_OF_EACH_CLASS

    def fit(
        self, examples: Sequence[Example], background: Sounds, seed: int, on_progress: OnProgress
    ) -> dict[str, bytes]:
        usable = [examples[place] for place in self.model.usable(examples)]
        weights = child_process(STAGES[self.model.signal].queue).call(
            partial(self.fit_all, usable, background, seed), on_progress
        )
        return {self.model.part: weights}

    def held_out_scores(
        self, examples: Sequence[Example], background: Sounds, seed: int, on_progress: OnProgress
    ) -> Floats:
        """Each example's score from a model that saw nothing of its group."""
        folds = fold_masks([example.group for example in examples], MOST_FOLDS)
        scores = np.full(len(examples), np.nan)

        def report(done: int, fraction: float) -> None:
            on_progress((done + fraction) / len(folds))

        for done, fold in enumerate(folds):
            if self.can_learn(seen := list(compress(examples, ~fold))):
                bundle = Bundle.unnamed(self.fit(seen, background, seed, partial(report, done)))
                scores[fold] = self.model.score(list(compress(examples, fold)), bundle, partial(report, done))
        return scores


# Each imports its framework only once it is in the child process.
def _fit_audio_gb(
    examples: Sequence[Example], background: Sounds, seed: int, on_progress: OnProgress
) -> bytes:
    from matchreel.training.audio_gb import fit

    return fit(examples, background, seed, on_progress)


def _fit_audio_cnn(
    examples: Sequence[Example], background: Sounds, seed: int, on_progress: OnProgress
) -> bytes:
    from matchreel.training.audio_cnn import fit

    return fit(examples, background, seed, on_progress)


def _fit_video_cnn(
    examples: Sequence[Example], background: Sounds, seed: int, on_progress: OnProgress
) -> bytes:
    from matchreel.training.video_cnn import fit

    return fit(examples, seed, on_progress)


_TRAINERS = (
    ClipTrainer(AUDIO_GB, _fit_audio_gb),
    ClipTrainer(AUDIO_CNN, _fit_audio_cnn),
    ClipTrainer(VIDEO_CNN, _fit_video_cnn),
)


def trainers_for(examples: Sequence[Example], options: Options) -> list[ClipTrainer]:
    wanted = options.signals or options.method.signals
    chosen = [it for it in _TRAINERS if not wanted or it.model.signal in wanted]
    if not chosen:
        signals = ", ".join(it.model.signal for it in _TRAINERS)
        raise InvalidInput(f"clips can train only these signals: {signals}")
    if able := [it for it in chosen if it.can_learn(examples)]:
        return able
    raise InvalidInput(
        f"training {', '.join(it.model.name for it in chosen)} needs at least {LEAST_OF_EACH_CLASS} "
        "examples of highlights and as many of other play, with sound or picture to match"
    )


def describe_negatives(trainers: Sequence[ClipTrainer], plan: Plan) -> str:
    if all(it.model.takes != "sound" for it in trainers):
        return ""
    return f" Hard negatives: {', '.join([*(path.name for path in plan.background), negatives.DESCRIPTION])}."
