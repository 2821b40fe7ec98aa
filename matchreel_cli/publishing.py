"""Clips and reels from the command line."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from matchreel.core.progress import OnProgress
from matchreel.core.text import clock
from matchreel.media.source import Source
from matchreel.render.options import ReelOptions, Style
from matchreel.render.selection import NothingToShow
from matchreel.results import Analysis
from matchreel_cli.display import progress_bars
from matchreel_cli.stored_cuts import CLIPS_LISTING, CUTS_SUFFIX, listed_clips, write_cuts


def check_fields(seconds: float | None, fields: dict[str, Any]) -> None:
    """Fails on a bad option before any long work starts."""
    if seconds is not None:
        ReelOptions(seconds=seconds, **fields)
    elif for_reels := sorted(fields.keys() - Style.model_fields.keys()):
        raise click.UsageError(f"{', '.join(for_reels)}: only for a reel, so give --reel SECONDS too")
    else:
        Style(**fields)


def publish(
    analysis: Analysis,
    source: Source,
    folder: Path,
    *,
    clips: bool,
    seconds: float | None,
    fields: dict[str, Any],
) -> None:
    """What `detect` makes after its analysis. A match without highlights is no fault there."""
    if clips:
        write_clips(analysis, source, folder / "clips", fields)
    if seconds is not None:
        try:
            write_reel(analysis, source, folder / "reel.mp4", ReelOptions(seconds=seconds, **fields))
        except NothingToShow as error:
            click.echo(f"No reel: {error}", err=True)


def write_clips(analysis: Analysis, source: Source, folder: Path, fields: dict[str, Any]) -> None:
    from matchreel.render.clips import make_clips

    style = Style(**{field: value for field, value in fields.items() if field in Style.model_fields})
    with _bar("clips") as on_progress:
        clips = make_clips(analysis, source, folder, style, on_progress=on_progress)
    # An earlier run's clips would pass for this result's. Only files that it wrote are removed.
    written = {path for clip in clips for path in (clip.path, clip.thumbnail, clip.captions)}
    for path in listed_clips(folder) - written:
        path.unlink()
    write_cuts(folder / CLIPS_LISTING, [clip.cut for clip in clips])
    click.echo(f"{folder}: {_counted(len(clips), 'clip')}")


def write_reel(analysis: Analysis, source: Source, path: Path, options: ReelOptions) -> None:
    from matchreel.render.reel import make_reel

    with _bar("reel") as on_progress:
        reel = make_reel(analysis, source, path, options, on_progress=on_progress)
    write_cuts(reel.path.with_suffix(CUTS_SUFFIX), reel.cuts)
    click.echo(f"{reel.path}: {reel.duration_s:.1f} s, {_counted(len(reel.cuts), 'cut')}")
    for cut in reel.cuts:
        numbers = "+".join(map(str, cut.highlights))
        click.echo(
            f"  {numbers:>5}  {clock(cut.start_s):>7} to {clock(cut.end_s):<7}  {cut.event or ''}".rstrip()
        )


@contextmanager
def _bar(name: str) -> Iterator[OnProgress]:
    with progress_bars() as bars:
        task = bars.add_task(name, total=1)
        yield lambda share: bars.update(task, completed=share)
        bars.update(task, completed=1)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
