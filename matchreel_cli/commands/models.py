from typing import TYPE_CHECKING

import click

from matchreel_cli.job_options import job_options

if TYPE_CHECKING:
    from matchreel.options import Options


@click.group()
def command() -> None:
    """Pretrained weights, which are kept in MATCHREEL_MODEL_DIR."""


@command.command()
@job_options
def pull(options: Options) -> None:
    """Download the weights that jobs with these options need, and replace any of them that are damaged."""
    from matchreel.errors import WeightsUnavailable
    from matchreel.models.catalog import weights_for
    from matchreel.models.devices import whisper_device

    missing = []
    for name, fetch in weights_for(options, whisper_device()).items():
        try:
            click.echo(f"{name}: {fetch()}")
        except WeightsUnavailable as error:
            missing.append(str(error))
    if missing:
        raise click.ClickException("\n".join(missing))
