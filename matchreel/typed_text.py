import re
import unicodedata

_CONTROL = re.compile(r"\x1b\[[\d;]*m|[\x00-\x1f\x7f-\x9f]")


def tidied(text: str) -> str:
    """On one line, without colour codes, and with each accent joined to its letter, so that words match."""
    return " ".join(_CONTROL.sub(" ", unicodedata.normalize("NFC", text)).split())
