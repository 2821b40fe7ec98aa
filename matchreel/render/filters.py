"""Which of a match's highlights an editor and the options leave."""

from collections.abc import Iterable, Sequence

from matchreel.errors import InvalidInput, LimitExceeded, NothingToShow
from matchreel.match.teams import name_words, teams_meant
from matchreel.render.cuts import Cut, Interval
from matchreel.render.options import MAX_CLIPS_S, ClipOptions, event_key
from matchreel.render.verdicts import Verdict, cuts_to_show, reviewed_cuts, showable
from matchreel.results import Result

_MOST_LISTED = 30

Reviewed = tuple[Result, Sequence[Verdict]]


def wanted_cuts(result: Result, options: ClipOptions, verdicts: Sequence[Verdict]) -> list[Cut]:
    """Whole highlights, in time order."""
    count = len(result.highlights)
    if unknown := [number for number in options.include + options.exclude if number > count]:
        raise InvalidInput(f"there is no highlight {unknown[0]}: the result has {count}, counted from 1")
    if both := set(options.include) & set(options.exclude):
        raise InvalidInput(f"highlight {min(both)} is both included and excluded")
    verdicts = [v for v in verdicts if v.verdict == "accepted" or v.highlight not in options.include]
    known = {highlight.team for highlight in result.highlights if highlight.team}
    teams = {team for typed in options.teams for team in teams_meant(typed, known)}
    return [cut for cut in reviewed_cuts(result.highlights, verdicts) if _is_wanted(cut, options, teams)]


def showable_with(result: Result, options: ClipOptions, verdicts: Sequence[Verdict]) -> list[Interval]:
    """Where a cut may grow or snap to, which is never into a highlight that is left out."""
    wanted = {number for cut in wanted_cuts(result, options, verdicts) for number in cut.highlights}
    return showable(result, verdicts, set(range(1, len(result.highlights) + 1)) - wanted)


def cuts_to_clip(result: Result, options: ClipOptions, verdicts: Sequence[Verdict]) -> list[Cut]:
    if not (cuts := wanted_cuts(result, options, verdicts)):
        raise nothing_wanted([(result, verdicts)], options)
    if (total_s := sum(cut.duration_s for cut in cuts)) > MAX_CLIPS_S:
        raise LimitExceeded(
            f"these {len(cuts):,} clips last {total_s / 3600:.1f} hours, over the limit of "
            f"{MAX_CLIPS_S / 3600:g}: trim or reject some"
        )
    return cuts


def nothing_wanted(matches: Sequence[Reviewed], options: ClipOptions) -> NothingToShow:
    """Tells what could have been asked for."""
    cuts = [cut for result, verdicts in matches for cut in reviewed_cuts(result.highlights, verdicts)]
    cuts = cuts or cuts_to_show(matches[0][0].highlights, matches[0][1])
    known = [_listed("events", (event_key(cut.event) for cut in cuts))]
    if options.players:
        known.append(_listed("players", (name for cut in cuts for name in cut.players)))
    if options.teams:
        known.append(_listed("teams", (cut.team for cut in cuts if cut.team)))
    whose = "these matches'" if matches[1:] else "this match's"
    return NothingToShow(f"every highlight is rejected or filtered out; {whose} {'; its '.join(known)}")


def is_forced(cut: Cut, options: ClipOptions) -> bool:
    return not set(cut.highlights).isdisjoint(options.include)


def _listed(kind: str, names: Iterable[str]) -> str:
    listed = ", ".join(sorted(set(names))[:_MOST_LISTED])
    return f"{kind} are {listed or 'not known: give a line-up or a feed'}"


def _is_wanted(cut: Cut, options: ClipOptions, teams: set[str]) -> bool:
    event = event_key(cut.event)
    return is_forced(cut, options) or (
        set(cut.highlights).isdisjoint(options.exclude)
        and (not options.events or event in options.events)
        and (
            not options.players or any(_is_named(it, name) for it in cut.players for name in options.players)
        )
        and (not options.teams or cut.team in teams)
        and options.weights.get(event, 1) > 0
    )


def _is_named(known: str, typed: str) -> bool:
    """`sanchez` is Alexis Sánchez, and so is `Alexis Sánchez` where a feed gave `A. Sánchez`."""
    own, asked = name_words(known), name_words(typed)
    if not (own and asked):
        return False
    fits_fuller = own[-1] == asked[-1] and all(it in asked or it == asked[0][0] for it in own)
    return set(asked) <= set(own) or fits_fuller
