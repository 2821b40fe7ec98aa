from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import click

from matchreel_cli.job_options import job_options, side_file_options
from matchreel_cli.reel_options import reel_options

if TYPE_CHECKING:
    from matchreel.options import Options
    from matchreel.pipeline.detect import SideInputs
    from matchreel.results import Analysis

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="out",
    show_default=True,
    help="Each input gets a folder in here.",
)
@click.option("--one-match", is_flag=True, help="The inputs are the files of one match, in order.")
@side_file_options(_PATH)
@click.option("--model", type=_PATH, help="A model made by `matchreel train`.")
@job_options
@click.option("--clips", is_flag=True, help="Also write a clip and a thumbnail for each highlight.")
@click.option("--reel", type=float, metavar="SECONDS", help="Also write a reel of at most this length.")
@reel_options
def command(
    inputs: tuple[str, ...],
    out: Path,
    one_match: bool,
    options: Options,
    clips: bool,
    reel: float | None,
    reel_fields: dict[str, Any],
    **given: Unpack[SideInputs],
) -> None:
    """Find the highlights in recordings (files, URLs or finished HLS), timed transcripts or chats."""
    from matchreel.core.files import require_writable
    from matchreel.errors import MatchreelError
    from matchreel.exports.result_folders import write_result_folder
    from matchreel.media.source import as_sources
    from matchreel.media.web import file_name, is_url
    from matchreel.pipeline.detect import files_among
    from matchreel_cli.display import console, match_name, print_result
    from matchreel_cli.publishing import check_fields, note_set_aside, publish

    for name in ("captions", "feed", "chat"):
        if given.get(name) and len(inputs) > 1 and not one_match:
            raise click.UsageError(f"--{name} belongs to one recording: give one input, or --one-match")
    check_fields(reel, reel_fields)
    require_writable(out)
    failed = False
    for match in [inputs] if one_match else [(each,) for each in inputs]:
        name = match_name([file_name(it) if is_url(it) else Path(it).name for it in match])
        try:
            paths, analysis = _analyse(match, out, options, given)
            folder = write_result_folder(
                analysis, paths, out, inputs=files_among(given), on_set_aside=note_set_aside
            )
            print_result(name, analysis.result)
            console.print(f"Wrote {folder}", style="dim", soft_wrap=True)
            publish(analysis, as_sources(paths), folder, clips=clips, seconds=reel, fields=reel_fields)
        except (MatchreelError, OSError) as error:
            # One bad file must not cost the others their results.
            failed = True
            where = "" if one_match or name in str(error) else f"{name}: "
            click.ClickException(f"{where}{error}").show()
    if failed:
        raise SystemExit(1)


def _analyse(
    match: tuple[str, ...], out: Path, options: Options, given: SideInputs
) -> tuple[list[Path], Analysis]:
    from matchreel.pipeline.detect import analyse, local_files
    from matchreel.signals.registry import STAGES
    from matchreel_cli.display import progress_bars

    with progress_bars() as bars:
        bar_of = {}

        def show(stage: str, fraction: float) -> None:
            if stage not in bar_of:
                bar_of[stage] = bars.add_task(STAGES[stage].label if stage in STAGES else stage, total=1)
            bars.update(bar_of[stage], completed=fraction)

        paths = local_files(match, out, partial(show, "Downloading"))
        return paths, analyse(paths, options, on_progress=show, **given)
