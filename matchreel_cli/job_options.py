"""The options that choose how a job runs, shared by the commands that start one."""

from collections.abc import Callable
from functools import wraps
from typing import Any, get_args

import click

from matchreel.choices import RecipeName, Speed, WhisperSize


def _choice(kind: Any) -> click.Choice[str]:
    return click.Choice(get_args(kind), case_sensitive=False)


_SIDE_FILES = {
    "captions": "A timed transcript, in place of Whisper. With --one-match, one in all or one for each.",
    "players": "The line-ups, as CSV or JSON with team and name.",
    "feed": "The match's events, as CSV or JSON with minute and event.",
    "chat": "The stream's chat, from TwitchDownloader, from yt-dlp or as CSV.",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "sport": {
        "metavar": "NAME|FILE",
        "help": "general (the default), football, basketball, esports, or your own.",
    },
    "look_for": {"multiple": True, "metavar": "TEXT", "help": "A moment to find, in words. May be repeated."},
    "language": {"metavar": "CODE", "help": "The language spoken, such as es. Detected by default."},
    "translate": {"is_flag": True, "default": None, "help": "Give the transcript in English."},
    "audio_track": {"type": int, "metavar": "N", "help": "The audio track to use, counted from 0."},
    "speed": {"type": _choice(Speed), "help": "Trades accuracy for time. Default: balanced."},
    "whisper": {"type": _choice(WhisperSize), "help": "By default it follows --speed and the device."},
    "recipe": {"type": _choice(RecipeName), "help": "Use a published method in place of the default."},
    "signals": {"metavar": "A,B", "help": "Run these signals in place of the sport's."},
    "keep_breaks": {"is_flag": True, "default": None, "help": "Look in adverts, music and studio talk too."},
    "threshold": {"type": float, "help": "The lowest score to keep, between 0 and 1."},
}


def job_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds the options, and passes them to the command as `options`."""

    @wraps(command)
    def with_options(**arguments: Any) -> Any:
        from matchreel.options import Options
        from matchreel.signals.registry import check_signals
        from matchreel.sports import load_sport

        given = {name: value for name in _OPTIONS if (value := arguments.pop(name)) not in (None, ())}
        if "signals" in given:
            given["signals"] = given["signals"].lower().replace(",", " ").replace("-", "_").split()
        if "sport" in given:
            given["sport"] = load_sport(given["sport"])
        check_signals(options := Options(**given))
        return command(options=options, **arguments)

    for name, settings in reversed(_OPTIONS.items()):
        with_options = click.option(f"--{name.replace('_', '-')}", **settings)(with_options)
    return with_options


def side_file_options(path: click.Path) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Passes `captions`, `players`, `feed` and `chat`."""

    def declare(command: Callable[..., None]) -> Callable[..., None]:
        for name, about in reversed(_SIDE_FILES.items()):
            command = click.option(f"--{name}", type=path, multiple=name == "captions", help=about)(command)
        return command

    return declare
