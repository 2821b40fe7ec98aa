from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.reel_options import reel_options

if TYPE_CHECKING:
    from matchreel.media.source import Source


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--seconds", type=float, default=180, show_default=True, help="The reel is never longer.")
@click.option("--out", type=click.Path(path_type=Path), help="By default a new reel-N.mp4 in FOLDER.")
@click.option(
    "--source",
    type=click.Path(path_type=Path),
    multiple=True,
    help="The recording, if it has moved. For a match of several files, each in order, or their folder.",
)
@click.option("--clips", is_flag=True, help="Write a clip for each highlight, into a folder, and no reel.")
@reel_options
def command(
    folder: Path,
    seconds: float,
    out: Path | None,
    source: tuple[Path, ...],
    clips: bool,
    reel_fields: dict[str, Any],
) -> None:
    """Make a reel from the result that `detect` left in FOLDER, without analysing again."""
    from matchreel.errors import InvalidInput
    from matchreel.exports.result_folders import find_recording, moved_recording, read_origin, unused_reel
    from matchreel.media.source import as_text
    from matchreel.render.files import files_of
    from matchreel.render.options import ReelOptions, Style
    from matchreel.results import Analysis
    from matchreel_cli.publishing import write_clips, write_reel

    if clips and (for_reels := sorted(reel_fields.keys() - Style.model_fields.keys())):
        raise click.UsageError(f"{', '.join(for_reels)}: only for a reel, and --clips makes none")
    analysis, origin = Analysis.load(folder), read_origin(folder)
    if not (recording := moved_recording(source, analysis.result) or find_recording(folder)):
        where = f" at {next(path for path in origin.paths if not path.is_file())}" if origin else ""
        raise InvalidInput(f"cannot find the recording{where}: give it with --source")
    for each, file in files_of(analysis.result, recording):
        _note_other_length(each, file.duration_s)
    if source and origin and (changed := origin.changed_among(recording)):
        click.echo(
            f"{as_text(changed.name)} is not the file that was analysed: it is cut at the same times",
            err=True,
        )
    if clips:
        write_clips(analysis, recording, folder, out or folder / "clips", reel_fields)
        return
    options = ReelOptions(seconds=seconds, **reel_fields)
    with nullcontext(out) if out else unused_reel(folder) as reel:
        write_reel(analysis, recording, folder, reel, options)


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
