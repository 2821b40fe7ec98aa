"""Figures beyond the scoring rule: names, instants, false goals, bad coverage and the editor's cut."""

import re
from collections import Counter
from collections.abc import Sequence

from matchreel.datasets.labelled import Label, LabelledRecording
from matchreel.datasets.layouts import label_key
from matchreel.evaluation.scoring import Counts, Figures, Interval, held_by, is_goal, share, shared_seconds
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel.results import Highlight
from matchreel.transcripts.cues import Cue

ON_TIME_S = 5
REPLAY_WITHIN_S = 180
_GOAL_TALK = re.compile(r"\b(goal|scores|scored)\b", re.IGNORECASE)
_FAR_FROM_GOALS_S = 60

# Each figure's part and whole, as they are called in `Counts.sums`.
_SHARES = {
    "named_right": ("named_right", "named"),
    "on_time": ("on_time", "holding"),
    "replays_taken": ("replays_taken", "goals_followed"),
    "goal_talk_taken": ("goal_talk_taken", "goal_talk"),
    "penalty_goals_named": ("penalty_goals_named", "penalty_goals"),
    "bad_coverage": ("bad_s", "judged_s"),
    "editor_share": ("editor_held_s", "editor_s"),
}


def detail_sums(
    clips: Sequence[Highlight], reel: Sequence[Interval], recording: LabelledRecording, cues: Sequence[Cue]
) -> dict[str, float]:
    events = recording.highlights
    sums: dict[str, float] = {
        **_naming(clips, events),
        **_false_goals(clips, events, cues),
        **_scored_penalties(clips, events),
    }
    if recording.bad_clips:
        shown = [(clip.start_s, clip.end_s) for clip in clips]
        sums |= {
            "bad_s": shared_seconds(shown, recording.bad_clips),
            "judged_s": shared_seconds(shown, shown),
        }
    if cut := recording.editor_cut:
        sums |= {"editor_held_s": shared_seconds(reel, cut), "editor_s": shared_seconds(cut, cut)}
    return sums


def detail_figures(total: Counts) -> Figures:
    return {name: share(total.sums[part], total.sums[whole]) for name, (part, whole) in _SHARES.items()}


def _naming(clips: Sequence[Highlight], events: Sequence[Label]) -> Counter[str]:
    sums = Counter[str]()
    for clip, places in zip(clips, held_by(clips, events), strict=True):
        if held := [events[place] for place in places]:
            sums["holding"] += 1
            sums["on_time"] += any(
                it.start_s - ON_TIME_S <= clip.peak_s <= it.end_s + ON_TIME_S for it in held
            )
            names = {HIGHLIGHT_CLASSES.get(it.name, label_key(it.name)) for it in held if it.name}
            names |= {"save"} if "shot" in names else set()  # SoccerNet's name for one.
            if clip.event and names:
                sums["named"] += 1
                sums["named_right"] += label_key(clip.event) in names
    return sums


def _scored_penalties(clips: Sequence[Highlight], events: Sequence[Label]) -> Counter[str]:
    kicks_s = [it.time_s for it in events if it.name == "Penalty"]
    goals = [
        it
        for it in events
        if is_goal(it.name) and any(abs(it.time_s - at_s) <= ON_TIME_S for at_s in kicks_s)
    ]
    named = {place for held in held_by((it for it in clips if is_goal(it.event)), goals) for place in held}
    return Counter(penalty_goals=len(goals), penalty_goals_named=len(named))


def _false_goals(clips: Sequence[Highlight], events: Sequence[Label], cues: Sequence[Cue]) -> Counter[str]:
    """Replays follow a goal; recaps and news of other matches speak of a goal when none is near."""
    goals = [label for label in events if is_goal(label.name)]
    named = [clip for clip in clips if is_goal(clip.event)]
    false = [clip for clip, held in zip(named, held_by(named, goals), strict=True) if not held]
    talk = [
        cue
        for cue in cues
        if _GOAL_TALK.search(cue.text)
        and all(abs(cue.start_s - it.time_s) > _FAR_FROM_GOALS_S for it in goals)
    ]
    return Counter(
        goals_followed=len(goals),
        replays_taken=sum(
            any(0 < it.peak_s - goal.time_s <= REPLAY_WITHIN_S for it in false) for goal in goals
        ),
        goal_talk=len(talk),
        goal_talk_taken=sum(any(it.start_s <= cue.start_s < it.end_s for it in false) for cue in talk),
    )
