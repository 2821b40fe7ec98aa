"""What the zero-shot signal does with `--look-for`: it finds names by their sound, and the rest by meaning.

Asked about every stretch, the zero-shot model bears out anything somewhere. So it reads only the sentences
that are like a description, and has to be surer where the description's own words are not said.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from matchreel.core.series import Floats, Mask, Series, sigmoid
from matchreel.match.mentions import Commentary
from matchreel.match.wishes import parse_wish, share_said, times_said
from matchreel.signals.speech.transcript import FIRST_TRANSCRIPT
from matchreel.signals.stage import Context
from matchreel.transcripts.cues import Cue, words_between

_SENTENCE = re.compile(r"(?:\S+(?<![.!?])\s+){0,19}\S+")
_CONTEXT_S, _APART_S, _NAME_REACH_S = 6, 8, 12
_NAME_SAID = 0.9
_LEAST_LIKENESS, _LIKENESS_OF_WORDS = 0.35, 0.25
_MENTIONS = "The commentator mentions"
# Even odds, in the zero-shot model's log-odds: with none of a description's words said, and with all.
_EVEN = (5.2, 2.0)


def search(context: Context[Any], wishes: Sequence[str], opening: str, repository: str) -> Series:
    """`events` has each wish's probability in the second in which it is said, and 0 elsewhere."""
    from matchreel.models.entailment import rarity_in
    from matchreel.models.sentences import similarity

    words = context.output(FIRST_TRANSCRIPT)
    commentary, rarity = Commentary(words.cues, ()), rarity_in(repository)
    parsed = [parse_wish(text, commentary, rarity) for text in wishes]
    descriptions = [wish.description for wish in parsed if wish.description]
    english = words.readable_in(("en",)).cues if descriptions else []  # A name needs no translation.
    reach_s = max(_CONTEXT_S, _APART_S)
    cues = [
        it
        for it in english
        if context.start_s - reach_s <= it.end_s and it.start_s <= context.end_s + reach_s
    ]
    timed = list(_sentences(cues))
    times_s, sentences = np.array([at_s for at_s, _ in timed]), [text for _, text in timed]
    alike = dict(zip(descriptions, similarity(sentences, descriptions).T, strict=True))
    events = np.zeros((context.end_s - context.start_s, len(wishes)), np.float32)

    def is_here(at_s: Floats) -> Mask:
        return (context.start_s <= at_s) & (at_s < context.end_s)

    for place, (names, description) in enumerate(parsed):
        named_s = [times_said(name, commentary, rarity) for name in names]
        if description:
            said = np.array([share_said(description, it) for it in sentences])
            likeness = (alike[description] + _LIKENESS_OF_WORDS * said) * _all_near(times_s, named_s)
            found_s = times_s[_likest(times_s, likeness) & is_here(times_s)]
            texts = [words_between(cues, at_s - _CONTEXT_S, at_s + _CONTEXT_S) for at_s in found_s]
            even = np.interp([share_said(description, it) for it in texts], (0, 1), _EVEN)
            chances = sigmoid(_borne_out(texts, wishes[place], opening, repository) - even)
        else:
            found_s = named_s[0][_all_near(named_s[0], named_s) & is_here(named_s[0])]
            chances = np.full(len(found_s), _NAME_SAID)
        np.maximum.at(events[:, place], found_s.astype(int) - context.start_s, chances)
        context.progress((place + 1) / len(wishes))
    return {"score": events.max(axis=1), "events": events}


def _borne_out(texts: list[str], wish: str, opening: str, repository: str) -> Floats:
    """Talk of a thing passes the first question, but seldom the second too."""
    from matchreel.models.entailment import entailment

    def ask(some: list[str], start: str) -> Floats:
        return entailment(repository, some, [f"{start} {wish}"], lambda _: None)[:, 0]

    odds = ask(texts, _MENTIONS)
    likely = np.flatnonzero(odds > min(_EVEN))
    odds[likely] = (odds[likely] + ask([texts[place] for place in likely], opening)) / 2
    return odds


def _sentences(cues: Sequence[Cue]) -> Iterator[tuple[float, str]]:
    for cue in cues:
        pace_s = (cue.end_s - cue.start_s) / max(len(cue.text), 1)
        for found in _SENTENCE.finditer(cue.text):
            yield cue.start_s + pace_s * sum(found.span()) / 2, found[0]


def _all_near(times_s: Floats, named_s: Sequence[Floats]) -> Mask:
    near = np.ones(len(times_s), bool)
    for own_s in named_s:
        near &= (np.abs(times_s[:, None] - own_s) <= _NAME_REACH_S).any(axis=1)
    return near


def _likest(times_s: Floats, likeness: Floats) -> Mask:
    """Those that are like enough, and that no sentence just beside them betters."""
    rivals = np.where(np.abs(times_s[:, None] - times_s) <= _APART_S, likeness, 0)
    return np.greater_equal(likeness, rivals.max(axis=1, initial=_LEAST_LIKENESS))
