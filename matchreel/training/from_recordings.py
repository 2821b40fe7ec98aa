"""Training from whole labelled recordings, with one trainer for each recipe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from matchreel.choices import RecipeName
from matchreel.core.progress import OnProgress, OnTask
from matchreel.datasets.clip_examples import read_background
from matchreel.datasets.gathering import gather
from matchreel.datasets.labelled import Dataset, LabelledEvidence, LabelledRecording
from matchreel.datasets.recording_examples import recording_examples
from matchreel.detectors.costa import Variant
from matchreel.detectors.deciding import signals_wanted
from matchreel.evaluation.folds import choose_held_out, split
from matchreel.evaluation.outcomes import count_model_hits
from matchreel.evaluation.scoring import Counts, figures
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.pipeline.processes import child_process
from matchreel.training.clip_trainers import describe_negatives, trainers_for
from matchreel.training.costa import fit_costa
from matchreel.training.fusion import fit_fusion, signal_parts
from matchreel.training.fusion_table import MOST_EVENTS
from matchreel.training.plan import Fitted, Plan

# The built-in commentary model learnt from 261 matches. With far fewer, building on it is the safer way.
LEAST_MATCHES_FOR_COMMENTARY = 200

Parts = dict[str, bytes]
Recordings = Sequence[LabelledRecording]


@dataclass(frozen=True)
class _Training:
    options: Options
    plan: Plan
    base: Models
    on_task: OnTask

    def task(self, name: str) -> OnProgress:
        return partial(self.on_task, name)

    def model_with(self, parts: Parts) -> Bundle | None:
        parts = signal_parts(self.base) | parts
        return Bundle.unnamed(parts) if parts else None

    def run_signals(self, recordings: Recordings, parts: Parts) -> Iterator[LabelledEvidence]:
        return gather(recordings, self.options, self.model_with(parts), self.task("Running the signals"))


@dataclass(frozen=True)
class RecipeTrainer:
    fit: Callable[[_Training, Recordings], Fitted]
    plan_fields: frozenset[str] = frozenset()
    """The fields of a plan that only such recipes read."""
    compared_with_base: bool = True
    """False where no built-in model can run the recipe."""
    also_scored: Mapping[str, RecipeName] = field(default_factory=dict)
    """Other recipes that its model serves, by their titles in the figures."""


def fit_to_recordings(dataset: Dataset, options: Options, plan: Plan, on_task: OnTask) -> Fitted:
    """The figures are those of the very model that is returned: it never sees the matches held out."""
    recordings, held_out = split(dataset.recordings, plan.hold_out, plan.seed)
    training = _Training(options, plan, Models(plan.model), on_task)
    fitted = TRAINERS[options.recipe].fit(training, recordings)
    matches = sorted({one.match for one in recordings})
    highlights = sum(len(one.highlights) for one in recordings)
    return Fitted(
        fitted.parts,
        data=f"{highlights} highlights in {len(matches)} match{'es' * (len(matches) != 1)}.{fitted.data}",
        figures=fitted.figures | (_score(training, held_out, fitted.parts) if held_out else {}),
        matches=matches,
    )


def _fit_default(training: _Training, recordings: Recordings) -> Fitted:
    commentary = Fitted({})
    if _can_fit_commentary(training, recordings):
        standard = all(
            it.highlight == (it.name in HIGHLIGHT_CLASSES) for one in recordings for it in one.labels
        )
        if standard and not any(one.media for one in recordings):
            return _fit_commentary(training, recordings)
        # A model is too sure of the matches that it learnt from, so the fusion needs others.
        kept = choose_held_out((one.match for one in recordings), seed=training.plan.seed)
        commentary = _fit_commentary(training, [one for one in recordings if one.match not in kept])
        recordings = [one for one in recordings if one.match in kept]
    labelled, sport = training.run_signals(recordings, commentary.parts), training.options.resolved_sport()
    fusion = fit_fusion(labelled, sport, training.plan.seed, training.task("Fitting the fusion"))
    return Fitted(commentary.parts | fusion, figures=commentary.figures)


def _fit_della_santa(training: _Training, recordings: Recordings) -> Fitted:
    options, plan = training.options, training.plan
    background = [read_background(path) for path in plan.background]
    examples = recording_examples(
        recordings, options.audio_track, plan.seed, training.task("Cutting windows")
    )
    trainers = trainers_for(examples, options)
    parts: Parts = {}
    for trainer in trainers:
        parts |= trainer.fit(examples, background, plan.seed, training.task(f"Fitting {trainer.model.name}"))
    return Fitted(parts, describe_negatives(trainers, plan))


def _fit_costa(variants: list[Variant], training: _Training, recordings: Recordings) -> Fitted:
    return Fitted(fit_costa(training.run_signals(recordings, {}), variants, training.plan))


_COSTA_FIELDS = frozenset({"classifier", "rule", "scale"})
TRAINERS: Mapping[RecipeName, RecipeTrainer] = {
    "default": RecipeTrainer(_fit_default),
    "della-santa": RecipeTrainer(_fit_della_santa),
    "costa": RecipeTrainer(
        partial(_fit_costa, ["costa", "costa-audio"]),
        _COSTA_FIELDS,
        compared_with_base=False,
        also_scored={"audio alone": "costa-audio"},
    ),
    "costa-audio": RecipeTrainer(
        partial(_fit_costa, ["costa-audio"]), _COSTA_FIELDS, compared_with_base=False
    ),
}


def _can_fit_commentary(training: _Training, recordings: Recordings) -> bool:
    """Its networks learn SoccerNet's classes from transcripts, and need many matches for that."""
    usable = {one.match for one in recordings if one.transcript and not one.typed}
    wanted = "commentary" in signals_wanted(training.options, training.base)
    return wanted and training.base.own is None and len(usable) >= LEAST_MATCHES_FOR_COMMENTARY


def _fit_commentary(training: _Training, recordings: Recordings) -> Fitted:
    transcribed, report = (
        [one for one in recordings if one.transcript],
        training.task("Fitting the commentary model"),
    )
    return child_process("gpu").call(
        partial(_fit_commentary_in_child, transcribed, training.plan.seed), report
    )


def _fit_commentary_in_child(recordings: Recordings, seed: int, on_progress: OnProgress) -> Fitted:
    from matchreel.training.commentary.fitting import fit_commentary

    parts, scored = fit_commentary(recordings, seed=seed, on_progress=on_progress)
    return Fitted(parts, figures={"commentary_cross_validation": scored})


def _score(training: _Training, recordings: Recordings, parts: Parts) -> dict[str, Any]:
    options, base, model = training.options, training.base, training.model_with(parts)
    trainer = TRAINERS[options.recipe]
    runs = {"this model": (options, model)}
    for title, recipe in trainer.also_scored.items():
        runs[title] = (options.model_copy(update={"recipe": recipe}), model)
    if trainer.compared_with_base:
        runs["before"] = (options, base.own)
    scored = {}
    for title, (its_options, bundle) in runs.items():
        labelled = gather(recordings, its_options, bundle, training.task(f"Scoring: {title}"))
        scored[title] = _summary(count_model_hits(labelled, its_options, Models(bundle)))
    matches = {one.match for one in recordings}
    cards = [base.own.card] if base.own else []
    if "commentary" in signals_wanted(options, Models(model)):
        cards += base.cards("commentary")
    seen = {match for card in cards for match in card.matches}
    return {
        "held_out": scored,
        "held_out_matches": sorted(matches),
        "seen_by_earlier_models": len(matches & seen),
    }


def _summary(total: Counts) -> dict[str, Any]:
    rounded = {figure: value and round(value, 4) for figure, value in figures([total]).items()}
    commonest = total.events.most_common(MOST_EVENTS)
    return rounded | {
        "recall_by_event": {name: round(total.found[name] / count, 4) for name, count in commonest}
    }
