"""What the index keeps of a highlight and of speech, and the terms that find each."""

import textwrap
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import ClassVar, NamedTuple

from pydantic import BaseModel
from pydantic import Field as Described

from matchreel.render.options import event_key
from matchreel.transcripts.cues import Cue
from matchreel_store.search.words import Field, as_one_word, indexed_words, team_term
from matchreel_store.tables.search import EntryKind

_PASSAGE_S, _PASSAGE_CHARACTERS = 30, 1000
_LINE_CHARACTERS = 300
_PAUSE_S = 3


class Moment(BaseModel):
    """A highlight, or some spoken words, which have only the first three fields."""

    start_s: float
    end_s: float
    text: str = Described(description="What is said.")
    highlight: int | None = Described(default=None, description="Its number in the job, from 1.")
    highlight_id: str | None = None
    feedback_id: str | None = Described(default=None, description="Of a highlight that an editor added.")
    title: str | None = None
    event: str | None = None
    players: list[str] = []
    team: str | None = None
    clock: str | None = None
    scoreline: list[int] | None = None


class FoundHighlight(Moment):
    kind: ClassVar[EntryKind] = "highlight"

    def terms(self) -> set[str]:
        players, team = indexed_words(" ".join(self.players)), indexed_words(self.team or "")
        names = players | team | indexed_words(f"{self.title or ''} {self.event or ''}")
        return {
            Field.EVENT + as_one_word(event_key(self.event)),
            *_in(Field.PLAYER, players),
            *_in(Field.TEAM, filter(None, [team_term(self.team or "")])),
            *_in(Field.NAMES, names),
            *_in(Field.HIGHLIGHT, names | indexed_words(self.text)),
        }


class Line(NamedTuple):
    start_s: float
    end_s: float
    text: str


class Passage(BaseModel):
    kind: ClassVar[EntryKind] = "speech"

    lines: list[Line]
    next_line: Line | None = None

    @property
    def start_s(self) -> float:
        return self.lines[0].start_s

    def terms(self) -> set[str]:
        own = indexed_words(" ".join(line.text for line in self.lines))
        following = indexed_words(self.next_line.text) - own if self.next_line else set()
        return {*_in(Field.SPEECH, own), *_in(Field.NEXT_LINE, following)}

    def moment_of(self, wanted: Sequence[Collection[str]]) -> Moment:
        """The fewest lines in a row that have one spelling of each word."""
        lines = [*self.lines, *filter(None, [self.next_line])]
        words = [indexed_words(line.text) for line in lines]
        runs = (
            slice(at, at + count) for count in range(1, len(lines)) for at in range(len(lines) - count + 1)
        )
        holding = (
            run
            for run in runs
            if all(any(not said.isdisjoint(forms) for said in words[run]) for forms in wanted)
        )
        best = lines[next(holding, slice(None))]
        return Moment(start_s=best[0].start_s, end_s=best[-1].end_s, text=" ".join(it.text for it in best))


def passages_of(cues: Iterable[Cue]) -> list[Passage]:
    passages: list[Passage] = []
    characters = 0
    for line in _lines(cues):
        characters += len(line.text)
        if passages and line.end_s - passages[-1].start_s <= _PASSAGE_S and characters <= _PASSAGE_CHARACTERS:
            passages[-1].lines.append(line)
            continue
        if passages and line.start_s - passages[-1].lines[-1].end_s <= _PAUSE_S:
            passages[-1].next_line = line
        passages.append(Passage(lines=[line]))
        characters = len(line.text)
    return passages


def _lines(cues: Iterable[Cue]) -> Iterator[Line]:
    """A long cue is cut into evenly spaced lines."""
    for cue in cues:
        texts = textwrap.wrap(cue.text, _LINE_CHARACTERS) if len(cue.text) > _LINE_CHARACTERS else [cue.text]
        for place, text in enumerate(texts):
            start_s, end_s = (
                cue.start_s + at * (cue.end_s - cue.start_s) / len(texts) for at in (place, place + 1)
            )
            yield Line(round(start_s, 3), round(end_s, 3), text)


def _in(field: Field, words: Iterable[str]) -> Iterator[str]:
    return (field + word for word in words)
