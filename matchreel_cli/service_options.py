"""The options by which a command finds a running service."""

from collections.abc import Callable

import click


def service_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `url` and `key`."""
    url = click.option(
        "--url", envvar="MATCHREEL_URL", help="Default: MATCHREEL_URL, or your own `matchreel serve`."
    )
    key = click.option(
        "--key", envvar="MATCHREEL_API_KEY", help="Default: MATCHREEL_API_KEY, or that service's first."
    )
    return url(key(command))
