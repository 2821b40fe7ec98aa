"""Text as people type and read it."""

import re
import unicodedata

from matchreel.errors import InvalidInput

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]")
_MOST_NUL_SHARE = 0.1
# No Western word looks so, but Cyrillic or Greek does when it is read as Windows-1252.
_ALL_ACCENTS = re.compile(r"[\xc0-\xff]{5}")


def decode_text(content: bytes, name: str) -> str:
    """UTF-8, Windows-1252, or UTF-16 with its byte order mark."""
    from bs4.dammit import UnicodeDammit  # Slow, and most commands need only `clock`.

    # Detectors that go by statistics misread short files, such as a line-up with one accent in it.
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    known = (decoded.original_encoding or "").startswith(("utf-", "windows-1252"))
    binary = decoded.contains_replacement_characters or text.count("\0") > len(text) * _MOST_NUL_SHARE
    other_alphabet = decoded.original_encoding == "windows-1252" and _ALL_ACCENTS.search(text)
    if content and (binary or other_alphabet or not known):
        raise InvalidInput(f"{name} is not text in UTF-8, UTF-16 or Windows-1252: save it as UTF-8")
    return text


def clock(time_s: float) -> str:
    """A time as a player shows it: 1:02:03, or 2:03 in the first hour."""
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def tidied(text: str) -> str:
    """On one line, without colour codes, and with each accent joined to its letter, so that words match."""
    return " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", text)).split())
