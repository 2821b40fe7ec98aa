"""Scores the commentary against a sport's descriptions of what is and is not a highlight."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats, Mask, Series, join_series, sigmoid
from matchreel.models.catalog import zero_shot_repository
from matchreel.signals.speech.transcript import FIRST_TRANSCRIPT
from matchreel.signals.stage import Context, Input, Request, Signal, Weighting
from matchreel.signals.text.look_for import search
from matchreel.transcripts.cues import words_between

_LANGUAGES = ("en",)
_NOTHING_SAID = -4.0
# Naming costs a pass for each event, so only blocks with these log-odds get it.
_WORTH_NAMING = 5.0


class _Questions(NamedTuple):
    repository: str
    block_s: float
    opening: str
    is_search: bool
    highlights: tuple[str, ...]
    ordinary: tuple[str, ...] = ()
    events: tuple[str, ...] = ()


def _questions(request: Request) -> _Questions:
    options = request.options
    sport = options.method.descriptions or request.sport
    common = (zero_shot_repository(options), options.method.block_s, sport.opening)
    if options.look_for:
        return _Questions(*common, True, options.look_for)
    return _Questions(*common, False, sport.highlights, sport.ordinary, tuple(sport.events.values()))


def _import_transformers() -> None:
    import matchreel.models.entailment  # noqa: F401


def _run(context: Context[_Questions]) -> Series:
    """`events` has, for each second, the probability of each of the sport's events or of each wish."""
    from matchreel.models.entailment import entailment

    asked, block_s = context.settings, context.settings.block_s
    if asked.is_search:
        return search(context, asked.highlights, asked.opening, asked.repository)
    middles_s = np.arange(context.start_s, context.end_s) + 0.5
    blocks, block_of_second = np.unique(middles_s // block_s, return_inverse=True)
    from_s, until_s = context.start_s - block_s, context.end_s + block_s
    words = context.output(FIRST_TRANSCRIPT).readable_in(_LANGUAGES)
    cues = [cue for cue in words.cues if from_s <= cue.end_s and cue.start_s <= until_s]
    texts = np.array(
        [words_between(cues, block * block_s, (block + 1) * block_s) for block in blocks], object
    )

    def ask(which: Mask, descriptions: Iterable[str]) -> Floats:
        statements = [f"{asked.opening} {description}" for description in descriptions]
        return entailment(asked.repository, list(texts[which]), statements, context.progress)

    spoken, count = texts != "", len(asked.highlights)
    margin = np.full(len(blocks), _NOTHING_SAID)
    events = np.zeros((len(blocks), len(asked.events)), np.float32)
    borne_out = ask(spoken, (*asked.highlights, *asked.ordinary))
    margin[spoken] = borne_out[:, :count].max(axis=1) - borne_out[:, count:].max(axis=1)
    events[margin > _WORTH_NAMING] = sigmoid(ask(margin > _WORTH_NAMING, asked.events))
    return {"score": sigmoid(margin)[block_of_second], "events": events[block_of_second]}


ZERO_SHOT = Signal(
    name="zero_shot",
    label="Meaning of the words",
    reason="the commentary describes it",
    run=_run,
    output=dict,
    inputs=(Input(FIRST_TRANSCRIPT),),
    settings=_questions,
    queue="gpu",
    framework=_import_transformers,
    join_chunks=join_series,
    weighting=Weighting(weight=0.6, response_s=(-2, 12), floor=-0.9, scale=4.5, neutral=2),
    languages=_LANGUAGES,
    look_ahead_s=15,
    cost=20,
    version=2,
)
