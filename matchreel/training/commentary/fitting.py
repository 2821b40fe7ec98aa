"""Trains the commentary model on transcripts with SoccerNet's labels.

Each network leaves out a different fifth of the matches. What it makes of those is all that the stacker,
the threshold and the reel's spans are fitted to.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import torch

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.datasets.labelled import LabelledRecording
from matchreel.detectors.clips import choose_clips
from matchreel.evaluation.folds import deal_folds
from matchreel.evaluation.scoring import Figures, count_hits, figures
from matchreel.evidence import Moment
from matchreel.models.commentary.ensemble import Ensemble, Weights
from matchreel.models.commentary.model import CommentaryModel
from matchreel.models.commentary.rare_events import name_rare_events
from matchreel.models.commentary.stacker import Prediction, Stacker
from matchreel.render.spans import SPANS_PART, LearnedSpans
from matchreel.settings import get_settings
from matchreel.training.commentary.corpus import Corpus
from matchreel.training.commentary.network import train_network
from matchreel.training.commentary.reel_spans import learn_spans
from matchreel.training.commentary.stacker import fit_stacker
from matchreel.training.commentary.unseen import ERROR_RATE, Unseen, read_unseen

FOLDS, NETWORKS = 5, 4
_THRESHOLDS = np.arange(0.15, 0.6, 0.01)
# F1 is flat around its best, and an editor drops a clip more easily than finds one.
_F1_TO_SPARE = 0.003

Fit = tuple[dict[str, bytes], dict[str, Any]]
"""The model's parts, and its figures in cross-validation."""
_Read = Sequence[tuple[Unseen, list[Moment]]]


def fit_commentary(
    recordings: Sequence[LabelledRecording],
    *,
    seed: int = 0,
    passes: float = 10,
    on_progress: OnProgress = ignore_progress,
) -> Fit:
    torch.set_num_threads(get_settings().threads)
    corpus = Corpus.read(recordings)

    def report(fold: int, fraction: float) -> None:
        on_progress(0.95 * (fold + fraction) / NETWORKS)

    learnt = [_learn_fold(corpus, fold, seed, passes, partial(report, fold)) for fold in range(NETWORKS)]
    return _stack(corpus, [weights for weights, _ in learnt], [it for _, own in learnt for it in own], seed)


def _learn_fold(
    corpus: Corpus, fold: int, seed: int, passes: float, on_progress: OnProgress
) -> tuple[Weights, list[Unseen]]:
    # In the data's own order, so that each fold has every league.
    fold_of = deal_folds((it.recording.match for it in corpus.tellings), FOLDS)
    rows = list(zip(corpus.tellings, corpus.transcripts, strict=True))
    weights = train_network(
        [transcript for telling, transcript in rows if fold_of[telling.recording.match] != fold],
        corpus.vectors,
        corpus.add_noise,
        passes=passes,
        seed=seed * FOLDS + fold,
        on_progress=on_progress,
    )
    network, random = Ensemble.of(corpus.vectors, [weights]), np.random.default_rng([seed, fold])
    return weights, [
        read_unseen(network, fold, telling, transcript.words, corpus.add_noise, random)
        for telling, transcript in rows
        if fold_of[telling.recording.match] == fold
    ]


def _stack(corpus: Corpus, networks: Sequence[Weights], unseen: Sequence[Unseen], seed: int) -> Fit:
    def fitted(without_fold: int | None) -> Stacker:
        return fit_stacker([it for one in unseen if one.fold != without_fold for it in one.examples], seed)

    def moments(one: Unseen, prediction: Prediction) -> list[Moment]:
        return name_rare_events(
            stackers[one.fold].moments(prediction), one.telling.cues, one.telling.language
        )

    stackers = {fold: fitted(fold) for fold in {one.fold for one in unseen}}
    clean = [(one, moments(one, one.clean)) for one in unseen]
    f1s = np.array([_figures(clean, threshold)["f1"] or 0 for threshold in _THRESHOLDS])
    threshold = round(float(_THRESHOLDS[f1s >= f1s.max() - _F1_TO_SPARE][0]), 2)
    parts = CommentaryModel(
        {word: place for place, word in enumerate(corpus.vocabulary)},
        tuple(corpus.languages),
        Ensemble.of(corpus.vectors, networks),
        fitted(None),
        threshold,
    ).parts()
    if spans := learn_spans(
        (choose_clips(its, one.telling.duration_s, threshold), cut)
        for one, its in clean
        if (cut := one.telling.recording.editor_cut)
    ):
        parts[SPANS_PART] = f"{LearnedSpans(sport='football', events=spans).model_dump_json()}\n".encode()
    reads = {
        "as transcribed": [it for it in clean if it[0].telling.language == "en"],
        "untranslated": [it for it in clean if it[0].telling.language != "en"],
        f"with {ERROR_RATE:.0%} simulated errors": [(one, moments(one, one.noisy)) for one in unseen],
    }
    return parts, {name: _figures(read, threshold) for name, read in reads.items() if read}


def _figures(read: _Read, threshold: float) -> Figures:
    return figures(
        [
            count_hits(
                choose_clips(moments, one.telling.duration_s, threshold),
                one.telling.recording.labels,
                max(one.telling.duration_s, one.telling.recording.least_duration_s),
            )
            for one, moments in read
        ]
    )
