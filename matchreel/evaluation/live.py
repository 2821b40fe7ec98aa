"""Replays labelled recordings as streams, and scores how soon their events were announced."""

import tempfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from matchreel.core.progress import OnProgress
from matchreel.core.threads import overlapped
from matchreel.datasets.labelled import Label, LabelledRecording
from matchreel.evaluation.outcomes import Outcome
from matchreel.evaluation.report import DELAYS_S, LiveScores
from matchreel.evaluation.scoring import Counts, Figures, count_hits, holds, is_goal, share
from matchreel.evaluation.summary import estimates, summarise
from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.pipeline.detect import SideInputs, read_side_inputs
from matchreel.pipeline.job import Job
from matchreel.pipeline.store import FolderStore
from matchreel.streaming.follower import Follower
from matchreel.streaming.replay import Replay
from matchreel.streaming.tracking import Change

# One is with the models while the other decides.
_AT_ONCE = 2


def score_live(
    recordings: Sequence[LabelledRecording],
    options: Options,
    model: Path | None,
    seed: int,
    on_progress: OnProgress,
) -> LiveScores:
    outcomes = []
    with closing(overlapped(partial(_replay, options, model), recordings, _AT_ONCE)) as replayed:
        for outcome in replayed:
            outcomes.append(outcome)
            on_progress(len(outcomes) / len(recordings))
    found = estimates(outcomes, _figures, seed)
    return LiveScores(
        final=summarise(outcomes, seed),
        found=sum(outcome.counts.sums["found"] for outcome in outcomes),
        retracted=found.get("retracted"),
        goals_within_s={it: found[name] for it in DELAYS_S if (name := f"goals {it}") in found},
        events_within_s={it: found[f"events {it}"] for it in DELAYS_S},
    )


def delay_s(label: Label, changes: Iterable[Change]) -> float:
    """How much more of the stream had been heard when a highlight first held it."""
    told = (it for it in changes if it.type != "highlight.retracted" and holds(it.highlight, label))
    return min((it.heard_until_s - label.time_s for it in told), default=float("inf"))


def _replay(
    options: Options, model: Path | None, one: LabelledRecording, check_wanted: Callable[..., None]
) -> Outcome:
    source, changes = Source.from_path(one.input), []
    chat = one.chat if one.chat != one.input else None
    fields = read_side_inputs(
        SideInputs(captions=one.transcript if one.media else None, chat=chat, model=model)
    )
    with tempfile.TemporaryDirectory() as folder:
        job = Job("live", (source,), FolderStore(Path(folder)), options, **fields)
        follower = Follower(job, Replay(source, options.audio_track))
        with closing(follower.changes()) as each:
            for change in each:
                check_wanted()
                changes += [change] if change else []
    final = [it.highlight for it in changes if it.type == "highlight.final"]
    counts = count_hits(final, one.labels, max(follower.heard_until_s, one.least_duration_s))
    counts.sums.update(it.type.removeprefix("highlight.") for it in changes)
    for label in one.highlights:
        kinds, took_s = ("events", "goals")[: 1 + is_goal(label.name)], delay_s(label, changes)
        counts.sums.update(f"{kind} {limit_s}" for kind in kinds for limit_s in DELAYS_S if took_s <= limit_s)
    return Outcome(one, counts)


def _figures(total: Counts) -> Figures:
    wholes = {"goals": total.goals, "events": total.events.total()}
    return {"retracted": share(total.sums["retracted"], total.sums["found"])} | {
        f"{kind} {limit_s}": share(total.sums[f"{kind} {limit_s}"], whole)
        for kind, whole in wholes.items()
        for limit_s in DELAYS_S
    }
