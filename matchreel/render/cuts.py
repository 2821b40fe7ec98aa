"""Stretches of a recording, and the lists of them that are stored beside a reel and among clips."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from matchreel.core.files import write_file
from matchreel.errors import InvalidInput, describe_invalid
from matchreel.render.options import event_key
from matchreel.results import Highlight

CUTS_SUFFIX = ".cuts.json"
CLIPS_LISTING = f".clips{CUTS_SUFFIX}"
_SLIVER_S = 0.05
_CLIP_ENDINGS = (".mp4", ".m4a", ".jpg", ".vtt")

Interval = tuple[float, float]
"""A start and an end, in seconds."""


class Cut(BaseModel):
    """A stretch of the recording. It has the peak, score, event and title of the best highlight in it."""

    model_config = ConfigDict(frozen=True)

    start_s: float
    end_s: float
    peak_s: float
    score: float
    event: str | None
    highlights: tuple[int, ...] = Field(description="Their numbers; those that an editor added have none.")
    exact: bool = Field(default=False, description="An editor set these edges, so they do not move.")
    title: str | None = Field(default=None, description="The editor's own, or else the highlight's.")
    reason: str | None = None
    players: tuple[str, ...] = ()
    team: str | None = None
    clock: str | None = None
    scoreline: tuple[int, ...] | None = None
    match: int | None = Field(default=None, description="Among a round-up's several, from 1.")
    at_s: float | None = Field(default=None, description="Where it starts in its reel.")

    @classmethod
    def of(cls, highlight: Highlight, number: int) -> Self:
        return cls(**highlight.model_dump(include=set(cls.model_fields)), highlights=(number,))

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def middle_s(self) -> float:
        return (self.start_s + self.end_s) / 2

    @property
    def label(self) -> str:
        """What to call it, on one line: its title, or else its event."""
        return one_line(self.title or "") or self.event_label

    @property
    def event_label(self) -> str:
        words = one_line((self.event or "").replace("_", " ")) or "highlight"
        return words[0].upper() + words[1:]

    @property
    def clip_stem(self) -> str:
        number = (
            f"{self.highlights[0]:02}" if self.highlights else f"added-{self.start_s:.1f}-{self.end_s:.1f}s"
        )
        event = re.sub(r"\W+", "_", event_key(self.event or "highlight"))[:40].strip("_")
        return f"{number}-{event or 'highlight'}"

    def own[T](self, of_each_match: Sequence[T]) -> T:
        return of_each_match[(self.match or 1) - 1]

    def between(self, start_s: float, end_s: float) -> Self:
        peak_s = min(max(self.peak_s, start_s), end_s)
        return self.model_copy(update={"start_s": start_s, "end_s": end_s, "peak_s": peak_s})


class CutList(BaseModel):
    """Tells whose files lie beside it, and lets a reel's chapters and edit lists be exported later."""

    format: Literal[1] = 1
    cuts: list[Cut]
    recording: str | None = Field(default=None, description="Its fingerprint.")
    recordings: list[str | None] = Field(default=[], description="Those of a round-up's matches, in order.")

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls.model_validate_json(path.read_bytes())
        except ValidationError as error:
            raise InvalidInput(f"{path} is damaged: {describe_invalid(error)}") from error

    @classmethod
    def of_reel(cls, reel: Path) -> Self:
        stored = reel if reel.name.endswith(CUTS_SUFFIX) else reel.with_suffix(CUTS_SUFFIX)
        if not stored.is_file():
            raise InvalidInput(f"no {stored}: it is written beside each reel, and holds its cuts")
        return cls.read(stored)

    @classmethod
    def of_clips(cls, folder: Path) -> Self:
        """Empty where there is no sound listing, so that no file there is taken for ours."""
        try:
            return cls.read(folder / CLIPS_LISTING)
        except InvalidInput, FileNotFoundError, NotADirectoryError:
            return cls(cuts=[])

    def write(self, path: Path) -> None:
        write_file(path, self.model_dump_json(indent=2))

    def clip_files(self, folder: Path) -> set[Path]:
        paths = (folder / f"{cut.clip_stem}{ending}" for cut in self.cuts for ending in _CLIP_ENDINGS)
        return set(filter(Path.is_file, paths))


def split_at(cuts: Iterable[Cut], joins_s: Sequence[float]) -> list[Cut]:
    """A cut that goes on into the next file becomes one for each, unless only by a frame or so."""
    pieces = []
    for cut in cuts:
        edges_s = [cut.start_s, *(it for it in joins_s if cut.start_s < it < cut.end_s), cut.end_s]
        own = [cut.between(*stretch) for stretch in pairwise(edges_s)] if edges_s[2:] else [cut]
        pieces += [piece for piece in own if piece.duration_s > _SLIVER_S] or own[:1]
    return pieces


def one_line(text: str) -> str:
    """Without the control characters that would start a new line of a list, or break an XML file."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())
