from pathlib import Path

import click

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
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
    folder: Path,
    name: str,
    out: str | None,
    reel: Path | None,
    source: tuple[Path, ...],
    rate: str | None,
    drop_frame: bool | None,
) -> None:
    """Write the result that `detect` left in FOLDER as an edit list, chapters or CSV."""
    from matchreel.core.files import write_file
    from matchreel.errors import InvalidInput
    from matchreel.exports import EDIT_LISTS, FORMATS, export
    from matchreel.exports.recording import parse_rate
    from matchreel.exports.result_folders import find_recording, moved_recording, require_unclaimed
    from matchreel.render.cuts import CUTS_SUFFIX, CutList
    from matchreel.results import Analysis
    from matchreel.transcripts.reading import is_transcript

    analysis = Analysis.load(folder)
    recording = moved_recording(source, analysis.result)
    if name in EDIT_LISTS and not recording:
        recording = [path for path in find_recording(folder) if not is_transcript(path.name)]
        if not (recording or rate):
            raise InvalidInput("an edit list counts frames: give the recording with --source, or its --rate")
    text = export(
        analysis,
        name,
        source=recording or None,
        reel=CutList.of_reel(reel).cuts if reel else None,
        rate=parse_rate(rate) if rate else None,
        drop_frame=drop_frame,
    )
    if not (reel or analysis.highlights):
        click.echo("The export lists nothing, since no highlights were found", err=True)
    if out == "-":
        click.echo(text.encode(), nl=False)
        return
    default = reel.with_suffix(FORMATS[name]) if reel else folder / f"highlights{FORMATS[name]}"
    path = Path(out or default)
    require_unclaimed(path, folder)
    if path.name.lower().endswith((".mp4", ".m4a", CUTS_SUFFIX)):
        raise InvalidInput(f"{path} is a name for a video or its cuts: end it in {FORMATS[name]}")
    write_file(path, text, inputs=[file for file in (*recording, reel) if file])
    click.echo(path)
