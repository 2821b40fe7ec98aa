"""Language codes, as people type them and as files tag their tracks."""

import re
from functools import cache
from typing import Any

# Whisper's, listed here so that the API can check one without loading it.
_CODES = frozenset(
    re.findall(
        r"\w+",
        """af am ar as az ba be bg bn bo br bs ca cs cy da de el en es et eu fa fi fo fr gl gu ha haw he hi
        hr ht hu hy id is it ja jw ka kk km kn ko la lb ln lo lt lv mg mi mk ml mn mr ms mt my ne nl nn no oc
        pa pl ps pt ro ru sa sd si sk sl sn so sq sr su sv sw ta te tg th tk tl tr tt uk ur uz vi yi yo zh""",
    )
)


_WHISPERS_OWN = {"jv": "jw", "fil": "tl", "nb": "no"}
_ENOUGH_CHARACTERS, _SURE_OF_LANGUAGE = 20_000, 0.9
_NO_LANGUAGE = ("und", "zxx", "unk", "mis", "mul", "")


def tagged_language(tag: str) -> str | None:
    """`de` for `de`, `deu`, `ger` or `de-AT`. A code that no standard knows stands for itself."""
    import langcodes  # Its tables take a while to load.

    code = re.split(r"[-_]", tag.strip().lower())[0]
    if code in _NO_LANGUAGE:
        return None
    if langcodes.tag_is_valid(code):
        code = langcodes.standardize_tag(code).partition("-")[0]
    return _WHISPERS_OWN.get(code, code)


def language_code(typed: str) -> str:
    """`es` for `es`, `ES`, `spa` or `es-MX`."""
    code = typed if typed in _CODES else tagged_language(typed)
    if code is None or code not in _CODES:
        raise ValueError(f"unknown language {typed[:40]!r}: give a two-letter code, such as en, es or de")
    return code


def language_of_text(text: str) -> str | None:
    """None where there is too little to be sure."""
    language, chance = _identifier().classify(text[:_ENOUGH_CHARACTERS])
    return language if chance > _SURE_OF_LANGUAGE else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages([code for code in identifier.labels if code in _CODES])
    return identifier
