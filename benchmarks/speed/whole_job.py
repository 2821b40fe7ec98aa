"""A whole job beside faster-whisper alone (the peer), ffmpeg alone and, if asked, the papers' pipeline."""

import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

import click

from benchmarks.speed import media
from benchmarks.speed.measure import MATCHREEL, Cost, detect, measure

BASELINES = (sys.executable, "-m", "benchmarks.speed.baselines")


def through_service(match: Path) -> Cost:
    """Upload included, on a service that has just started and so has no model loaded."""
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [*MATCHREEL, "serve", "--data-dir", folder], stdout=subprocess.PIPE, text=True
        ) as service,
    ):
        try:
            assert service.stdout
            assert any(line.startswith("Ready") for line in service.stdout)
            submit = ("submit", match, "--sport", "football", "--wait")
            return measure("env", f"MATCHREEL_DATA_DIR={folder}", *MATCHREEL, *submit)
        finally:
            service.send_signal(signal.SIGINT)
            service.communicate()


@click.command(help=__doc__)
@media.folder_options
@click.option("--minutes", default=90, show_default=True)
@click.option("--runs", default=3, show_default=True, help="The median is given.")
@click.option("--only", multiple=True, help="Time just this row, and the peer. May be repeated.")
def main(data: Path, work: Path, minutes: int, runs: int, only: tuple[str, ...]) -> None:
    match = media.match(data, work, 60 * minutes)
    rows: dict[str, Callable[[], Cost]] = {
        "peer": partial(measure, *BASELINES, "peer", match),
        "floor": partial(
            measure, "ffmpeg", "-nostdin", "-skip_frame:v", "nokey", "-i", match, "-f", "null", "-"
        ),
        "football": partial(detect, match, "--sport", "football"),
        "general": partial(detect, match),
        "fast": partial(detect, match, "--sport", "football", "--speed", "fast"),
        "service": partial(through_service, match),
        "plain": partial(measure, *BASELINES, "plain", match),
    }
    names = ["peer", *only] if only else [name for name in rows if name != "plain"]
    for options in (
        ("--speed", "balanced"),
        ("--speed", "fast"),
        *[("--recipe", "costa")] * ("plain" in names),
    ):
        subprocess.run([*MATCHREEL, "models", "pull", *options], check=True, capture_output=True)
    # In turn, so that a busy spell of the host falls on every row alike.
    costs = [{name: rows[name]() for name in names} for _ in range(runs)]
    seconds = {name: median(run[name].seconds for run in costs) for name in names}
    for name in names:
        peak_gb = max(run[name].peak_gb for run in costs)
        ratio = seconds[name] / seconds["peer"]
        click.echo(f"{name:<9} {seconds[name]:6.1f} s, {ratio:.2f} times the peer's, {peak_gb:.1f} GB")


if __name__ == "__main__":
    main()
