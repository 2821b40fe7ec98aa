"""Time and memory on a long recording against a short one, with sparse speech and the smallest Whisper."""

from pathlib import Path

import click

from benchmarks.speed import media
from benchmarks.speed.measure import detect


@click.command(help=__doc__)
@media.folder_options
@click.option("--hours", default=10, show_default=True)
def main(data: Path, work: Path, hours: int) -> None:
    costs = []
    for length in (1, hours):
        match = media.match(data, work, 3600 * length, sparse_speech=True)
        costs.append(detect(match, "--sport", "football", "--whisper", "tiny"))
        click.echo(f"{length} h: {costs[-1].seconds:.0f} s, {costs[-1].peak_gb:.2f} GB")
    short, long = costs
    click.echo(
        f"{long.seconds / short.seconds:.1f} times the time, "
        f"{long.peak_gb / short.peak_gb:.2f} times the memory"
    )


if __name__ == "__main__":
    main()
