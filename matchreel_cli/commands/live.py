import signal
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

import click

from matchreel_cli.job_options import job_options

if TYPE_CHECKING:
    from matchreel.options import Options
    from matchreel.pipeline.detect import SideInputs

_PATH = click.Path(path_type=Path)
_STOPPING = (signal.SIGINT, signal.SIGTERM)


@click.command()
@click.argument("source", metavar="INPUT")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default="out",
    show_default=True,
    help="The stream gets a folder in here, for its clips, its recording and its result.",
)
@click.option(
    "--silence",
    type=click.FloatRange(0, min_open=True),
    metavar="SECONDS",
    help="A stream that sends nothing for this long has ended. Default: 60.",
)
@click.option("--captions", type=_PATH, help="A timed transcript to use in place of transcribing.")
@click.option("--players", type=_PATH, help="The line-ups, as CSV or JSON with team and name.")
@click.option("--feed", type=_PATH, help="The match's events. Each is read when its time has come.")
@click.option("--chat", type=_PATH, help="The stream's chat. Each message is read when its time has come.")
@click.option("--model", type=_PATH, help="A model made by `matchreel train`.")
@job_options
def command(
    source: str, out: Path, silence: float | None, options: Options, **given: Unpack[SideInputs]
) -> None:
    """Find highlights while a match is on, and print each change as a line of JSON.

    INPUT is an HLS, SRT or RTMP address, or a file that is still growing. A finished file or a timed
    transcript is replayed as fast as it goes. Ctrl-C ends the stream and writes its result.
    """
    from matchreel.streaming.live import LiveStream
    from matchreel_cli.display import console, printable

    def say(notice: str) -> None:
        console.print(printable(notice), style="yellow", soft_wrap=True)

    def stop(*_: object) -> None:
        restore_handlers()  # A second one is not waited out.
        stream.stop()

    def restore_handlers() -> None:
        for number, handler in handlers.items():
            signal.signal(number, handler)

    stream = LiveStream(source, options, given, out, silence, say)
    handlers = {number: signal.signal(number, stop) for number in _STOPPING}
    try:
        for change in stream:
            click.echo(change.model_dump_json(ensure_ascii=True))
    finally:
        restore_handlers()
    console.print(printable(f"Wrote {stream.folder}"), style="dim", soft_wrap=True)
