"""Trains the commentary model on transcripts with SoccerNet's labels.

Each network leaves out a different fifth of the matches. What it makes of those, as transcribed and
misheard, whole and in excerpts, is all that the stacker, the threshold and the reel's spans are fitted to.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import torch

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.datasets.labelled import Recording
from matchreel.detectors.clips import choose_clips
from matchreel.evaluation.scoring import Figures, figures, tally
from matchreel.evidence import Moment
from matchreel.models.commentary.ensemble import Ensemble, Weights
from matchreel.models.commentary.model import CommentaryModel
from matchreel.models.commentary.rare_events import name_rare_events
from matchreel.models.commentary.stacker import Reading
from matchreel.models.commentary.words import Words
from matchreel.render.spans import SPANS_PART, LearnedSpans
from matchreel.settings import get_settings
from matchreel.training.commentary.corpus import Corpus
from matchreel.training.commentary.editor import learn_spans
from matchreel.training.commentary.network_training import train_network
from matchreel.training.commentary.stacker_training import Example, fit_stacker
from matchreel.transcripts.reading import read_transcript

FOLDS, NETWORKS = 5, 4
MISHEARD_RATE = 0.3
_EXCERPTS_EACH, _EXCERPT_S = 4, (30, 300)
_THRESHOLDS = np.arange(0.15, 0.6, 0.01)
# F1 is flat around its best, and an editor drops a clip more easily than finds one.
_F1_TO_SPARE = 0.005

Fit = tuple[dict[str, bytes], dict[str, Any]]
"""The model's parts, and its figures in cross-validation."""


@dataclass(frozen=True)
class _Unseen:
    """A recording, as read by the network that left it out."""

    recording: Recording
    fold: int
    duration_s: float
    clean: Reading
    misheard: Reading
    excerpts: list[Example]

    @property
    def examples(self) -> list[Example]:
        return [(self.clean, self.recording.labels), (self.misheard, self.recording.labels), *self.excerpts]


def fit_commentary(
    recordings: Sequence[Recording],
    *,
    seed: int = 0,
    passes: float = 10,
    on_progress: OnProgress = ignore_progress,
) -> Fit:
    torch.set_num_threads(get_settings().threads)
    corpus = Corpus.read(recordings)
    folds = corpus.folds(FOLDS)

    def report(fold: int, fraction: float) -> None:
        on_progress(0.95 * (fold + fraction) / NETWORKS)

    networks = [
        train_network(
            [lesson for lesson, its_fold in zip(corpus.lessons, folds, strict=True) if its_fold != fold],
            corpus.vectors,
            corpus.mishear,
            passes=passes,
            seed=seed * FOLDS + fold,
            on_progress=partial(report, fold),
        )
        for fold in range(NETWORKS)
    ]
    return _stack(corpus, networks, list(_read_unseen(corpus, networks, seed)), seed)


def _stack(corpus: Corpus, networks: Sequence[Weights], unseen: Sequence[_Unseen], seed: int) -> Fit:
    stackers = {
        fold: fit_stacker([it for one in unseen if one.fold != fold for it in one.examples], seed)
        for fold in {one.fold for one in unseen}
    }
    clean = [stackers[one.fold].moments(one.clean) for one in unseen]
    misheard = [stackers[one.fold].moments(one.misheard) for one in unseen]
    f1s = np.array([_figures(unseen, clean, threshold)["f1"] or 0 for threshold in _THRESHOLDS])
    threshold = round(float(_THRESHOLDS[f1s >= f1s.max() - _F1_TO_SPARE][0]), 2)
    parts = CommentaryModel(
        {word: place for place, word in enumerate(corpus.vocabulary)},
        Ensemble.of(corpus.vectors, networks),
        fit_stacker([it for one in unseen for it in one.examples], seed),
        threshold,
    ).parts()
    if spans := learn_spans(
        (name_rare_events(choose_clips(moments, one.duration_s, threshold), read_transcript(transcript)), cut)
        for one, moments in zip(unseen, clean, strict=True)
        if (cut := one.recording.editor_cut) and (transcript := one.recording.transcript)
    ):
        parts[SPANS_PART] = f"{LearnedSpans(sport='football', events=spans).model_dump_json()}\n".encode()
    return parts, {
        "as transcribed": _figures(unseen, clean, threshold),
        f"with {MISHEARD_RATE:.0%} simulated errors": _figures(unseen, misheard, threshold),
    }


def _read_unseen(corpus: Corpus, networks: Sequence[Weights], seed: int) -> Iterator[_Unseen]:
    alone = [Ensemble.of(corpus.vectors, [weights]) for weights in networks]
    rows = zip(corpus.recordings, corpus.folds(FOLDS), corpus.durations_s, corpus.lessons, strict=True)
    for place, (recording, fold, duration_s, lesson) in enumerate(rows):
        if fold >= len(networks):
            continue
        random = np.random.default_rng([seed, place])
        read = partial(_read, alone[fold])
        misheard = corpus.mishear(lesson.words, MISHEARD_RATE, random)
        excerpts: list[Example] = []
        for length_s in np.geomspace(*_EXCERPT_S, _EXCERPTS_EACH):
            start_s = random.uniform(0, max(duration_s - length_s, 0))
            words = lesson.words.excerpt(start_s, start_s + length_s).without_past()
            labels = [
                replace(it, start_s=it.start_s - start_s, end_s=it.end_s - start_s)
                for it in recording.highlights
            ]
            excerpts.append((read(words, length_s), labels))
        yield _Unseen(
            recording, fold, duration_s, read(lesson.words, duration_s), read(misheard, duration_s), excerpts
        )


def _read(ensemble: Ensemble, words: Words, duration_s: float) -> Reading:
    return Reading.of(ensemble.curves(words, duration_s), words)


def _figures(unseen: Sequence[_Unseen], moments: Sequence[Sequence[Moment]], threshold: float) -> Figures:
    return figures(
        [
            tally(
                choose_clips(its_moments, one.duration_s, threshold),
                one.recording.labels,
                max(one.duration_s, one.recording.least_duration_s),
            )
            for one, its_moments in zip(unseen, moments, strict=True)
        ]
    )
