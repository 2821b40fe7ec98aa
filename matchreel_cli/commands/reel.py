from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.reel_options import reel_options, result_folders

if TYPE_CHECKING:
    from matchreel.media.source import Source
    from matchreel.results import Analysis


@click.command()
@result_folders
@click.option("--seconds", type=float, default=180, show_default=True, help="The reel is never longer.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="By default a new reel-N.mp4 in FOLDER, or roundup-N.mp4 beside the first of several.",
)
@click.option(
    "--source",
    type=click.Path(path_type=Path),
    multiple=True,
    help="The recording, if it has moved. For a match of several files, each in order, or their folder.",
)
@click.option("--clips", is_flag=True, help="Write a clip for each highlight, into a folder, and no reel.")
@reel_options
def command(
    folders: Sequence[Path],
    seconds: float,
    out: Path | None,
    source: tuple[Path, ...],
    clips: bool,
    reel_fields: dict[str, Any],
) -> None:
    """Make a reel from the result that `detect` left in FOLDER, or a round-up from several."""
    from matchreel.exports.result_folders import unused_reel
    from matchreel_cli.publishing import check_fields, publish, results_among, write_clips, write_reel

    folders = results_among(folders)
    if folders[1:] and (source or (clips and out)):
        raise click.UsageError(
            f"{'--source' if source else '--clips --out'} is for one result: give one folder"
        )
    check_fields(None if clips else seconds, reel_fields)
    matches = {folder: _match_in(folder, source) for folder in folders}
    if clips:
        for folder, (analysis, recording) in matches.items():
            if folders[1:]:
                publish(analysis, recording, folder, clips=True, seconds=None, fields=reel_fields)
            else:
                write_clips(analysis, recording, folder, out or folder / "clips", reel_fields)
        return
    beside = folders[0].parent if folders[0].name not in ("", "..") else folders[0] / ".."
    unused = unused_reel(beside, "roundup") if folders[1:] else unused_reel(folders[0])
    with nullcontext(out) if out else unused as reel:
        write_reel(matches, reel, seconds, reel_fields)


def _match_in(folder: Path, source: tuple[Path, ...]) -> tuple[Analysis, list[Path]]:
    from matchreel.errors import InvalidInput
    from matchreel.exports.result_folders import find_recording, moved_recording, read_origin
    from matchreel.media.source import as_text
    from matchreel.render.files import files_of
    from matchreel.results import Analysis

    analysis, origin = Analysis.load(folder), read_origin(folder)
    if not (recording := moved_recording(source, analysis.result) or find_recording(folder)):
        where = f" at {next(path for path in origin.paths if not path.is_file())}" if origin else ""
        raise InvalidInput(f"cannot find the recording{where}: give it with --source")
    # A file with the fingerprint that was analysed needs no second look.
    if source or not (origin and origin.fingerprint):
        for each, file in files_of(analysis.result, recording):
            _note_other_length(each, file.duration_s)
    if source and origin and (changed := origin.changed_among(recording)):
        click.echo(
            f"{as_text(changed.name)} is not the file that was analysed: it is cut at the same times",
            err=True,
        )
    return analysis, recording


def _note_other_length(recording: Source, analysed_s: float) -> None:
    """No error, since headers can be wrong."""
    from matchreel.core.text import clock
    from matchreel.media.probe import probe
    from matchreel.render.files import require_recording

    require_recording(recording.name)
    claimed_s = probe(recording).claimed_duration_s
    if claimed_s and abs(claimed_s - analysed_s) > max(0.02 * analysed_s, 5):
        lengths = f"{clock(claimed_s)} by its header, but {clock(analysed_s)} was analysed"
        click.echo(f"{recording.name} lasts {lengths}: check that it is the same recording", err=True)
