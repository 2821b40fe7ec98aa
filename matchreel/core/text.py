"""Text as people type and read it."""

import re
import unicodedata

from matchreel.errors import InvalidInput

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]")


def decode_text(content: bytes, name: str) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InvalidInput(f"{name} is not UTF-8 text: save it as UTF-8") from error


def clock(time_s: float) -> str:
    """A time as a player shows it: 1:02:03, or 2:03 in the first hour."""
    minutes, seconds = divmod(int(time_s), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if minutes >= 60 else f"{minutes}:{seconds:02}"


def tidied(text: str) -> str:
    """On one line, without colour codes, and with each accent joined to its letter, so that words match."""
    return " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", text)).split())
