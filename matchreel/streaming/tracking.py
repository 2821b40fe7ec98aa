"""Turns clips that shift from step to step into highlights that are found, updated, and then settled."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from matchreel.results import Highlight

ChangeType = Literal["highlight.found", "highlight.updated", "highlight.final", "highlight.retracted"]
SETTLED: tuple[ChangeType, ...] = ("highlight.final", "highlight.retracted")
SETTLES_AFTER_S = 100
"""From its instant: the replays, the scoreboard and the kick-off have all told what it was by then."""
MOST_NOTICES = 50
"""Of what went wrong on the way, this many are kept for the result."""
_GONE_FOR_S = 40
_MOVED_S, _RESCORED = 4, 0.15
_FACTS = ("event", "players", "team", "scoreline")
_WITNESSES = {"feed", "scoreboard"}


class Change(BaseModel):
    """One line of `matchreel live`."""

    type: ChangeType
    heard_until_s: float = Field(description="How much of the stream had been taken in.")
    highlight: Highlight
    clip: str | None = None


@dataclass
class _Open:
    told: Highlight
    """As it was last announced."""
    peak_s: float
    seen_s: float


class Tracker:
    def __init__(self, earlier: Iterable[Change] = ()) -> None:
        """`earlier` are the changes that have been announced already. None is announced again."""
        latest = {change.highlight.id: change for change in earlier}
        self._ids = set(latest)
        self._told_until_s = max((it.heard_until_s for it in latest.values()), default=0)
        self.final = [it.highlight for it in latest.values() if it.type == "highlight.final"]
        self._open = [
            _Open(it.highlight, it.highlight.peak_s, self._told_until_s)
            for it in latest.values()
            if it.type not in SETTLED
        ]

    @property
    def unsettled(self) -> list[Highlight]:
        return [it.told for it in self._open]

    @property
    def standing(self) -> list[Highlight]:
        """All that are not retracted, in the order of time."""
        return sorted([*self.final, *self.unsettled], key=lambda it: it.start_s)

    def advance(self, clips: list[Highlight], now_s: float, *, is_last: bool) -> list[Change]:
        """`clips` are what the detector makes of the recent past at `now_s`."""
        if now_s <= self._told_until_s and not is_last:
            return []
        clips = [it for it in map(self._beside_final, clips) if it]
        paired, told = _paired(self._open, clips), list[tuple[ChangeType, Highlight]]()
        for clip in clips:
            if clip.id not in (it.id for it in paired.values()) and _is_news(clip, now_s):
                found = clip.model_copy(update={"id": self._unused_id(clip)})
                paired[found.id] = clip
                self._open.append(_Open(found, clip.peak_s, now_s))
                told.append(("highlight.found", found))
        for one in list(self._open):
            if change := self._follow(one, paired.get(one.told.id), now_s, is_last):
                told.append((change, one.told))
        return [Change(type=kind, heard_until_s=now_s, highlight=highlight) for kind, highlight in told]

    def _follow(self, one: _Open, clip: Highlight | None, now_s: float, is_last: bool) -> ChangeType | None:
        if clip:
            one.peak_s, one.seen_s = clip.peak_s, now_s
        is_settled = is_last or now_s - one.peak_s >= SETTLES_AFTER_S
        if is_settled or now_s - one.seen_s >= _GONE_FOR_S:
            self._open.remove(one)
            if not clip:
                return "highlight.retracted"
            one.told = clip.model_copy(update={"id": one.told.id})
            self.final.append(one.told)
            return "highlight.final"
        if clip and _differs(clip, one.told):
            one.told = clip.model_copy(update={"id": one.told.id})
            return "highlight.updated"
        return None

    def _beside_final(self, clip: Highlight) -> Highlight | None:
        """None if it is a final highlight over again, and else cut to fit between those."""
        start_s, end_s = clip.start_s, clip.end_s
        for final in self.final:
            if _is_same(clip, final, final.peak_s):
                return None
            if final.peak_s < clip.peak_s:
                start_s = max(start_s, final.end_s)
            else:
                end_s = min(end_s, final.start_s)
        return clip.model_copy(update={"start_s": start_s, "end_s": end_s}) if start_s < end_s else None

    def _unused_id(self, clip: Highlight) -> str:
        number = round(clip.peak_s * 1000)
        while f"h{number}" in self._ids:
            number += 1
        self._ids.add(f"h{number}")
        return f"h{number}"


def _is_same(clip: Highlight, other: Highlight, its_peak_s: float) -> bool:
    return clip.start_s <= its_peak_s <= clip.end_s or other.start_s <= clip.peak_s <= other.end_s


def _paired(opened: list[_Open], clips: list[Highlight]) -> dict[str, Highlight]:
    """Each open highlight's clip, by its id. The nearest instants go together."""
    pairs = [
        (one, clip)
        for one in opened
        for clip in clips
        if clip.start_s < one.told.end_s and one.told.start_s < clip.end_s
    ]
    paired: dict[str, Highlight] = {}
    for one, clip in sorted(pairs, key=lambda pair: abs(pair[0].peak_s - pair[1].peak_s)):
        if one.told.id not in paired and clip not in paired.values():
            paired[one.told.id] = clip
    return paired


def _is_news(clip: Highlight, now_s: float) -> bool:
    """A feed or a scoreboard may come minutes late. An old guess is only the statistics drifting."""
    return now_s - clip.peak_s < 1.5 * SETTLES_AFTER_S or bool(_WITNESSES & clip.evidence.keys())


def _differs(clip: Highlight, told: Highlight) -> bool:
    return (
        any(getattr(clip, fact) != getattr(told, fact) for fact in _FACTS)
        or max(abs(clip.start_s - told.start_s), abs(clip.end_s - told.end_s)) >= _MOVED_S
        or abs(clip.score - told.score) >= _RESCORED
    )
