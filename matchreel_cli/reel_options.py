"""The options that `detect` and `reel` share. Only those that were given are passed on."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click


def _listed(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def _weights(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    if malformed := [value for value in values if "=" not in value]:
        raise click.BadParameter(f"{malformed[0]!r} is not EVENT=WEIGHT, such as shot=0.5")
    return {event: weight.strip() for event, _, weight in (value.rpartition("=") for value in values)}


def _choice(*names: str) -> click.Choice:
    return click.Choice(names, case_sensitive=False)


def _list_of(metavar: str) -> dict[str, Any]:
    return {"metavar": f"{metavar},...", "multiple": True, "callback": _listed}


_OPTIONS: dict[str, tuple[str, dict[str, Any], str]] = {
    "order": ("--order", {"type": _choice("match", "best")}, "As played (the default), or best first."),
    "events": ("--event", _list_of("EVENT"), "Only these events; `other` is a highlight without one."),
    "players": ("--player", _list_of("NAME"), "Only these players' highlights. A surname will do."),
    "teams": ("--team", _list_of("NAME"), "Only these teams' highlights."),
    "weights": (
        "--weight",
        {"metavar": "EVENT=WEIGHT", "multiple": True, "callback": _weights},
        "1 by default; 0 leaves the event out.",
    ),
    "include": ("--include", _list_of("N"), "Highlights that must be there, by number."),
    "exclude": ("--exclude", _list_of("N"), "Highlights that must not."),
    "shape": ("--shape", {"type": _choice("source", "9:16", "4:5", "1:1")}, "The source's by default."),
    "fit": ("--fit", {"type": _choice("crop", "pad")}, "A crop (the default) follows the action."),
    "captions": ("--subtitles", {"type": _choice("none", "file", "burn")}, "The commentary as captions."),
    "resolution": ("--resolution", {"type": int}, "Most pixels on the shorter side; 1080 by default."),
    "loudness_lufs": ("--loudness", {"type": float, "metavar": "LUFS"}, "-23 by default, as EBU R128 asks."),
    "snap": ("--snap/--no-snap", {"default": None}, "Move cuts to shot changes and pauses (the default)."),
    "brand": (
        "--brand",
        {"metavar": "FILE"},
        "A TOML file with a logo, colours and a font. With a service, also a stored brand's id.",
    ),
    "title": ("--title", {"metavar": "TEXT"}, "Open the reel on a title card."),
    "score": ("--score/--no-score", {"default": None}, "Draw the score where a crop loses it (the default)."),
}


def reel_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `reel_fields`: fields of ReelOptions, and `brand`."""

    @wraps(command)
    def with_fields(**given: Any) -> None:
        fields = {field: given.pop(f"reel_{field}") for field in _OPTIONS}
        command(
            reel_fields={field: value for field, value in fields.items() if value not in (None, [], {})},
            **given,
        )

    decorated: Callable[..., None] = with_fields
    for field, (flag, settings, description) in reversed(_OPTIONS.items()):
        decorated = click.option(flag, f"reel_{field}", help=description, **settings)(decorated)
    return decorated


result_folders = click.argument(
    "folders",
    metavar="FOLDER...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
