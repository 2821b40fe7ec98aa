"""Any text as libass's markup, so that it is drawn as the text that it is."""

import re
import shutil
import subprocess
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from anyascii import anyascii

from matchreel.errors import InvalidInput

# A Chinese or Japanese character with the marks after it, or a few letters of Thai and its neighbours.
UNSPACED_WORD = (
    r"[\u3041-\u30ff\u3400-\u9fff][\u3001-\u303f\u30fc\uff01-\uff1f]*"
    r"|(?:[\u0e01-\u0eff\u1780-\u17ff][\u0e30-\u0e3a\u0e47-\u0e4e\u0eb0-\u0ebc\u0ec8-\u0ecd\u17b4-\u17d3]*){1,4}"
)
# A word joiner after a backslash keeps libass from reading it as a command.
_ESCAPES = str.maketrans({"\\": "\\\u2060", "{": "\\{", "}": "\\}"})
_BT601, _BT709 = (0.299, 0.114), (0.2126, 0.0722)


class Font(NamedTuple):
    family: str = "DejaVu Sans"
    is_bold: bool = True
    characters: frozenset[int] = frozenset()
    """Those that it has beside this machine's fonts, which fill in for what it lacks."""


def read_font(path: Path) -> Font:
    from fontTools.ttLib import TTFont

    try:
        with TTFont(path, fontNumber=0, lazy=True) as font:
            family, characters = font["name"].getDebugName(1), frozenset(font.getBestCmap())
            return Font(re.sub(r"[,\s]+", " ", family), bool(font["head"].macStyle & 1), characters)
    except Exception as error:  # fontTools has no one class for a damaged file.
        raise InvalidInput(f"the brand's font, {path.name}, is damaged") from error


def columns(text: str) -> int:
    """Its width, where a Latin letter has 1."""
    widths = (
        1 + (unicodedata.east_asian_width(it) in "WF") for it in text if unicodedata.category(it) != "Mn"
    )
    return sum(widths)


def shortened(text: str, most_columns: int) -> str:
    if columns(text) <= most_columns:
        return text
    end = max(end for end in range(2 * most_columns) if columns(text[:end]) < most_columns)
    return text[:end].rstrip() + "\u2026"


def marked_up(text: str, font: Font, line_columns: int) -> str:
    """libass breaks lines only at spaces, so a longer stretch without one is broken here.

    A character that no font has is spelt in Latin letters, and not drawn as an empty box.
    """
    text = unicodedata.normalize("NFC", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text))
    words = []
    for word in "".join(it if _is_drawn(it, font) else _spelt(it) for it in text).split():
        lines = [""]
        for character in word:
            if columns(lines[-1] + character) > line_columns and character.isalnum():
                lines.append("")
            lines[-1] += character
        words.append("\\N".join(line.translate(_ESCAPES) for line in lines))
    return " ".join(words)


def as_bt601(colour: str) -> str:
    """ffmpeg draws by BT.601's matrix, and our videos are BT.709. This is what to ask for to get `colour`."""

    def to_yuv(red: float, blue: float) -> np.ndarray:
        luma = np.array([red, 1 - red - blue, blue])
        return np.array([luma, (np.eye(3)[2] - luma) / (1 - blue), (np.eye(3)[0] - luma) / (1 - red)])

    rgb = np.linalg.solve(to_yuv(*_BT601), to_yuv(*_BT709) @ list(bytes.fromhex(colour[1:])))
    return "#" + rgb.round().clip(0, 255).astype(np.uint8).tobytes().hex()


def ass_colour(colour: str) -> str:
    return "&H00" + bytes.fromhex(as_bt601(colour)[1:])[::-1].hex().upper()


def readable_on(colour: str) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return "#101010" if 0.299 * red + 0.587 * green + 0.114 * blue > 150 else "#ffffff"


def _spelt(character: str) -> str:
    """An emoji's name would only puzzle."""
    return "" if unicodedata.category(character) == "So" else anyascii(character)


def _is_drawn(character: str, font: Font) -> bool:
    is_invisible = unicodedata.category(character) in ("Cf", "Zs")
    return (
        character.isascii() or is_invisible or ord(character) in font.characters or _is_installed(character)
    )


@cache
def _is_installed(character: str) -> bool:
    ranges = _installed_ranges()
    return not ranges or any(first <= ord(character) <= last for first, last in ranges)


@cache
def _installed_ranges() -> list[tuple[int, int]]:
    """None where fontconfig cannot be asked. libass draws no colour fonts."""
    if not shutil.which("fc-list"):
        return []
    asking = ["fc-list", "--format", "%{charset} ", ":outline=true:color=false"]
    listed = subprocess.run(asking, capture_output=True, text=True, check=False).stdout
    return [(int(it.split("-")[0], 16), int(it.split("-")[-1], 16)) for it in set(listed.split())]
