"""What an editor says of a match's highlights, and what may then be shown."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from matchreel.errors import InvalidInput, NothingToShow
from matchreel.render.cuts import Cut, Interval
from matchreel.render.options import event_key
from matchreel.results import Highlight, Result


class Verdict(BaseModel):
    model_config = ConfigDict(frozen=True)

    highlight: int | None
    """Its number, or None for one that the detector missed."""
    verdict: Literal["accepted", "rejected"]
    start_s: float
    end_s: float
    event: str | None = None
    """Left out, the highlight keeps its own."""
    title: str | None = None


def reviewed_cuts(highlights: Sequence[Highlight], verdicts: Sequence[Verdict]) -> list[Cut]:
    """Whole highlights in time order: without the rejected, with the added, and trimmed as the editor did."""
    cuts = {number: Cut.of(highlight, number) for number, highlight in enumerate(highlights, start=1)}
    added = []
    for verdict in verdicts:
        if verdict.verdict == "rejected":
            cuts.pop(verdict.highlight or 0, None)
        elif verdict.highlight is None:
            given = verdict.model_dump(include={"start_s", "end_s", "event", "title"})
            middle_s = (verdict.start_s + verdict.end_s) / 2
            added.append(Cut(**given, peak_s=middle_s, score=1, highlights=(), exact=True))
        elif cut := cuts.get(verdict.highlight):
            cuts[verdict.highlight] = _edited(cut, verdict)
    return sorted([*cuts.values(), *added], key=lambda cut: cut.peak_s)


def cuts_to_show(highlights: Sequence[Highlight], verdicts: Sequence[Verdict]) -> list[Cut]:
    """The reviewed cuts. Where there are none, the error says why."""
    if cuts := reviewed_cuts(highlights, verdicts):
        return cuts
    why = "every highlight is rejected" if highlights else "no highlights were found"
    raise NothingToShow(f"there is nothing to show: {why}")


def picked(
    result: Result, verdicts: Sequence[Verdict], ids: Collection[str], added: Sequence[Verdict] = ()
) -> list[Verdict]:
    """Verdicts that leave only those highlights, as an editor changed them, and the `added`.

    One that an editor has rejected since it was picked stays out.
    """
    if unknown := set(ids) - {highlight.id for highlight in result.highlights}:
        raise InvalidInput(f"there is no highlight {min(unknown)}")
    given, kept = {verdict.highlight: verdict for verdict in verdicts}, []
    for number, each in enumerate(result.highlights, start=1):
        as_found = Verdict(
            highlight=number, verdict="accepted", start_s=each.start_s, end_s=each.end_s, event=each.event
        )
        verdict = given.get(number, as_found)
        kept.append(verdict if each.id in ids else verdict.model_copy(update={"verdict": "rejected"}))
    if any(not each.start_s < min(each.end_s, result.duration_s) for each in added):
        raise InvalidInput(f"a moment must start before it ends, and before {result.duration_s:g} s")
    return kept + [it.model_copy(update={"end_s": min(it.end_s, result.duration_s)}) for it in added]


def showable(result: Result, verdicts: Sequence[Verdict], left_out: Collection[int] = ()) -> list[Interval]:
    """Where a cut may grow or snap to: of a reviewed match, only what its editor saw and kept."""
    if verdicts:
        kept = (cut for cut in reviewed_cuts(result.highlights, verdicts) if not cut.exact)
        return [(cut.start_s, cut.end_s) for cut in kept if set(cut.highlights).isdisjoint(left_out)]
    barred = [(join_s, join_s) for join_s in result.joins_s]
    for kind in (result.breaks, [result.highlights[number - 1] for number in left_out]):
        barred += [(each.start_s, each.end_s) for each in kind]
    return gaps_between(barred, result.duration_s)


def gaps_between(intervals: Iterable[Interval], duration_s: float) -> list[Interval]:
    gaps, free_s = [], 0.0
    for start_s, end_s in [*sorted(intervals), (duration_s, duration_s)]:
        if start_s > free_s:
            gaps.append((free_s, start_s))
        free_s = max(free_s, end_s)
    return gaps


def room_around(cut: Cut, intervals: Sequence[Interval]) -> Interval:
    """How far the cut's edges can move outwards without leaving the intervals."""
    return (
        min((start for start, end in intervals if start <= cut.start_s < end), default=cut.start_s),
        max((end for start, end in intervals if start < cut.end_s <= end), default=cut.end_s),
    )


def _edited(cut: Cut, verdict: Verdict) -> Cut:
    moved = max(abs(verdict.start_s - cut.start_s), abs(verdict.end_s - cut.end_s)) > 1e-3
    changes: dict[str, object] = {"exact": moved}
    if "event" in verdict.model_fields_set and event_key(verdict.event) != event_key(cut.event):
        changes |= {"event": verdict.event, "title": None, "reason": None}  # They told of another event.
    if verdict.title:
        changes["title"] = verdict.title
    return cut.between(verdict.start_s, verdict.end_s).model_copy(update=changes)
