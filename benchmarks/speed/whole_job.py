"""A whole job beside the papers' pipeline, faster-whisper alone and ffmpeg alone, in one run."""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path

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
@click.option("--plain-minutes", default=10, show_default=True)
def main(data: Path, work: Path, minutes: int, plain_minutes: int) -> None:
    match, stretch = (media.match(data, work, 60 * length) for length in (minutes, plain_minutes))
    for recipe in ("default", "costa"):
        subprocess.run([*MATCHREEL, "models", "pull", "--recipe", recipe], check=True, capture_output=True)
    pace: dict[str, float] = {}

    def report(name: str, cost: Cost, length: int = minutes) -> None:
        pace[name] = cost.seconds / length
        click.echo(f"{name:<9} {cost.seconds:6.1f} s, {pace[name]:5.2f} s a minute, {cost.peak_gb:.1f} GB")

    report("plain", measure(*BASELINES, "plain", stretch), plain_minutes)
    report("peer", measure(*BASELINES, "peer", match))
    report("floor", measure("ffmpeg", "-nostdin", "-skip_frame:v", "nokey", "-i", match, "-f", "null", "-"))
    report("football", detect(match, "--sport", "football"))
    report("general", detect(match))
    report("service", through_service(match))
    for sport in ("football", "general"):
        click.echo(
            f"{sport}: {pace['plain'] / pace[sport]:.1f} times as fast as plain, "
            f"{pace[sport] / pace['peer']:.2f} times the peer's time"
        )
    click.echo(f"service: {pace['service'] / pace['football']:.2f} times detect's time")


if __name__ == "__main__":
    main()
