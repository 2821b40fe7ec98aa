"""Knows red cards, missed penalties and cards not given by what is said: too few for networks to learn."""

import bisect
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from matchreel.evidence import Moment
from matchreel.transcripts.cues import Cue


class _Rule(NamedTuple):
    event: str
    taken_for: tuple[str, ...]
    phrases: Mapping[str, str]
    """By language."""
    window_s: tuple[float, float]
    mentions: int
    """A single one is most often of what might have been."""


_RED_CARD = {
    "en": r"red card|straight red|sees red|sen(?:t|ds?|ding)[ -](?:him )?off|second (?:yellow|booking)"
    r"|yellow.red|expel|expuls|(?:ten|10) men|down to (?:ten|10)|remov(?:al|ed|es)|dismiss",
    "es": r"roja\b|expuls|segunda (?:tarjeta )?amarilla|doble amarilla|con (?:diez|10)\b|a la calle",
    "de": r"rote karte|gelb.?rot|glatt rot|sieht rot|platzverweis|vom platz|zu zehnt|unterzahl",
    "fr": r"(?:carton|le) rouge|expuls|exclu|(?:deuxième|second) (?:carton|jaune)|à (?:dix|10)\b",
    "ru": r"красн\w+ карточк|красн(?:ая|ую)\b|удал[еёяи]|втор\w+ ж[её]лт|вдесятером|меньшинств",
}
_PENALTY = {
    "en": r"penalty(?! (?:area|box))",
    "es": r"penal(?:t[iy])?\b|pena máxima",
    "de": r"elfmeter(?!punkt)|elfer|strafsto",
    "fr": r"p[eé]nalty",
    "ru": r"пенальти|одиннадцатиметров|11.метров",
}
_HEDGES = {
    "en": r"[wc]ould|should|might|if|demand|ask|want|worth|seem|get away|lucky",
    "es": r"podr[ií]a|pud[oi]|deb[eií]|hubiera|habría|si\b|pid[ei]|ped[ií]|reclam|parec",
    "de": r"h[äa]tte|könnte|müsste|wäre|wenn|forder|woll|glück",
    "fr": r"aurait|pourrait|devrait|si\b|réclam|demand|mérit|sembl",
    "ru": r"бы\b|мог|может|если|треб|прос[ия]|кажется",
}
_CARDS = {
    "en": "book|yellow|card|caution",
    "es": "amarilla|tarjeta|amonest|cartulina",
    "de": "gelb|karte|verwarn",
    "fr": "jaune|carton|averti",
    "ru": "ж[её]лт|карточк|предупрежд|горчичник",
}
_DENIALS = {
    "en": r"no|not|\w+n['\u2019]t|without|avoid\w*|escape\w*|[wc]ould|should|might|ask\w*|demand\w*",
    "es": r"no|sin|ni|podr[ií]a|pud[oi]\w*|pid[ei]\w*|ped[ií]\w*|perdon\w*|reclam\w*",
    "de": r"kein\w*|nicht|ohne|hätte|könnte|forder\w*",
    "fr": r"pas|sans|aurait|pourrait|réclam\w*|demand\w*",
    "ru": r"не|нет|без|бы|мог\w*|треб\w*",
}
# Where every mention of a card is denied, one clip in four holds a card; elsewhere, three in four.
_CARD_WINDOW_S, _DENIED_SHARE = (-15, 25), 0.33
_RULES = (
    _Rule("red_card", ("yellow_card",), _RED_CARD, (-10, 40), 2),
    _Rule("penalty", ("shot", "free_kick"), _PENALTY, (-90, 30), 4),
)
# The networks underrate what they have hardly seen, so a plausible moment that is so named is lifted.
_PLAUSIBLE, _LIFTED = 0.2, 0.4


def name_rare_events(moments: Sequence[Moment], cues: Sequence[Cue], language: str = "en") -> list[Moment]:
    named = list(moments)
    if language not in _HEDGES:
        return named
    hedge = _words(_HEDGES[language])
    for rule in _RULES:
        phrases = _words(rule.phrases[language])
        said_s = sorted(
            (cue.start_s + cue.end_s) / 2
            for cue in cues
            for _ in phrases.finditer(cue.text)
            if not hedge.search(cue.text)
        )
        for place, moment in enumerate(named):
            first, last = (bisect.bisect(said_s, moment.peak_s + offset_s) for offset_s in rule.window_s)
            if moment.event in rule.taken_for and last - first >= rule.mentions:
                score = max(moment.score, _LIFTED) if moment.score >= _PLAUSIBLE else moment.score
                named[place] = replace(moment, event=rule.event, score=score)
    return _doubt_denied_cards(named, cues, language)


def _doubt_denied_cards(moments: list[Moment], cues: Sequence[Cue], language: str) -> list[Moment]:
    card = rf"\b(?:{_CARDS[language]})\w*"
    # The denial comes a few words before, in the same clause.
    mention = _words(rf"((?:{_DENIALS[language]})(?: [\w'\u2019]+){{0,5}}? )?{card}(?: {card})?")
    said = sorted(
        ((cue.start_s + cue.end_s) / 2, bool(found[1]))
        for cue in cues
        for found in mention.finditer(cue.text)
    )
    for place, moment in enumerate(moments):
        first, last = (bisect.bisect(said, (moment.peak_s + offset_s,)) for offset_s in _CARD_WINDOW_S)
        if moment.event == "yellow_card" and first < last and all(denied for _, denied in said[first:last]):
            moments[place] = replace(moment, score=moment.score * _DENIED_SHARE)
    return moments


def _words(beginnings: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{beginnings})", re.IGNORECASE)
