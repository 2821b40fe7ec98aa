"""A broadcaster's look: its logo, colours, font, captions, and opening and closing clips."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from matchreel.core.text import decode_text
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid
from matchreel.media.mp4 import indexed_length_s
from matchreel.media.source import Source

MOST_BYTES = {"logo": 10_000_000, "font": 30_000_000, "opening": 100_000_000, "closing": 100_000_000}
"""For each of a brand's files."""
_MOST_TOML_BYTES = 100_000
_LONGEST_CLIP_S = 30
_SIGNATURES = {
    "logo": ("a PNG, JPEG or WebP picture", re.compile(rb"\x89PNG|\xff\xd8\xff|RIFF....WEBP", re.DOTALL)),
    "font": ("a TrueType or OpenType font", re.compile(rb"\x00\x01\x00\x00|OTTO|true|ttcf")),
}


def _in_full(colour: str) -> str:
    digits = colour.removeprefix("#").lower()
    return "#" + (digits if len(digits) == 6 else "".join(2 * digit for digit in digits))


Colour = Annotated[str, Field(pattern=r"^#?([0-9a-fA-F]{3}){1,2}$"), AfterValidator(_in_full)]


class Look(BaseModel):
    """All of a brand but its files. Colours are written as #c8102e."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    colour: Colour = Field(default="#101820", description="Behind titles and scores, and of the title card.")
    accent: Colour = Field(default="#ffc72c", description="Behind the minute.")
    text_colour: Colour | None = Field(default=None, description="By default, black or white to suit.")
    logo_corner: Literal["top-right", "top-left", "bottom-right"] = "top-right"
    caption_style: Literal["outline", "box"] = "outline"
    caption_colour: Colour = "#ffffff"
    caption_size: float = Field(default=1, ge=0.5, le=1.5, description="Times the usual size.")


class Brand(Look):
    logo: Path | None = None
    font: Path | None = None
    opening: Path | None = None
    closing: Path | None = None

    @property
    def files(self) -> dict[str, Path]:
        return {kind: path for kind in MOST_BYTES if (path := getattr(self, kind))}

    @classmethod
    def read(cls, path: str | Path) -> Self:
        """From a TOML file, whose files are named relative to it."""
        source = Source.from_path(path)
        if len(content := source.read(_MOST_TOML_BYTES + 1)) > _MOST_TOML_BYTES:
            raise LimitExceeded(f"{source.name} is over 100 kB: a brand is a small TOML file")
        try:
            given = tomllib.loads(decode_text(content, source.name))
            brand = cls(**{_spelt(name): value for name, value in given.items()})
        except tomllib.TOMLDecodeError as error:
            raise InvalidInput(f"{source.name} is not TOML: {error}") from error
        except ValidationError as error:
            raise InvalidInput(f"{source.name}: {describe_invalid(error)}") from error
        files = {kind: (Path(path).parent / file).absolute() for kind, file in brand.files.items()}
        return brand.model_copy(update=files).checked()

    def checked(self) -> Self:
        for kind, path in self.files.items():
            if not path.is_file():
                raise InvalidInput(f"the brand's {kind} is missing: there is no file at {path}")
            check_brand_file(kind, path.name, Source.from_path(path).read(MOST_BYTES[kind] + 1))
        return self


AnyBrand = Brand | str | Path | None


def as_brand(given: AnyBrand) -> Brand | None:
    if isinstance(given, Brand):
        return given.checked()
    return None if given is None else Brand.read(given)


def check_brand_file(kind: str, name: str, content: bytes) -> None:
    """What can be told with no decoder, and so before a job that needs it is sent."""
    if len(content) > MOST_BYTES[kind]:
        raise LimitExceeded(f"{name} is over {MOST_BYTES[kind] // 10**6} MB, the limit for a brand's {kind}")
    if kind not in _SIGNATURES:
        try:
            check_clip_length(name, indexed_length_s(content))
        except ValueError as error:
            raise InvalidInput(f"the brand's {kind}, {name}, is not a whole MP4 or MOV video") from error
    elif not _SIGNATURES[kind][1].match(content):
        raise InvalidInput(f"the brand's {kind}, {name}, is not {_SIGNATURES[kind][0]}")


def check_clip_length(name: str, picture_s: float | None) -> None:
    if picture_s is None:
        raise InvalidInput(f"the brand's clip {name} has no picture")
    if picture_s > _LONGEST_CLIP_S:
        raise LimitExceeded(f"the brand's clip {name} is longer than the limit of {_LONGEST_CLIP_S} s")


def _spelt(name: str) -> str:
    return name.lower().replace("-", "_").replace("color", "colour")
