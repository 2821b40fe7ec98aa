"""The options by which `submit` and `tenants grant` say what the service should make of a job."""

import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.reel_options import reel_options

if TYPE_CHECKING:
    from matchreel.render.brand import Brand

_FORMATS = click.Choice(("otio", "edl", "xml", "vtt", "youtube", "csv"), case_sensitive=False)
_MOST_FILE_BYTES = 1_000_000


def output_options(command: Callable[..., None]) -> Callable[..., None]:
    """Passes `outputs`, as the API takes them."""

    @click.option("--clips", is_flag=True, help="Also make a clip and a thumbnail of each highlight.")
    @click.option(
        "--reel", type=float, multiple=True, metavar="SECONDS", help="Also make a reel. May be repeated."
    )
    @click.option("--export", type=_FORMATS, multiple=True, help="Also export the highlights. Likewise.")
    @click.option(
        "--outputs",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="A JSON list of more, each with its own options, as the API takes them.",
    )
    @reel_options
    @wraps(command)
    def with_outputs(
        clips: bool,
        reel: tuple[float, ...],
        export: tuple[str, ...],
        outputs: Path | None,
        reel_fields: dict[str, Any],
        **given: Any,
    ) -> None:
        listed = _read_outputs(outputs) if outputs else []
        exports = [{"kind": "export", "format": name} for name in export]
        if wanted := [*listed, *_videos(clips, reel, reel_fields), *exports]:
            _check(wanted)
        command(outputs=wanted, **given)

    return with_outputs


def _videos(clips: bool, lengths_s: tuple[float, ...], fields: dict[str, Any]) -> list[dict[str, Any]]:
    from matchreel_cli.publishing import check_fields, for_clips

    if fields and not (clips or lengths_s):
        raise click.UsageError(f"{', '.join(fields)}: give --clips or --reel SECONDS too")
    branded = {"brand_id": fields["brand"]} if "brand" in fields else {}
    plain = {name: value for name, value in fields.items() if name != "brand"}
    for seconds in lengths_s or [None]:
        check_fields(seconds, plain)
    reels = [{"kind": "reel", "seconds": seconds, **plain, **branded} for seconds in lengths_s]
    return [*reels, {"kind": "clips", **for_clips(plain), **branded}] if clips else reels


def _check(outputs: list[dict[str, Any]]) -> None:
    """As the service will, but before an upload that may be long. A brand may still be a file."""
    from pydantic import ValidationError

    from matchreel.errors import InvalidInput, describe_invalid
    from matchreel_store.render_requests import OUTPUTS

    try:
        OUTPUTS.validate_python(
            [it | {"brand_id": None} if isinstance(it.get("brand_id"), str) else it for it in outputs]
        )
    except ValidationError as error:
        raise InvalidInput(f"the outputs cannot be ordered: {describe_invalid(error)}") from error


def with_stored_brands(
    outputs: list[dict[str, Any]], store: Callable[[str, Brand], str]
) -> list[dict[str, Any]]:
    """A brand may be given as its file. `store` takes its name and the brand, and returns its id."""
    from matchreel.render.brand import Brand

    given = {it for output in outputs if isinstance(it := output.get("brand_id"), str)}
    files = (it for it in sorted(given) if not re.fullmatch(r"brd_\w+", it))
    ids = {file: store(Path(file).stem, Brand.read(file)) for file in files}
    return [
        it | {"brand_id": ids[it["brand_id"]]} if str(it.get("brand_id")) in ids else it for it in outputs
    ]


def _read_outputs(path: Path) -> list[dict[str, Any]]:
    from pydantic import TypeAdapter, ValidationError

    from matchreel.core.text import decode_text
    from matchreel.errors import InvalidInput, describe_invalid
    from matchreel.media.source import Source

    text = decode_text(Source.from_path(path).read(_MOST_FILE_BYTES), path.name)
    try:
        return TypeAdapter(list[dict[str, Any]]).validate_json(text)
    except ValidationError as error:
        raise InvalidInput(f"{path} is not a JSON list of outputs: {describe_invalid(error)}") from error
