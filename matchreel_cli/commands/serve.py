import signal
from contextlib import suppress
from pathlib import Path

import click

_PORT = click.IntRange(1, 65535)


@click.command("serve")
@click.option(
    "--data-dir",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where jobs and files are kept. Default: MATCHREEL_DATA_DIR, or your user's data folder.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="Where the API listens.")
@click.option("--port", type=_PORT, help="The API's. Default: 8000, or else a free one.")
@click.option("--flower-port", type=_PORT, help="Default: 5555, or else a free one.")
def command(data_dir: Path | None, host: str, port: int | None, flower_port: int | None) -> None:
    """Run the whole service on this machine: Postgres, Redis, the API, the workers and Flower."""
    from matchreel.settings import get_settings
    from matchreel_local.process import LOOPBACK, free_port
    from matchreel_local.stack import running_stack

    ports = free_port(port or 8000, host), free_port(flower_port or 5555, LOOPBACK)
    for asked, free in zip((port, flower_port), ports, strict=True):
        if asked not in (None, free):
            raise click.ClickException(f"port {asked} is in use")
    folder = (data_dir or get_settings().data_dir).resolve()
    stop_signals = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for stop_signal in stop_signals:
            signal.signal(stop_signal, signal.SIG_IGN)  # A second Ctrl-C must not cut the clean-up short.
        raise KeyboardInterrupt

    for stop_signal in stop_signals:
        signal.signal(stop_signal, interrupt)
    click.echo(f"Starting in {folder} ...", err=True)
    with suppress(KeyboardInterrupt), running_stack(folder, host, *ports) as stack:
        prefix = f"MATCHREEL_DATA_DIR={folder} " if data_dir else ""
        click.echo(
            f"API:     {stack.api_url}  (described at /v1/openapi.json)\n"
            f"Review:  {stack.api_url}/review/\n"
            f"API key: {stack.key or 'revoked: make another with `matchreel keys create`'}\n"
            f"Flower:  {stack.flower_url}  (user admin, password {stack.flower_password})\n"
            f"Logs:    {folder / 'logs'}\n"
            f"Ready. Try `{prefix}matchreel submit match.mp4 --wait`. Ctrl-C stops."
        )
        stack.watch(lambda message: click.echo(message, err=True))
    click.echo("Stopped.", err=True)
