"""The languages that Whisper knows, listed here so that the API can check one without loading it."""

import re

_CODES = frozenset(
    re.findall(
        r"\w+",
        """af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi
        hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc
        pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh""",
    )
)


def language_code(typed: str) -> str:
    """`es` for `es`, `ES` or `es-MX`."""
    code = re.split(r"[-_]", typed.strip().lower())[0]
    if code not in _CODES:
        raise ValueError(f"unknown language {typed[:40]!r}: give a two-letter code, such as en, es or de")
    return code
