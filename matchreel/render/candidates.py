"""The highlights that a reel may draw on, each with the room that it may fill."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from matchreel.errors import InvalidInput
from matchreel.render.cuts import Cut
from matchreel.render.options import ReelOptions, event_key
from matchreel.render.spans import Span
from matchreel.render.verdicts import Verdict
from matchreel.results import Break, Highlight

# A learned span lets a cut run past its highlight's own edges, up to this many leads and tails.
_REACH = 1.5


@dataclass(frozen=True)
class Candidate:
    room: Cut
    span: Span
    weight: float
    forced: bool
    accepted: bool


def reviewed_cuts(highlights: Sequence[Highlight], verdicts: Sequence[Verdict]) -> list[Cut]:
    """Whole highlights in time order: without the rejected, with the added, and trimmed as the editor did."""
    cuts = {number: Cut.of(highlight, number) for number, highlight in enumerate(highlights, start=1)}
    added = []
    for verdict in verdicts:
        edges = {"start_s": verdict.start_s, "end_s": verdict.end_s}
        if verdict.verdict == "rejected":
            cuts.pop(verdict.highlight or 0, None)
        elif verdict.highlight is None:
            middle_s = (verdict.start_s + verdict.end_s) / 2
            added.append(
                Cut(**edges, peak_s=middle_s, score=1, event=verdict.event, highlights=(), exact=True)
            )
        elif cut := cuts.get(verdict.highlight):
            trimmed = cut.between(**edges)
            cuts[verdict.highlight] = trimmed.model_copy(
                update={"exact": trimmed != cut, "event": verdict.event}
            )
    return sorted([*cuts.values(), *added], key=lambda cut: cut.peak_s)


def find_candidates(
    highlights: Sequence[Highlight],
    duration_s: float,
    options: ReelOptions,
    spans: Mapping[str, Span],
    verdicts: Sequence[Verdict],
    breaks: Sequence[Break] = (),
) -> list[Candidate]:
    """In time order. No room overlaps another, or grows into a break or a highlight that is left out."""
    _check_numbers(options, len(highlights))
    verdicts = [v for v in verdicts if v.verdict == "accepted" or v.highlight not in options.include]
    accepted = {verdict.highlight for verdict in verdicts if verdict.verdict == "accepted"}
    wanted = [cut for cut in reviewed_cuts(highlights, verdicts) if _is_wanted(cut, options)]
    kept = {number for cut in wanted for number in cut.highlights}
    left_out = [highlight for number, highlight in enumerate(highlights, start=1) if number not in kept]
    candidates = []
    for cut in wanted:
        event = event_key(cut.event)
        span = spans.get(event)
        candidates.append(
            Candidate(
                room=_widened(cut, span, [*left_out, *breaks], duration_s) if span and not cut.exact else cut,
                span=span or _own_span(cut),
                weight=options.weights.get(event, 1),
                forced=not set(cut.highlights).isdisjoint(options.include),
                accepted=accepted.issuperset(cut.highlights),
            )
        )
    _share_overlaps(candidates, wanted)
    return [candidate for candidate in candidates if candidate.room.duration_s > 0]


def _check_numbers(options: ReelOptions, count: int) -> None:
    if unknown := [number for number in options.include + options.exclude if number > count]:
        raise InvalidInput(f"there is no highlight {unknown[0]}: the result has {count}, counted from 1")
    if both := set(options.include) & set(options.exclude):
        raise InvalidInput(f"highlight {min(both)} is both included and excluded")


def _is_wanted(cut: Cut, options: ReelOptions) -> bool:
    if not set(cut.highlights).isdisjoint(options.include):
        return True
    event = event_key(cut.event)
    return (
        set(cut.highlights).isdisjoint(options.exclude)
        and (not options.events or event in options.events)
        and options.weights.get(event, 1) > 0
    )


def _own_span(cut: Cut) -> Span:
    return Span(
        lead_s=max(cut.peak_s - cut.start_s, 1) / _REACH, tail_s=max(cut.end_s - cut.peak_s, 1) / _REACH
    )


def _widened(cut: Cut, span: Span, left_out: Sequence[Highlight | Break], duration_s: float) -> Cut:
    free_from_s = max((other.end_s for other in left_out if other.start_s < cut.peak_s), default=0)
    free_until_s = min((other.start_s for other in left_out if other.end_s > cut.peak_s), default=duration_s)
    return cut.between(
        min(cut.start_s, max(cut.peak_s - _REACH * span.lead_s, free_from_s)),
        max(cut.end_s, min(cut.peak_s + _REACH * span.tail_s, free_until_s)),
    )


def _share_overlaps(candidates: list[Candidate], own: Sequence[Cut]) -> None:
    for place in range(1, len(candidates)):
        before, after = candidates[place - 1].room, candidates[place].room
        if before.end_s > after.start_s:
            earliest_s, latest_s = sorted((own[place - 1].end_s, own[place].start_s))
            border_s = min(max((before.end_s + after.start_s) / 2, earliest_s), latest_s)
            border_s = min(max(border_s, before.peak_s), after.peak_s)
            before = before.between(before.start_s, min(before.end_s, border_s))
            after = after.between(max(after.start_s, border_s), after.end_s)
            candidates[place - 1] = replace(candidates[place - 1], room=before)
            candidates[place] = replace(candidates[place], room=after)
