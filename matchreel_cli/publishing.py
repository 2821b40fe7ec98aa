"""Clips and reels from the command line."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from matchreel.core.progress import OnProgress
from matchreel.core.text import clock
from matchreel.errors import NothingToShow
from matchreel.exports.result_folders import holds_result, read_origin, require_unclaimed, set_aside_reel
from matchreel.media.source import Sources, as_text
from matchreel.render.brand import as_brand
from matchreel.render.cuts import CLIPS_LISTING, CUTS_SUFFIX
from matchreel.render.options import ClipOptions, ReelOptions
from matchreel.results import Analysis
from matchreel_cli.display import progress_bars


def check_fields(seconds: float | None, fields: dict[str, Any]) -> None:
    """Fails on a bad option before any long work starts."""
    as_brand(fields.get("brand"))
    if seconds is not None:
        _reel_options(seconds, fields)
    elif for_reels := sorted(fields.keys() - for_clips(fields).keys()):
        raise click.UsageError(f"{', '.join(for_reels)}: only for a reel, and clips alone were asked for")
    else:
        _clip_options(fields)


def for_clips(fields: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in fields.items() if name in ClipOptions.model_fields or name == "brand"
    }


def _clip_options(fields: dict[str, Any]) -> ClipOptions:
    return ClipOptions(**{name: value for name, value in fields.items() if name in ClipOptions.model_fields})


def _reel_options(seconds: float, fields: dict[str, Any]) -> ReelOptions:
    return ReelOptions(seconds=seconds, **{name: value for name, value in fields.items() if name != "brand"})


def publish(
    analysis: Analysis,
    source: Sources,
    folder: Path,
    *,
    clips: bool,
    seconds: float | None,
    fields: dict[str, Any],
) -> None:
    """What `detect` makes after its analysis. A match without highlights is no fault there."""
    if clips:
        try:
            write_clips(analysis, source, folder, folder / "clips", fields)
        except NothingToShow as error:
            click.echo(f"No clips: {error}", err=True)
    if seconds is not None:
        if earlier := set_aside_reel(folder, _inputs(folder)):
            note_set_aside(earlier)
        try:
            write_reel({folder: (analysis, source)}, folder / "reel.mp4", seconds, fields)
        except NothingToShow as error:
            click.echo(f"No reel: {error}", err=True)


def results_among(folders: Sequence[Path]) -> list[Path]:
    """A shell's `out/*/` also names `out/downloads`, and the folders of runs that failed."""
    results = list(filter(holds_result, folders)) or list(folders)
    for folder in folders:
        if folder not in results:
            click.echo(f"Left out {as_text(str(folder))}, which holds no result", err=True)
    return results


def note_set_aside(earlier: Path) -> None:
    click.echo(f"Moved what an earlier run made to {earlier}", err=True)


def write_clips(analysis: Analysis, source: Sources, folder: Path, out: Path, fields: dict[str, Any]) -> None:
    """From the result in `folder`."""
    from matchreel.render.clips import make_clips

    require_unclaimed(out / CLIPS_LISTING, folder)
    before = set(out.glob("earlier-*"))
    with _bar("clips") as on_progress:
        clips = make_clips(
            analysis,
            source,
            out,
            _clip_options(fields),
            brand=fields.get("brand"),
            on_progress=on_progress,
            inputs=_inputs(folder),
        )
    for earlier in set(out.glob("earlier-*")) - before:
        note_set_aside(earlier)
    click.echo(f"{out}: {_counted(len(clips), 'clip')}{'' if clips else ', since no highlights were found'}")


def write_reel(
    matches: Mapping[Path, tuple[Analysis, Sources]], out: Path, seconds: float, fields: dict[str, Any]
) -> None:
    """From the results in those folders."""
    from matchreel.render.reel import make_roundup

    folders = list(matches)
    own = next((folder for folder in folders if folder.resolve() == out.parent.resolve()), folders[0])
    for path in (out, out.with_suffix(CUTS_SUFFIX)):
        require_unclaimed(path, own)
    with _bar("reel") as on_progress:
        reel = make_roundup(
            list(matches.values()),
            out,
            _reel_options(seconds, fields),
            brand=fields.get("brand"),
            on_progress=on_progress,
            inputs=[file for folder in folders for file in _inputs(folder)],
            store_cuts=True,
        )
    click.echo(f"{reel.path}: {reel.duration_s:.1f} s, {_counted(len(reel.cuts), 'cut')}")
    for cut in reel.cuts:
        numbers, name = "+".join(map(str, cut.highlights)), cut.label if cut.title or cut.event else ""
        name = f"{as_text(folders[cut.match - 1].name)}  {name}" if cut.match else name
        click.echo(f"  {numbers:>5}  {clock(cut.start_s):>7} to {clock(cut.end_s):<7}  {name}".rstrip())


def _inputs(folder: Path) -> list[Path]:
    origin = read_origin(folder)
    return origin.inputs if origin else []


@contextmanager
def _bar(name: str) -> Iterator[OnProgress]:
    with progress_bars() as bars:
        task = bars.add_task(name, total=1)
        yield lambda share: bars.update(task, completed=share)
        bars.update(task, completed=1)


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
