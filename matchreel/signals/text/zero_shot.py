"""Scores the commentary against a sport's descriptions of what is and is not a highlight."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats, Series, sigmoid
from matchreel.models.catalog import zero_shot_repository
from matchreel.models.entailment import entailment
from matchreel.pipeline.context import Context
from matchreel.transcripts.cues import words_between

_NOTHING_SAID = -4.0
# Naming costs a pass for each event, so only blocks with these log-odds get it.
_WORTH_NAMING = 5.0


def run(context: Context) -> Series:
    """`events` has, for each second, the probability of each of the sport's events."""
    sport, block_s = context.job.descriptions, context.job.recipe.block_s
    middles_s = np.arange(context.start_s, context.end_s) + 0.5
    blocks, block_of_second = np.unique(middles_s // block_s, return_inverse=True)
    cues = context.cues()
    texts = np.array(
        [words_between(cues, block * block_s, (block + 1) * block_s) for block in blocks], object
    )

    def ask(which: NDArray[np.bool_], descriptions: Iterable[str]) -> Floats:
        statements = [f"{sport.opening} {description}" for description in descriptions]
        repository = zero_shot_repository(context.job.options)
        return entailment(repository, list(texts[which]), statements, context.progress)

    spoken, count = texts != "", len(sport.highlights)
    margin = np.full(len(blocks), _NOTHING_SAID)
    events = np.zeros((len(blocks), len(sport.events)), np.float32)
    borne_out = ask(spoken, (*sport.highlights, *sport.ordinary))
    if sport.is_search:
        margin[spoken], events[spoken] = borne_out.max(axis=1), sigmoid(borne_out)
    else:
        margin[spoken] = borne_out[:, :count].max(axis=1) - borne_out[:, count:].max(axis=1)
        events[margin > _WORTH_NAMING] = sigmoid(ask(margin > _WORTH_NAMING, sport.events.values()))
    return {"score": sigmoid(margin)[block_of_second], "events": events[block_of_second]}
