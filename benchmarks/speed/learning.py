"""`matchreel train` and `matchreel evaluate` as whole commands, on a small and a large input.

Nothing is cached. To keep it short, `evaluate` runs no zero-shot baseline, which costs what `detect` does
with `general`, and `train` on clips fits each model once, and not again for each group left out.
"""

import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

from benchmarks.speed.measure import MATCHREEL, measure


def _copied(files: list[Path], source: Path, folder: Path) -> Path:
    for file in files:
        (target := folder / file.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, target)
    return folder


def _games(data: Path, count: int, folder: Path) -> tuple[str, Path]:
    source = data / "soccernet" / "valid"
    games = sorted(file.parent for file in source.rglob("Labels-v2.json"))[:count]
    files = [file for game in games for file in game.iterdir()]
    return f"transcripts of {len(games)} games", _copied(files, source, folder)


def _clips(data: Path, count: int, folder: Path) -> tuple[str, Path]:
    source = data / "audio-clips"
    # From each folder in turn, so that a few clips still have every group and both classes.
    ranked = [pair for kind in source.glob("*/*/") for pair in enumerate(sorted(kind.iterdir()))]
    files = [file for _, file in sorted(ranked)[:count]]
    return f"{len(files)} audio clips", _copied(files, source, folder)


def _recording(data: Path, folder: Path) -> tuple[str, Path]:
    source = data / "broadcast"
    files = [source / f"bundesliga-goal{suffix}" for suffix in (".mp3", ".csv")]
    return "a labelled recording of 5 minutes", _copied(files, source, folder)


def _report(stage: Callable[[Path], tuple[str, Path]], *options: str, training: tuple[str, ...] = ()) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        name, folder = stage(Path(scratch) / "data")
        costs = (
            measure(*MATCHREEL, "train", folder, "--out", f"{scratch}/model.zip", *options, *training),
            measure(*MATCHREEL, "evaluate", folder, "--out", scratch, "--zero-shot-sample=0", *options),
        )
    click.echo(f"{name:34}" + "".join(f"{cost.seconds:8.1f} s {cost.peak_gb:5.2f} GB" for cost in costs))


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default="../shared/data")
@click.option("--games", type=click.IntRange(0), multiple=True, default=(5, 90), help="0 for none.")
@click.option("--clips", type=click.IntRange(0), multiple=True, default=(24, 193), help="0 for none.")
@click.option("--recording/--no-recording", default=True)
def main(data: Path, games: tuple[int, ...], clips: tuple[int, ...], recording: bool) -> None:
    click.echo(f"{'':34}{'train':>19}{'evaluate':>19}")
    for count in filter(None, games):
        _report(partial(_games, data, count))
    for count in filter(None, clips):
        _report(partial(_clips, data, count), training=("--hold-out=0",))
    if recording:
        _report(partial(_recording, data), "--sport=football")


if __name__ == "__main__":
    main()
