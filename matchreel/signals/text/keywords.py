"""How thickly the words of a highlight fall: the sport's own, and those of any excited commentator."""

import re

import numpy as np

from matchreel.core.series import Series, sigmoid
from matchreel.signals.speech.transcript import TRANSCRIPT
from matchreel.signals.stage import (
    Context,
    Input,
    Signal,
    Weighting,
)

_EXCITED = {
    "en": "what a, what an, oh, wow, unbelievable, incredible, amazing, brilliant, fantastic, magnificent, "
    "sensational, spectacular, superb, stunning, wonderful, so close, almost",
    "es": "gol, golazo, uy, madre mía, increíble, espectacular, tremendo, impresionante, extraordinario, "
    "maravilla, barbaridad, paradón, casi, por poco",
    "de": "tor, toor, was für ein, was für eine, wahnsinn, unglaublich, unfassbar, sensationell, "
    "fantastisch, überragend, traumtor, weltklasse, knapp, beinahe",
    "fr": "but, oh, oh là là, incroyable, magnifique, superbe, extraordinaire, exceptionnel, énorme, "
    "splendide, presque, de peu",
    "ru": "гол, ох, ого, вот это да, невероятно, потрясающе, великолепно, блестяще, фантастика, шикарно, "  # noqa: RUF001
    "опасно, чуть-чуть",
}
_EXCLAMATION_WORTH = 0.3
_SPREAD_S = 5
_EVEN_ODDS_WORDS = 1.5


def _run(context: Context[tuple[str, ...]]) -> Series:
    words = context.output(TRANSCRIPT)
    # A sport's own keywords are usually English, so a translation serves them best where there is one.
    words = words.readable_in(("en",) if words.english else tuple(_EXCITED))
    excited = _EXCITED.get(words.language, _EXCITED["en"]).split(", ")
    phrases = sorted({_plain(phrase) for phrase in (*excited, *context.settings)}, key=len, reverse=True)
    pattern = re.compile(rf"\b(?:{'|'.join(map(re.escape, phrases))})(?:s|es|d|ed)?\b|!")
    hits = np.zeros(context.end_s)
    for cue in words.cues:
        text = _plain(cue.text)
        for hit in pattern.finditer(text):
            second = int(cue.start_s + (cue.end_s - cue.start_s) * hit.start() / len(text))
            if second < len(hits):
                hits[second] += _EXCLAMATION_WORTH if hit[0] == "!" else 1
    reach = 3 * _SPREAD_S
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / _SPREAD_S) ** 2)
    nearby = np.convolve(hits, bell)[reach:-reach]
    return {"score": sigmoid(2.5 * (np.log1p(nearby) - np.log1p(_EVEN_ODDS_WORDS)))}


def _plain(text: str) -> str:
    """Lower case, with no hyphens, and `goooal` as `goal`."""
    return re.sub(r"([^\W\d])\1{2,}", r"\1", text.casefold().replace("-", " "))


KEYWORDS = Signal(
    name="keywords",
    label="Excited words",
    reason="the commentator's words are excited",
    run=_run,
    output=dict,
    inputs=(Input(TRANSCRIPT),),
    settings=lambda request: request.sport.keywords,
    # Many highlights pass without a telling word, so plain words count little against one.
    weighting=Weighting(weight=0.5, response_s=(-2, 10), floor=-1),
    languages=tuple(_EXCITED),
    look_ahead_s=3 * _SPREAD_S,
    cost=0.2,
)
