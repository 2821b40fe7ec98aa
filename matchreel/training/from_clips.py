"""Training from folders of clips or stills: the audio gradient boosting and the CNNs."""

from functools import partial

from matchreel.core.progress import OnTask
from matchreel.datasets.clip_examples import clip_examples, read_background
from matchreel.datasets.labelled import Dataset
from matchreel.errors import InvalidInput
from matchreel.evaluation.clip_scores import held_out_figures
from matchreel.options import Options
from matchreel.training.clip_trainers import describe_negatives, trainers_for
from matchreel.training.plan import Fitted, Plan


def fit_to_clips(dataset: Dataset, options: Options, plan: Plan, on_task: OnTask) -> Fitted:
    """The figures leave out one group at a time. The model itself then learns from all the clips."""
    if options.method.trained_part:
        raise InvalidInput(
            f"the {options.recipe} recipe learns from whole labelled recordings, not from clips"
        )
    background = [read_background(path) for path in plan.background]
    examples = clip_examples(dataset.clips, partial(on_task, "Decoding clips"))
    trainers = trainers_for(examples, options)
    parts: dict[str, bytes] = {}
    scores = {}
    for trainer in trainers:
        report = partial(on_task, f"Fitting {trainer.model.name}")
        parts |= trainer.fit(examples, background, plan.seed, report)
        if plan.hold_out != 0:
            report = partial(on_task, f"Scoring {trainer.model.name} on groups left out")
            scores[trainer.model.name] = trainer.held_out_scores(examples, background, plan.seed, report)
    groups = sorted({example.group for example in examples})
    highlights = [clip for clip in dataset.clips if clip.highlight]
    data = (
        f"{len(examples)} clips or stills ({', '.join(groups[:20])}), of which {len(highlights)} are "
        f"highlights: those in {', '.join(sorted({clip.path.parent.name for clip in highlights}))}."
    )
    figures = {"groups_left_out": held_out_figures(examples, scores)} if scores else {}
    return Fitted(parts, data + describe_negatives(trainers, plan), figures)
