from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict, FiniteFloat


class Cue(BaseModel):
    """A timed piece of commentary."""

    model_config = ConfigDict(frozen=True)

    start_s: FiniteFloat
    end_s: FiniteFloat
    text: str


class Transcript(BaseModel):
    cues: list[Cue]


def moved_later(cues: list[Cue], by_s: float) -> list[Cue]:
    if not by_s:
        return cues
    return [
        Cue(start_s=round(cue.start_s + by_s, 3), end_s=round(cue.end_s + by_s, 3), text=cue.text)
        for cue in cues
    ]


def words_between(cues: Iterable[Cue], start_s: float, end_s: float) -> str:
    """What is said in a stretch, taking each cue's words to be evenly spaced."""
    said: list[str] = []
    for cue in cues:
        if cue.end_s >= start_s and cue.start_s < end_s:
            words = cue.text.split()
            pace_s = (cue.end_s - cue.start_s) / max(len(words), 1)
            said += (w for i, w in enumerate(words) if start_s <= cue.start_s + (i + 0.5) * pace_s < end_s)
    return " ".join(said)
