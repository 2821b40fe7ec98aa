from itertools import count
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
@click.option("--source", type=click.Path(path_type=Path), help="The recording, if it has moved.")
@click.option("--clips", is_flag=True, help="Write a clip for each highlight, into a folder, and no reel.")
@reel_options
def command(
    folder: Path,
    seconds: float,
    out: Path | None,
    source: Path | None,
    clips: bool,
    reel_fields: dict[str, Any],
) -> None:
    """Make a reel from the result that `detect` left in FOLDER, without analysing again."""
    from matchreel.errors import InvalidInput
    from matchreel.exports.result_folders import recording_path
    from matchreel.media.source import Source
    from matchreel.render.options import ReelOptions, Style
    from matchreel.results import Analysis
    from matchreel_cli.publishing import write_clips, write_reel

    if clips and (for_reels := sorted(reel_fields.keys() - Style.model_fields.keys())):
        raise click.UsageError(f"{', '.join(for_reels)}: only for a reel, and --clips makes none")
    analysis = Analysis.load(folder)
    path = source or recording_path(folder)
    if path is None or not (source or path.is_file()):
        raise InvalidInput(f"cannot find the recording{f' at {path}' if path else ''}: give it with --source")
    recording = Source.from_path(path)
    _note_other_length(recording, analysis.result.duration_s)
    if clips:
        write_clips(analysis, recording, out or folder / "clips", reel_fields)
    else:
        options = ReelOptions(seconds=seconds, **reel_fields)
        write_reel(analysis, recording, out or _unused_name(folder), options)


def _note_other_length(recording: "Source", analysed_s: float) -> None:
    """No error, since headers can be wrong."""
    from matchreel.core.text import clock
    from matchreel.media.probe import probe
    from matchreel.render.footage import require_recording

    require_recording(recording.name)
    claimed_s = probe(recording).claimed_duration_s
    if claimed_s and abs(claimed_s - analysed_s) > max(0.02 * analysed_s, 5):
        lengths = f"{clock(claimed_s)} by its header, but {clock(analysed_s)} was analysed"
        click.echo(f"{recording.name} lasts {lengths}: check that it is the same recording", err=True)


def _unused_name(folder: Path) -> Path:
    stems = (f"reel-{number}" if number > 1 else "reel" for number in count(1))
    return folder / f"{next(stem for stem in stems if not any(folder.glob(f'{stem}.m[p4][4a]')))}.mp4"
