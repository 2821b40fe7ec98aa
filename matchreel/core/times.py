"""Times in a recording, as people type them."""

import re
import unicodedata

_NUMBER = r"\d{1,12}(?:[.,]\d{1,20})?"
_CLOCK = re.compile(r"(?:(\d{1,3}):)?(\d{1,4}):([0-5]?\d(?:[.,]\d{1,9})?)")
_WITH_UNITS = re.compile(
    rf"(?:({_NUMBER})(?:h|hrs?|hours?))?(?:({_NUMBER})(?:m|mins?|minutes?|['\u2019\u2032]))?"
    rf"(?:({_NUMBER})(?:s|secs?|seconds?|['\u2032]{{2}}|[\"\u201d])?)?"
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+\.\d+|[1-9]\d{0,2}(?:\.\d{3})+,\d+")


def parse_time(text: str, unit_s: float = 1, *, point_may_group: bool = False) -> float:
    """Seconds. A bare number counts in `unit_s`. Raises ValueError with the reason."""
    typed = unicodedata.normalize("NFKC", text).lower()  # Full-width digits; a double prime becomes two.
    typed = re.sub(r"(?<=\d)\s(?=\d{3}\b)|(?<=\D)\s+|\s+(?=\D)", "", typed).removeprefix("+")
    if _GROUPED.fullmatch(typed):
        typed = re.sub(r"[.,](?=.*[.,])", "", typed)
    elif re.fullmatch(rf"[1-9]\d{{0,2}}[,{'.' * point_may_group}]\d{{3}}", typed):
        whole = re.sub(r"\D", "", typed)
        raise ValueError(f"{text!r} could be {whole} or about {whole[:-3]}: write it as minutes:seconds")
    if re.fullmatch(rf"{_NUMBER}(e\+?0?\d)?", typed):
        return _number(typed) * unit_s
    if typed and (parts := _CLOCK.fullmatch(typed) or _WITH_UNITS.fullmatch(typed)):
        hours, minutes, seconds = map(_number, parts.groups())
        return hours * 3600 + minutes * 60 + seconds
    raise ValueError(f"{text[:40]!r} is not a time in the recording, such as 83.5, 1:23 or 1:02:03")


def parse_span(text: str, unit_s: float = 1, *, point_may_group: bool = False) -> tuple[float, float]:
    """An instant, or an interval such as `1:10-1:25`."""
    ends = re.split(r"(?<=\S)\s?(?:-{1,2}>?|\u2013|\u2014|\bto\b)\s?", text, maxsplit=1)
    times = [parse_time(end, unit_s, point_may_group=point_may_group) for end in ends]
    return times[0], times[-1]


def _number(text: str | None) -> float:
    return float((text or "0").replace(",", "."))
