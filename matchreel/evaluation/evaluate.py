"""Scores the detector on labelled data, beside the baselines."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from matchreel.core.progress import OnTask
from matchreel.datasets.gathering import gather
from matchreel.datasets.labelled import Dataset, LabelledRecording
from matchreel.datasets.layouts import load_dataset
from matchreel.datasets.soccernet import with_transcripts
from matchreel.detectors.deciding import check_model, signals_wanted, with_models_sport
from matchreel.errors import InvalidInput, WeightsUnavailable, explaining_files
from matchreel.evaluation.clip_scores import evaluate_clips
from matchreel.evaluation.live import score_live
from matchreel.evaluation.outcomes import Outcome, judge
from matchreel.evaluation.report import Report
from matchreel.evaluation.summary import summarise
from matchreel.models.files import Card, Models
from matchreel.options import Options
from matchreel.streaming.detector import check_live_options


@explaining_files()
def evaluate(
    data: str | Path | Dataset,
    options: Options | None = None,
    *,
    model: str | Path | None = None,
    sample: int | None = None,
    zero_shot_sample: int | None = None,
    live: bool = False,
    seed: int = 0,
    highlights: Sequence[str] = (),
    transcripts: str | None = None,
    on_task: OnTask = lambda task, fraction: None,
) -> Report:
    """Leaves out the matches that the model was trained on. If there are no others, the report says so.

    With `live`, the recordings are also replayed as streams, in place of the slower baselines.

    `sample` and `zero_shot_sample` are numbers of matches. Zero-shot is slow, so as a baseline it reads
    one match, unless the detector runs it anyway. `transcripts` scores only the halves that have a
    `1_asr_NAME.json` or `2_asr_NAME.json`, from that file.
    """
    if (sample is not None and sample < 1) or min(zero_shot_sample or 0, seed) < 0:
        raise InvalidInput("the sample must be 1 or more, and the zero-shot sample and the seed 0 or more")
    dataset = data if isinstance(data, Dataset) else load_dataset(Path(data), highlights)
    if transcripts:
        dataset = with_transcripts(dataset, transcripts)
    model = Path(model) if model else None
    options, models = options or Options(), Models(model)
    if dataset.sport and "sport" not in options.model_fields_set:
        options = options.model_copy(update={"sport": dataset.sport})
    options = with_models_sport(options, models)
    report = Report(
        data=str(dataset.path),
        sport=options.resolved_sport().name,
        recipe=options.recipe,
        model=models.label,
        seed=seed,
        notes=list(dataset.notes),
    )
    if live:
        check_live_options(options)
    if dataset.clips:
        if live:
            raise InvalidInput(f"only whole recordings can be replayed, but {dataset.path} holds clips")
        _score_clips(report, dataset, model, sample, on_task)
        return report
    check_model(options, models)
    signals = signals_wanted(options, models)
    cards = [card for signal in signals for card in models.cards(signal)]
    unseen = _unseen(report, dataset.recordings, [*cards, *([models.own.card] if models.own else [])])
    recordings = _sampled(unseen, sample, seed)
    if not any(one.highlights for one in recordings):
        raise InvalidInput(f"the matches to score in {dataset.path} have no highlight among their labels")
    report.matches = sorted({one.match for one in recordings})
    evaluation = _Evaluation(report, options, on_task)
    found = evaluation.score_detector(recordings, models)
    if live:
        report.live = score_live(recordings, options, model, seed, partial(on_task, "Replaying"))
        return report
    evaluation.score_loudness(recordings)
    if zero_shot_sample is None:
        zero_shot_sample = len(recordings) if "zero_shot" in signals else 1
    spoken = [one for one in recordings if one.media or one.transcript]
    evaluation.score_zero_shot(_sampled(spoken, zero_shot_sample, seed), found)
    return report


@dataclass(frozen=True)
class _Evaluation:
    report: Report
    options: Options
    on_task: OnTask

    def score_detector(self, recordings: Sequence[LabelledRecording], models: Models) -> list[Outcome]:
        found, by_chance = self._run("the detector", recordings, self.options, models)
        self.report.detector = summarise(found, self.report.seed)
        self.report.baselines["random clips"] = summarise(by_chance, self.report.seed)
        return found

    def score_loudness(self, recordings: Sequence[LabelledRecording]) -> None:
        if with_media := [one for one in recordings if one.media]:
            self._score_alone("loudness", with_media)
        else:
            self.report.notes.append("No loudness baseline: the data has no sound.")

    def score_zero_shot(self, recordings: Sequence[LabelledRecording], found: Sequence[Outcome]) -> None:
        if not recordings:
            return
        try:
            self._score_alone("zero_shot", recordings)
        except WeightsUnavailable as error:
            self.report.notes.append(f"No zero-shot baseline: {error}")
            return
        if len(recordings) < len(found):
            names = {one.name for one in recordings}
            same = [outcome for outcome in found if outcome.recording.name in names]
            self.report.baselines["detector, same sample"] = summarise(same, self.report.seed)

    def _score_alone(self, signal: str, recordings: Sequence[LabelledRecording]) -> None:
        name = f"{signal.replace('_', '-')} alone"
        alone = self.options.model_copy(update={"signals": (signal,), "recipe": "default", "threshold": None})
        self.report.baselines[name] = summarise(
            self._run(name, recordings, alone, Models())[0], self.report.seed
        )

    def _run(
        self, name: str, recordings: Sequence[LabelledRecording], options: Options, models: Models
    ) -> tuple[list[Outcome], list[Outcome]]:
        gathered = gather(recordings, options, models.own, partial(self.on_task, f"Scoring {name}"))
        pairs = [
            judge(recording, labelled.evidence, options, models, self.report.seed)
            for recording, labelled in zip(recordings, gathered, strict=True)
        ]
        return [found for found, _ in pairs], [by_chance for _, by_chance in pairs]


def _unseen(
    report: Report, recordings: Sequence[LabelledRecording], cards: Sequence[Card]
) -> Sequence[LabelledRecording]:
    seen = {match for card in cards for match in card.matches} & {one.match for one in recordings}
    unseen = [one for one in recordings if one.match not in seen]
    if not unseen:
        report.seen_in_training = True
        report.notes.append(
            "No fair test: the model's card says that it was trained on every one of these matches."
        )
    elif seen:
        report.notes.append(f"Left out the matches that the model was trained on: {len(seen)}.")
    return unseen or recordings


def _sampled(
    recordings: Sequence[LabelledRecording], count: int | None, seed: int
) -> list[LabelledRecording]:
    """With one seed, a larger sample holds a smaller one."""
    matches = sorted(
        {one.match for one in recordings}, key=lambda match: random.Random(f"{seed} {match}").random()
    )
    chosen = set(matches[:count])
    return [one for one in recordings if one.match in chosen]


def _score_clips(
    report: Report, dataset: Dataset, model: Path | None, sample: int | None, on_task: OnTask
) -> None:
    if sample:
        raise InvalidInput(f"a sample is of matches, but {dataset.path} holds folders of clips")
    report.clips = evaluate_clips(dataset, model, partial(on_task, "Scoring the clips"))
    # A card's data begins with the name of the folder that it was trained on.
    folders = dataset.path.resolve().parts
    if seen := [card.name for card in Models(model).cards() if card.data.partition(":")[0] in folders[-2:]]:
        report.seen_in_training = True
        report.notes.append(
            f"No fair test: the card of the model {seen[0]!r} says that it was trained on these clips. "
            "`matchreel train` gives figures with each group left out."
        )
