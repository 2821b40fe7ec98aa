"""The `matchreel` command. Each subcommand imports the library only when it runs, so `--help` is instant."""

import io
import sys
from typing import Any

import click

from matchreel_cli.commands import (
    api,
    detect,
    doctor,
    evaluate,
    export,
    flower,
    keys,
    live,
    migrate,
    models,
    reel,
    sample,
    search,
    serve,
    submit,
    tenants,
    train,
    usage,
    worker,
)

_COMMANDS = {
    "detect": (detect.command, "Find the highlights in recordings, on this machine."),
    "live": (live.command, "Find the highlights of a stream while it is on."),
    "reel": (reel.command, "Make a reel from a stored result."),
    "export": (export.command, "Write a stored result as an edit list, chapters or CSV."),
    "train": (train.command, "Fit a model to your own labelled data."),
    "evaluate": (evaluate.command, "Score the detector against labelled data."),
    "models": (models.command, "Download pretrained weights ahead of time."),
    "sample": (sample.command, "Make a short synthetic match to try things on."),
    "serve": (serve.command, "Run the whole service on this machine."),
    "submit": (submit.command, "Send a recording to a running service."),
    "search": (search.command, "Find highlights and spoken words in a service's matches."),
    "usage": (usage.command, "Show your usage of a service, by day."),
    "keys": (keys.command, "Create, list and revoke API keys."),
    "tenants": (tenants.command, "Grant and list what a tenant may read."),
    "api": (api.command, "Run the HTTP API."),
    "worker": (worker.command, "Run a worker for the cpu, gpu or live queue."),
    "flower": (flower.command, "Run Flower, the dashboard of tasks."),
    "migrate": (migrate.command, "Bring the database up to date."),
    "doctor": (doctor.command, "Check this machine and the service's connections."),
}
_OWN_EXTRA = {"api": "api", "flower": "api", "worker": "worker", "serve": "all"}
_DETECT_EXTRA = ("detect", "live", "reel", "export", "train", "evaluate", "models", "sample")


class _Group(click.Group):
    def main(self, *args: Any, **kwargs: Any) -> Any:
        # Commentary and file names may hold letters that the terminal's encoding lacks.
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.encoding.lower() != "utf-8":
            sys.stdout.reconfigure(errors="replace")
        return super().main(*args, **kwargs)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return _COMMANDS[cmd_name][0] if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit, BrokenPipeError:
            raise
        except Exception as error:
            if message := _explain(error, ctx.invoked_subcommand):
                raise click.ClickException(message) from error
            raise


def _explain(error: Exception, subcommand: str | None) -> str | None:
    from pydantic import ValidationError

    from matchreel.errors import MatchreelError, describe_invalid

    match error:
        case MatchreelError() | OSError():
            return str(error)
        case ValidationError():
            return describe_invalid(error)
        case ModuleNotFoundError():
            extra = "detect" if subcommand in _DETECT_EXTRA else _OWN_EXTRA.get(subcommand or "", "store")
            return f"{error.name} is not installed: install matchreel with its [{extra}] extra"
    return None


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="matchreel")
def main() -> None:
    """Find the highlights in sports and eSports broadcasts."""
