"""Runs the pipeline's signals over labelled recordings. The stages' own cache keeps what they find."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from matchreel.core.progress import OnProgress, OnTask
from matchreel.core.text import clock
from matchreel.core.threads import overlapped
from matchreel.datasets.labelled import LabelledEvidence, LabelledRecording
from matchreel.errors import InvalidInput, MatchreelError
from matchreel.models.files import Bundle
from matchreel.options import Options
from matchreel.pipeline.detect import gather_evidence

# One is read and decoded while the other is with the models.
_AT_ONCE = 2
_MEDIA_SLACK_S = 2
# Commentary may stop well before the last labelled event.
_TRANSCRIPT_SLACK_S = 600


def gather(
    recordings: Sequence[LabelledRecording], options: Options, model: Bundle | None, on_progress: OnProgress
) -> Iterator[LabelledEvidence]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.zip"
        if model:
            model.save(path)
        on_progress(0)
        work = partial(_labelled, options, path if model else None)
        with closing(overlapped(work, recordings, _AT_ONCE)) as gathered:
            for done, labelled in enumerate(gathered, start=1):
                on_progress(done / len(recordings))
                yield labelled


def _labelled(
    options: Options, model: Path | None, one: LabelledRecording, on_task: OnTask
) -> LabelledEvidence:
    captions = one.transcript if one.media else None
    chat = one.chat if one.chat != one.input else None
    try:
        evidence = gather_evidence(
            one.input, options, captions=captions, chat=chat, model=model, on_progress=on_task
        )
    except MatchreelError as error:
        error.args = (f"{one.name}: {error}",)
        raise
    _check_times(one, evidence.duration_s)
    return LabelledEvidence(one.match, evidence, one.labels, one.least_duration_s)


def _check_times(recording: LabelledRecording, duration_s: float) -> None:
    """A spreadsheet turns 12:30 into 12:30:00, and a label so far out would otherwise be lost unseen."""
    if not recording.typed:
        return
    last_s = max((label.start_s for label in recording.labels), default=0)
    if last_s > duration_s + (_MEDIA_SLACK_S if recording.media else _TRANSCRIPT_SLACK_S):
        raise InvalidInput(
            f"{recording.name} has a label at {clock(last_s)}, but it ends at {clock(duration_s)}: times "
            "must count from the start of the recording, as seconds, minutes:seconds or hours:minutes:seconds"
        )
