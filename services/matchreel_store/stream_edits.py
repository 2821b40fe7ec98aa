"""An editor's changes to a running stream's highlights. They become its job's feedback when it ends."""

from collections.abc import Sequence
from typing import cast

from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel.render.options import event_key
from matchreel.render.verdicts import Verdict
from matchreel.results import Highlight, Result
from matchreel.streaming.tracking import Change
from matchreel_store import feedback
from matchreel_store.errors import NotFound
from matchreel_store.feedback import Changes
from matchreel_store.streams import latest_changes, require_running
from matchreel_store.tables.streams import Stream


def find_change(session: Session, stream: Stream, highlight_id: str) -> Change:
    for change in latest_changes(session, stream):
        if change.highlight.id == highlight_id:
            return change
    raise NotFound(f"stream {stream.id} has no highlight {highlight_id}")


def edit_highlight(stream: Stream, highlight: Highlight, changes: Changes) -> None:
    """A trim fixes both ends, so that no later update can move one past the other."""
    require_running(stream)
    edit = stream.edits.get(highlight.id, {}) | changes
    if "start_s" in edit or "end_s" in edit:
        edit = {"start_s": highlight.start_s, "end_s": highlight.end_s} | edit
        if edit["end_s"] > max(stream.received_until_s, highlight.end_s):
            raise InvalidInput(f"end_s is past what has arrived, at {stream.received_until_s:g} s")
        feedback.check_length(edit["start_s"], edit["end_s"])
    stream.edits = stream.edits | {highlight.id: edit}


def _is_wanted(edit: Changes | None) -> bool:
    """Whether an editor has accepted it, or taken the trouble to change it."""
    return bool(edit and edit.get("verdict") != "rejected" and any(it is not None for it in edit.values()))


def standing(stream: Stream, changes: Sequence[Change]) -> list[Highlight]:
    """An editor's word outranks a retraction."""
    return [
        it.highlight
        for it in changes
        if it.type != "highlight.retracted" or _is_wanted(stream.edits.get(it.highlight.id))
    ]


def verdicts_on(stream: Stream, highlights: Sequence[Highlight]) -> list[Verdict]:
    verdicts = []
    for number, highlight in enumerate(highlights, start=1):
        edit = stream.edits.get(highlight.id, {})
        if _is_wanted(edit) or edit.get("verdict"):
            fields = highlight.model_dump(include={"start_s", "end_s", "event"}) | edit
            fields |= {"event": fields["event"] and event_key(fields["event"])}
            verdicts.append(
                Verdict(**fields | {"highlight": number, "verdict": edit.get("verdict") or "accepted"})
            )
    return verdicts


def keep_edits(session: Session, stream: Stream, result: Result) -> None:
    """Once the job has its result. A retracted highlight that an editor wanted is added to it."""
    numbers = {highlight.id: number for number, highlight in enumerate(result.highlights, start=1)}
    for highlight in (change.highlight for change in latest_changes(session, stream)):
        edit = dict(stream.edits.get(highlight.id, {}))
        is_added = highlight.id not in numbers
        if not edit or (is_added and not _is_wanted(cast(Changes, edit))):
            continue
        if is_added:
            edit = (
                highlight.model_dump(include={"start_s", "end_s", "event"}) | edit | {"verdict": "accepted"}
            )
        if "end_s" in edit:
            # The recording may end a moment before its last segment was said to.
            edit["end_s"] = min(edit["end_s"], result.duration_s)
            edit["start_s"] = max(min(edit["start_s"], edit["end_s"] - feedback.SHORTEST_S - 0.001), 0)
        if is_added:
            feedback.add_highlight(session, stream.job, cast(Changes, edit))
        else:
            feedback.edit_highlight(session, stream.job, numbers[highlight.id], cast(Changes, edit))
