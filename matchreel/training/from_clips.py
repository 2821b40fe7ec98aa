"""Training from folders of clips or stills: the audio gradient boosting and the CNNs."""

from collections.abc import Sequence
from functools import partial

from matchreel.core.progress import OnTask
from matchreel.datasets.labelled import Dataset
from matchreel.detectors.recipes import RECIPES
from matchreel.errors import InvalidInput
from matchreel.options import Options
from matchreel.training import negatives
from matchreel.training.clip_examples import clip_examples, read_background
from matchreel.training.clip_scores import held_out_figures
from matchreel.training.examples import Example
from matchreel.training.learners import LEARNERS, LEAST_OF_EACH_CLASS, Learner
from matchreel.training.plan import Fitted, Plan


def fit_to_clips(dataset: Dataset, options: Options, plan: Plan, on_task: OnTask) -> Fitted:
    """The figures leave out one group at a time. The model itself then learns from all the clips."""
    if RECIPES[options.recipe].trained_part:
        raise InvalidInput(
            f"the {options.recipe} recipe learns from whole labelled recordings, not from clips"
        )
    background = [read_background(path) for path in plan.background]
    examples = clip_examples(dataset.clips, partial(on_task, "Decoding clips"))
    learners = learners_for(examples, options)
    parts, scores = {}, {}
    for learner in learners:
        report = partial(on_task, f"Fitting {learner.name}")
        parts[learner.part] = learner.fit(examples, background, plan.seed, report)
        if plan.hold_out != 0:
            report = partial(on_task, f"Scoring {learner.name} on groups left out")
            scores[learner.name] = learner.held_out_scores(examples, background, plan.seed, report)
    groups = sorted({example.group for example in examples})
    highlights = [clip for clip in dataset.clips if clip.highlight]
    data = (
        f"{len(examples)} clips or stills ({', '.join(groups[:20])}), of which {len(highlights)} are "
        f"highlights: those in {', '.join(sorted({clip.path.parent.name for clip in highlights}))}."
    )
    figures = {"groups_left_out": held_out_figures(examples, scores)} if scores else {}
    return Fitted(parts, data + describe_negatives(learners, plan), figures, matches=[])


def learners_for(examples: Sequence[Example], options: Options) -> list[Learner]:
    wanted = options.signals or RECIPES[options.recipe].signals
    chosen = [learner for learner in LEARNERS if wanted is None or learner.signal in wanted]
    if not chosen:
        raise InvalidInput(f"clips can train only these signals: {', '.join(it.signal for it in LEARNERS)}")
    if able := [learner for learner in chosen if learner.can_learn(examples)]:
        return able
    raise InvalidInput(
        f"training {', '.join(learner.name for learner in chosen)} needs at least {LEAST_OF_EACH_CLASS} "
        "examples of highlights and as many of other play, with sound or picture to match"
    )


def describe_negatives(learners: Sequence[Learner], plan: Plan) -> str:
    if all(learner.takes != "sound" for learner in learners):
        return ""
    return f" Hard negatives: {', '.join([*(path.name for path in plan.background), negatives.DESCRIPTION])}."
