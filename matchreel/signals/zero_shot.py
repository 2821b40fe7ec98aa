"""Scores the commentary against a sport's descriptions of what is and is not a highlight."""

import numpy as np

from matchreel.detection.evidence import Series
from matchreel.detection.trees import sigmoid
from matchreel.pipeline.context import Context
from matchreel.signals.entailment import entailment
from matchreel.transcripts.cues import words_between
from matchreel.weights.catalog import zero_shot_repository


def run(context: Context) -> Series:
    sport, block_s = context.job.descriptions, context.job.recipe.block_s
    blocks, block_of_second = np.unique(
        (np.arange(context.start_s, context.end_s) + 0.5) // block_s, return_inverse=True
    )
    cues = context.cues()
    texts = [words_between(cues, block * block_s, (block + 1) * block_s) for block in blocks]
    statements = [f"{sport.opening} {description}" for description in (*sport.highlights, *sport.ordinary)]
    logits = entailment(zero_shot_repository(context.job.options), texts, statements, context.progress)[
        ..., 0
    ]
    count = len(sport.highlights)
    score = sigmoid(logits[:, :count].max(axis=1) - logits[:, count:].max(axis=1))
    return {"score": score[block_of_second]}
