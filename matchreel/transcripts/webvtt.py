"""The form in which a result keeps its transcript."""

import html
from collections.abc import Iterable

from matchreel.transcripts.captions import parse_captions
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import as_cues


def from_webvtt(text: str, name: str = "transcript.vtt") -> list[Cue]:
    """A result's own transcript, whole: nothing in it is taken for a repeat."""
    return as_cues(parse_captions(text.removeprefix("\ufeff").strip(), name))


def to_webvtt(cues: Iterable[Cue]) -> str:
    # Escaped and on one line, so that no text can open a tag or a new cue.
    blocks = (
        f"{_timestamp(cue.start_s)} --> {_timestamp(cue.end_s)}\n"
        f"{html.escape(' '.join(cue.text.split()), quote=False)}\n"
        for cue in cues
    )
    return "\n".join(["WEBVTT\n", *blocks])


def _timestamp(time_s: float) -> str:
    minutes, milliseconds = divmod(round(time_s * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
