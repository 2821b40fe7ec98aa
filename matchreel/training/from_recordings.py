"""Training from whole labelled recordings, by the default method or by either paper's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from matchreel.core.progress import OnProgress, OnTask
from matchreel.datasets.labelled import Dataset, Recording
from matchreel.datasets.soccernet import HIGHLIGHT_CLASSES
from matchreel.detectors.costa import SCALES, CostaSettings, Variant
from matchreel.detectors.deciding import signals_wanted
from matchreel.evaluation.scoring import Tally, figures
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.pipeline.lanes import LANES
from matchreel.training.clip_examples import read_background
from matchreel.training.costa import fit_costa
from matchreel.training.event_names import MOST_EVENTS
from matchreel.training.from_clips import describe_negatives, learners_for
from matchreel.training.fusion import fit_fusion, signal_parts
from matchreel.training.gathering import gather
from matchreel.training.held_out import choose_held_out, split, tally_model
from matchreel.training.plan import Fitted, Plan
from matchreel.training.recording_examples import recording_examples

# The built-in commentary model learnt from 261 matches. With far fewer, building on it is the safer way.
LEAST_MATCHES_FOR_COMMENTARY = 200

Parts = dict[str, bytes]


def fit_to_recordings(dataset: Dataset, options: Options, plan: Plan, on_task: OnTask) -> Fitted:
    """The figures are those of the very model that is returned: it never sees the matches held out."""
    training, held_out = split(dataset.recordings, plan.hold_out, plan.seed)
    run = _Run(options, plan, Models(plan.model), on_task)
    matches = sorted({one.match for one in training})
    highlights = sum(len(one.highlights) for one in training)
    data = f"{highlights} highlights in {len(matches)} match{'es' * (len(matches) != 1)}."
    if options.recipe == "default":
        parts = run.fit_default(training)
    elif options.recipe == "della-santa":
        parts, negatives = run.fit_della_santa(training)
        data += negatives
    else:
        parts = run.fit_costa(training)
    return Fitted(parts, data, run.figures | (run.score(held_out, parts) if held_out else {}), matches)


@dataclass(frozen=True)
class _Run:
    options: Options
    plan: Plan
    base: Models
    on_task: OnTask
    figures: dict[str, Any] = field(default_factory=dict)

    def fit_default(self, recordings: Sequence[Recording]) -> Parts:
        parts: Parts = {}
        if self._can_fit_commentary(recordings):
            usual = all(
                it.highlight == (it.name in HIGHLIGHT_CLASSES) for one in recordings for it in one.labels
            )
            if usual and not any(one.media for one in recordings):
                return self._fit_commentary(recordings)
            # A model is too sure of the matches that it learnt from, so the fusion needs others.
            kept = choose_held_out((one.match for one in recordings), seed=self.plan.seed)
            parts = self._fit_commentary([one for one in recordings if one.match not in kept])
            recordings = [one for one in recordings if one.match in kept]
        labelled = gather(
            recordings, self.options, self._with(parts), partial(self.on_task, "Running the signals")
        )
        report = partial(self.on_task, "Fitting the fusion")
        return parts | fit_fusion(labelled, self.options.resolved_sport(), self.plan.seed, report)

    def fit_della_santa(self, recordings: Sequence[Recording]) -> tuple[Parts, str]:
        background = [read_background(path) for path in self.plan.background]
        report = partial(self.on_task, "Cutting windows")
        examples = recording_examples(recordings, self.options.audio_track, self.plan.seed, report)
        learners = learners_for(examples, self.options)
        parts = {
            it.part: it.fit(examples, background, self.plan.seed, partial(self.on_task, f"Fitting {it.name}"))
            for it in learners
        }
        return parts, describe_negatives(learners, self.plan)

    def fit_costa(self, recordings: Sequence[Recording]) -> Parts:
        # The recipe runs only beside a classifier, which the signals themselves never read.
        pending = {f"{variant}.json": CostaSettings(scale=1).model_dump_json().encode() for variant in SCALES}
        report = partial(self.on_task, "Running the signals")
        return fit_costa(
            gather(recordings, self.options, self._with(pending), report), self._variants, self.plan
        )

    def score(self, recordings: Sequence[Recording], parts: Parts) -> dict[str, Any]:
        model, recipe = self._with(parts), self.options.recipe
        trials = {"this model": (self.options, model)}
        if recipe == "costa":
            trials["audio alone"] = (self.options.model_copy(update={"recipe": "costa-audio"}), model)
        elif recipe != "costa-audio":
            trials["before"] = (self.options, self.base.own)
        scored = {}
        for name, (options, bundle) in trials.items():
            labelled = gather(recordings, options, bundle, partial(self.on_task, f"Scoring: {name}"))
            scored[name] = _summary(tally_model(labelled, options, Models(bundle)))
        matches = {one.match for one in recordings}
        cards = [self.base.own.card] if self.base.own else []
        if "commentary" in signals_wanted(self.options, Models(model)):
            cards += self.base.cards("commentary")
        seen = {match for card in cards for match in card.matches}
        return {
            "held_out": scored,
            "held_out_matches": sorted(matches),
            "seen_by_earlier_models": len(matches & seen),
        }

    @property
    def _variants(self) -> list[Variant]:
        return ["costa", "costa-audio"] if self.options.recipe == "costa" else ["costa-audio"]

    def _with(self, parts: Parts) -> Bundle | None:
        parts = signal_parts(self.base) | parts
        return Bundle.of(parts, name="trial", data="", terms="") if parts else None

    def _can_fit_commentary(self, recordings: Sequence[Recording]) -> bool:
        """Its networks learn SoccerNet's classes from transcripts, and need many matches for that."""
        usable = {one.match for one in recordings if one.transcript and not one.typed}
        wanted = "commentary" in signals_wanted(self.options, self.base)
        return wanted and self.base.own is None and len(usable) >= LEAST_MATCHES_FOR_COMMENTARY

    def _fit_commentary(self, recordings: Sequence[Recording]) -> Parts:
        report = partial(self.on_task, "Fitting the commentary model")
        transcribed = [one for one in recordings if one.transcript]
        parts, self.figures["commentary_cross_validation"] = LANES["gpu"].call(
            f"{__name__}:_run_commentary_fit", transcribed, self.plan.seed, on_progress=report
        )
        return parts


def _summary(total: Tally) -> dict[str, Any]:
    rounded = {figure: value and round(value, 4) for figure, value in figures([total]).items()}
    commonest = total.events.most_common(MOST_EVENTS)
    return rounded | {
        "recall_by_event": {name: round(total.found[name] / count, 4) for name, count in commonest}
    }


def _run_commentary_fit(recordings: Sequence[Recording], seed: int, on_progress: OnProgress) -> Any:
    from matchreel.training.commentary.fitting import fit_commentary

    return fit_commentary(recordings, seed=seed, on_progress=on_progress)
