"""Runs `general` on sports other than football, with the open commentary model and with zero-shot for it.

The recordings are those of `benchmarks.fusion`, and so are the AUCs: by the clip, and then by the second.
"""

from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import click

from benchmarks.fusion import auc_cell, joined, score_curve
from matchreel.models.files import Models
from matchreel.pipeline.detect import local_options
from matchreel.pipeline.result import analysis_of

_SIGNALS = ("loudness", "yamnet", "audio_cnn", "keywords", "open_commentary", "zero_shot")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--whisper", default="tiny")
def main(data: Path, folder: Path, whisper: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    options = local_options("general", whisper=whisper, language="en", signals=_SIGNALS)
    for sport in ("athletics", "nba"):
        (recording,) = joined(data, sport, folder, options, 1)
        both, is_highlight = recording.evidence, recording.by_second
        others = {name: it for name, it in both.series.items() if name != "zero_shot"}
        runs = {"zero_shot": replace(both, events={}), "open_commentary": replace(both, series=others)}
        for name, evidence in runs.items():
            clips = analysis_of(evidence, options, Models()).highlights
            right = sum(is_highlight[min(int(it.peak_s), len(is_highlight) - 1)] for it in clips)
            cell = auc_cell([replace(recording, evidence=evidence)], partial(score_curve, options, {}))
            names = dict(Counter(clip.event for clip in clips))
            click.echo(f"{sport}, {name}: {cell}; {right} of {len(clips)} peaks in a highlight; {names}")


if __name__ == "__main__":
    main()
