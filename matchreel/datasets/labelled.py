"""Labelled data, as training and evaluation take it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matchreel.evidence import Evidence


@dataclass(frozen=True)
class Label:
    """An event at an instant, or over an interval."""

    name: str | None
    """As the data spells it. None marks a highlight with no name."""
    start_s: float
    end_s: float
    """Equal to `start_s` for an instant."""
    highlight: bool = True
    """False for an event that is annotated but not wanted, such as a throw-in."""

    @property
    def time_s(self) -> float:
        return (self.start_s + self.end_s) / 2


@dataclass(frozen=True)
class LabelledRecording:
    """One unbroken recording with every highlight in it labelled. It has media, a transcript or a chat."""

    match: str
    """Recordings of one match, such as its halves, share this and stay on one side of any split."""
    name: str
    """Unique in its dataset."""
    media: Path | None
    transcript: Path | None
    labels: tuple[Label, ...]
    language: str | None = None
    """The language spoken."""
    bad_clips: tuple[tuple[float, float], ...] = ()
    """Intervals that someone judged uninteresting."""
    split: str | None = None
    """`train`, `valid` or `test`, where the data says."""
    editor_cut: tuple[tuple[float, float], ...] | None = None
    """The intervals that the broadcaster's own summary used."""
    least_duration_s: float = 0
    """It lasts this long even if its transcript ends sooner."""
    typed: bool = False
    """Whether someone typed its labels, so that their times may be on another clock."""
    chat: Path | None = None
    other_transcripts: tuple[tuple[str, Path], ...] = ()
    """The same speech written down otherwise, by name. `original` is in the language spoken."""
    replays: tuple[Label, ...] | None = None
    """The intervals that show an event again, by that event's name."""

    @property
    def highlights(self) -> list[Label]:
        return [label for label in self.labels if label.highlight]

    @property
    def input(self) -> Path:
        """What to give the pipeline. Beside media, the transcript serves as captions."""
        path = self.media or self.transcript or self.chat
        assert path
        return path


@dataclass(frozen=True)
class LabelledEvidence:
    """A recording's signals with its labels. Whatever has no label is ordinary play."""

    match: str
    evidence: Evidence
    labels: Sequence[Label]
    least_duration_s: float = 0


@dataclass(frozen=True)
class Clip:
    """A short recording or a still that is a highlight as a whole, or is not."""

    path: Path
    highlight: bool
    group: str
    """Clips of one group, such as a sport or a match, stay on one side of any split."""


@dataclass(frozen=True)
class Dataset:
    """Whole recordings or clips, never both."""

    path: Path
    recordings: tuple[LabelledRecording, ...] = ()
    clips: tuple[Clip, ...] = ()
    notes: tuple[str, ...] = ()
    """Files that were left out, and why. Show them to the user."""
    sport: str | None = None
    """Where the layout tells."""
