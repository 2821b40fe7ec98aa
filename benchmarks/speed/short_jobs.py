"""Start-up, a 30-second clip, and ten minutes at each --speed."""

from pathlib import Path

import click

from benchmarks.speed import media
from benchmarks.speed.measure import MATCHREEL, detect, measure


@click.command(help=__doc__)
@media.folder_options
def main(data: Path, work: Path) -> None:
    clip, stretch = (media.match(data, work, seconds) for seconds in (30, 600))
    click.echo(f"--help: {measure(*MATCHREEL, '--help').seconds:.2f} s")
    for sport in ("football", "general"):
        click.echo(f"30 s, {sport}: {detect(clip, '--sport', sport).seconds:.1f} s")
    for speed in ("fast", "balanced", "accurate"):
        cost = detect(stretch, "--sport", "football", "--speed", speed)
        click.echo(f"10 minutes, football, {speed}: {cost.seconds:.1f} s, {cost.peak_gb:.1f} GB")


if __name__ == "__main__":
    main()
