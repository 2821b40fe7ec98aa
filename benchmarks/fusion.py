"""Scores the fusion on labelled clips that are shuffled and joined into one recording, a sport at a time.

The audio models that hear a sport are trained on the other sports, and kept in FOLDER. Each cell is the AUC
of a curve's mean in each clip, and then that of its seconds.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from unittest import mock

import click
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.staged_speech import write_wav
from matchreel.core.series import Floats, Mask, log_odds
from matchreel.datasets.labelled import Dataset
from matchreel.datasets.layouts import load_dataset
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Evidence
from matchreel.media.audio import SAMPLE_RATE, stream_audio
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.detect import gather_evidence, local_options
from matchreel.pipeline.result import analysis_of
from matchreel.signals.registry import SIGNALS
from matchreel.training.plan import Plan
from matchreel.training.train import train

_SOUND = ("loudness", "yamnet", "audio_cnn")


@dataclass(frozen=True)
class Joined:
    evidence: Evidence
    edges_s: list[int]
    is_highlight: Mask

    @property
    def by_second(self) -> Mask:
        return np.repeat(self.is_highlight, np.diff(self.edges_s))


def _sound(path: Path) -> Floats:
    """Cut to whole seconds, so that no second of the recording has two labels."""
    source = Source.from_path(path)
    sound = np.concatenate(list(stream_audio(source, probe(source), None, 60)))
    return sound[: len(sound) - len(sound) % SAMPLE_RATE]


def _model(data: Path, clips: Dataset, sport: str, folder: Path) -> Path:
    if not (path := folder / f"without-{sport}.zip").exists():
        background = (data / "crowd" / "ambience.ogg", *sorted(data.glob("crowd/chant[1-6].opus")))
        others = replace(clips, clips=tuple(it for it in clips.clips if it.group != sport))
        train(others, path, plan=Plan(hold_out=0, background=background))
    return path


def joined(data: Path, sport: str, folder: Path, options: Options, shuffles: int) -> Iterator[Joined]:
    clips = load_dataset(data / "audio-clips")
    own, model = [it for it in clips.clips if it.group == sport], _model(data, clips, sport, folder)
    sounds = [_sound(it.path) for it in own]
    for seed in range(shuffles):
        order = np.random.default_rng(seed).permutation(len(own))
        write_wav(path := folder / f"{sport}-{seed}.wav", np.concatenate([sounds[it] for it in order]))
        yield Joined(
            gather_evidence(path, options, model=model),
            np.cumsum([0, *(len(sounds[it]) // SAMPLE_RATE for it in order)]).tolist(),
            np.array([own[it].highlight for it in order]),
        )


def _fitted_weights(recordings: Sequence[Joined]) -> dict[str, float]:
    """By logistic regression on the seconds, scaled to the sum of the declared weights."""
    rows = [np.column_stack([log_odds(it.evidence.curves[name]) for name in _SOUND]) for it in recordings]
    rows = [it.clip(FUSION.calmest, FUSION.strongest) for it in rows]
    labels = [it.by_second for it in recordings]
    worth = np.concatenate([np.where(it, 1 / it.sum(), 1 / (~it).sum()) for it in labels])
    table = np.vstack([it - it.mean(axis=0) for it in rows])
    weights = LogisticRegression().fit(table, np.concatenate(labels), worth / worth.mean()).coef_[0].clip(0)
    declared = sum(weighting.weight for name in _SOUND if (weighting := SIGNALS[name].weighting))
    return dict(zip(_SOUND, (weights * declared / weights.sum()).round(2).tolist(), strict=True))


def score_curve(options: Options, weights: dict[str, float], evidence: Evidence) -> Floats:
    """The result's Score curve, with these weights in place of the declared ones."""
    signals = {
        name: replace(it, weighting=replace(it.weighting, weight=weights[name]))
        for name, it in SIGNALS.items()
        if name in weights and it.weighting
    }
    with mock.patch.dict(SIGNALS, signals):
        return np.array(analysis_of(evidence, options, Models()).timeline.score)


def auc_cell(recordings: Sequence[Joined], curve_of: Callable[[Evidence], Floats]) -> str:
    figures = []
    for it in recordings:
        curve = curve_of(it.evidence)
        means = [clip.mean() for clip in np.split(curve, it.edges_s[1:-1])]
        figures.append((roc_auc_score(it.is_highlight, means), roc_auc_score(it.by_second, curve)))
    return " / ".join(f"{it:.3f}" for it in np.mean(figures, axis=0))


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--sport", help="Run this sport's signals, words and all, and not the sound signals alone.")
@click.option("--whisper")
@click.option("--shuffles", default=3)
def main(data: Path, folder: Path, sport: str | None, whisper: str | None, shuffles: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    options = local_options(sport, whisper=whisper, signals=None if sport else _SOUND)
    groups = sorted({clip.group for clip in load_dataset(data / "audio-clips").clips})
    recordings = {it: list(joined(data, it, folder, options, shuffles)) for it in groups}
    click.echo(f"weights fitted to all: {_fitted_weights([it for own in recordings.values() for it in own])}")
    for group, own in recordings.items():
        weights = _fitted_weights([it for other in groups if other != group for it in recordings[other]])
        curves: dict[str, Callable[[Evidence], Floats]] = {
            "loudness": lambda evidence: evidence.curves["loudness"],
            "yamnet": lambda evidence: evidence.curves["yamnet"],
            f"score, with weights fitted to the other sports {weights}": partial(
                score_curve, options, weights
            ),
            "score": partial(score_curve, options, {}),
            **{f"score without {name}": partial(score_curve, options, {name: 0}) for name in _SOUND},
        }
        for name, curve_of in curves.items():
            click.echo(f"{group}: {auc_cell(own, curve_of)}  {name}")


if __name__ == "__main__":
    main()
