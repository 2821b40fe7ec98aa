from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

import click

from matchreel_cli.reel_options import result_folders

if TYPE_CHECKING:
    from matchreel.results import Analysis

_PATH = click.Path(path_type=Path)


@click.command()
@result_folders
@click.option(
    "--format",
    "name",
    required=True,
    type=click.Choice(["otio", "edl", "xml", "vtt", "youtube", "csv"], case_sensitive=False),
    help="OpenTimelineIO, CMX 3600, Final Cut XML, WebVTT chapters, YouTube chapters or CSV.",
)
@click.option(
    "--out", type=click.Path(dir_okay=False, allow_dash=True), help="In FOLDER by default; - to print."
)
@click.option("--reel", type=_PATH, help="Export this reel's cuts in place of all the highlights.")
@click.option(
    "--source",
    type=_PATH,
    multiple=True,
    help="The recording, if it has moved. For a match of several files, each in order, or their folder.",
)
@click.option("--rate", metavar="FPS", help="For an edit list, such as 29.97; the recording's by default.")
@click.option("--drop-frame/--non-drop-frame", default=None, help="The recording's way by default.")
def command(
    folders: Sequence[Path],
    name: str,
    out: str | None,
    reel: Path | None,
    source: tuple[Path, ...],
    rate: str | None,
    drop_frame: bool | None,
) -> None:
    """Write the result that `detect` left in FOLDER as an edit list, chapters or CSV.

    For the --reel of a round-up, give the folders of all its matches, in any order.
    """
    from matchreel.core.files import write_file
    from matchreel.errors import InvalidInput
    from matchreel.exports import CHAPTERS, EDIT_LISTS, FORMATS, export, export_roundup
    from matchreel.exports.recording import parse_rate
    from matchreel.exports.result_folders import folders_of_roundup, require_unclaimed
    from matchreel.render.cuts import CUTS_SUFFIX, CutList
    from matchreel.results import Analysis
    from matchreel_cli.publishing import results_among

    folders, listing = results_among(folders), CutList.of_reel(reel) if reel else CutList(cuts=[])
    if listing.recordings and name not in CHAPTERS:
        folders = folders_of_roundup(listing, folders)
    if folders[1:] and (source or not listing.recordings):
        raise click.UsageError("several folders are for the --reel of a round-up, and take no --source")
    is_needed = name in EDIT_LISTS or bool(folders[1:] and name not in CHAPTERS)
    analyses = list(map(Analysis.load, folders))
    recordings = [_recording(*match, source, is_needed) for match in zip(folders, analyses, strict=True)]
    if name in EDIT_LISTS and not (rate or all(recordings)):
        raise InvalidInput("an edit list counts frames: give the recording with --source, or its --rate")
    matches = [(analysis, files or None) for analysis, files in zip(analyses, recordings, strict=True)]
    folder, (analysis, recording), own_rate = folders[0], matches[0], parse_rate(rate) if rate else None
    if reel:
        text = export_roundup(matches, name, listing.cuts, rate=own_rate, drop_frame=drop_frame)
    else:
        text = export(analysis, name, source=recording, rate=own_rate, drop_frame=drop_frame)
    if not (reel or analysis.highlights):
        click.echo("The export lists nothing, since no highlights were found", err=True)
    if out == "-":
        click.echo(text.encode(), nl=False)
        return
    default = reel.with_suffix(FORMATS[name]) if reel else folder / f"highlights{FORMATS[name]}"
    path = Path(out or default)
    require_unclaimed(path, next((it for it in folders if it.resolve() == path.parent.resolve()), folder))
    if path.name.lower().endswith((".mp4", ".m4a", CUTS_SUFFIX)):
        raise InvalidInput(f"{path} is a name for a video or its cuts: end it in {FORMATS[name]}")
    write_file(path, text, inputs=[file for file in (*chain(*recordings), reel) if file])
    click.echo(path)


def _recording(folder: Path, analysis: Analysis, source: Sequence[Path], is_needed: bool) -> list[Path]:
    from matchreel.exports.result_folders import find_recording, moved_recording
    from matchreel.transcripts.reading import is_transcript

    if source or not is_needed:
        return moved_recording(source, analysis.result)
    return [path for path in find_recording(folder) if not is_transcript(path.name)]
