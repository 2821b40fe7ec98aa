"""Trains the commentary model on transcripts with SoccerNet's labels.

Each network leaves out a different fifth of the matches. What it makes of those, as transcribed and
with errors added, whole and in excerpts, is all that the stacker, the threshold and the reel's spans are
fitted to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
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
from matchreel.models.commentary.stacker import Prediction
from matchreel.models.commentary.words import Words
from matchreel.render.spans import SPANS_PART, LearnedSpans
from matchreel.settings import get_settings
from matchreel.training.commentary.corpus import Corpus
from matchreel.training.commentary.network import train_network
from matchreel.training.commentary.reel_spans import learn_spans
from matchreel.training.commentary.stacker import Example, fit_stacker
from matchreel.transcripts.reading import read_transcript

FOLDS, NETWORKS = 5, 4
ERROR_RATE = 0.3
_EXCERPTS_EACH, _EXCERPT_S = 4, (30, 300)
_THRESHOLDS = np.arange(0.15, 0.6, 0.01)
# F1 is flat around its best, and an editor drops a clip more easily than finds one.
_F1_TO_SPARE = 0.005

Fit = tuple[dict[str, bytes], dict[str, Any]]
"""The model's parts, and its figures in cross-validation."""


@dataclass(frozen=True)
class _OutOfFold:
    """A recording, as read by the network that left it out."""

    recording: LabelledRecording
    fold: int
    duration_s: float
    clean: Prediction
    noisy: Prediction
    excerpts: list[Example]

    @property
    def examples(self) -> list[Example]:
        return [(self.clean, self.recording.labels), (self.noisy, self.recording.labels), *self.excerpts]


def fit_commentary(
    recordings: Sequence[LabelledRecording],
    *,
    seed: int = 0,
    passes: float = 10,
    on_progress: OnProgress = ignore_progress,
) -> Fit:
    torch.set_num_threads(get_settings().threads)
    corpus = Corpus.read(recordings)
    # In the data's own order, so that each fold has every league.
    fold_of = deal_folds((one.match for one in corpus.recordings), FOLDS)
    folds = [fold_of[one.match] for one in corpus.recordings]

    def report(fold: int, fraction: float) -> None:
        on_progress(0.95 * (fold + fraction) / NETWORKS)

    networks = [
        train_network(
            [
                transcript
                for transcript, its_fold in zip(corpus.transcripts, folds, strict=True)
                if its_fold != fold
            ],
            corpus.vectors,
            corpus.add_noise,
            passes=passes,
            seed=seed * FOLDS + fold,
            on_progress=partial(report, fold),
        )
        for fold in range(NETWORKS)
    ]
    return _stack(corpus, networks, list(_read_unseen(corpus, folds, networks, seed)), seed)


def _stack(corpus: Corpus, networks: Sequence[Weights], unseen: Sequence[_OutOfFold], seed: int) -> Fit:
    stackers = {
        fold: fit_stacker([it for one in unseen if one.fold != fold for it in one.examples], seed)
        for fold in {one.fold for one in unseen}
    }
    clean = [stackers[one.fold].moments(one.clean) for one in unseen]
    noisy = [stackers[one.fold].moments(one.noisy) for one in unseen]
    f1s = np.array([_figures(unseen, clean, threshold)["f1"] or 0 for threshold in _THRESHOLDS])
    threshold = round(float(_THRESHOLDS[f1s >= f1s.max() - _F1_TO_SPARE][0]), 2)
    parts = CommentaryModel(
        {word: place for place, word in enumerate(corpus.vocabulary)},
        Ensemble.of(corpus.vectors, networks),
        fit_stacker([it for one in unseen for it in one.examples], seed),
        threshold,
    ).parts()
    if spans := learn_spans(
        (name_rare_events(choose_clips(moments, one.duration_s, threshold), read_transcript(path)), cut)
        for one, moments in zip(unseen, clean, strict=True)
        if (cut := one.recording.editor_cut) and (path := one.recording.transcript)
    ):
        parts[SPANS_PART] = f"{LearnedSpans(sport='football', events=spans).model_dump_json()}\n".encode()
    return parts, {
        "as transcribed": _figures(unseen, clean, threshold),
        f"with {ERROR_RATE:.0%} simulated errors": _figures(unseen, noisy, threshold),
    }


def _read_unseen(
    corpus: Corpus, folds: Sequence[int], networks: Sequence[Weights], seed: int
) -> Iterator[_OutOfFold]:
    alone = [Ensemble.of(corpus.vectors, [weights]) for weights in networks]
    rows = zip(corpus.recordings, folds, corpus.durations_s, corpus.transcripts, strict=True)
    for place, (recording, fold, duration_s, transcript) in enumerate(rows):
        if fold >= len(networks):
            continue
        random = np.random.default_rng([seed, place])
        read = partial(_read, alone[fold])
        noisy = corpus.add_noise(transcript.words, ERROR_RATE, random)
        excerpts: list[Example] = []
        for length_s in np.geomspace(*_EXCERPT_S, _EXCERPTS_EACH):
            start_s = random.uniform(0, max(duration_s - length_s, 0))
            words = transcript.words.excerpt(start_s, start_s + length_s).without_past()
            labels = [
                replace(it, start_s=it.start_s - start_s, end_s=it.end_s - start_s)
                for it in recording.highlights
            ]
            excerpts.append((read(words, length_s), labels))
        yield _OutOfFold(
            recording, fold, duration_s, read(transcript.words, duration_s), read(noisy, duration_s), excerpts
        )


def _read(ensemble: Ensemble, words: Words, duration_s: float) -> Prediction:
    return Prediction.of(ensemble.curves(words, duration_s), words)


def _figures(unseen: Sequence[_OutOfFold], moments: Sequence[Sequence[Moment]], threshold: float) -> Figures:
    return figures(
        [
            count_hits(
                choose_clips(its_moments, one.duration_s, threshold),
                one.recording.labels,
                max(one.duration_s, one.recording.least_duration_s),
            )
            for one, its_moments in zip(unseen, moments, strict=True)
        ]
    )
