import html
from collections.abc import Iterable

from matchreel.transcripts.cues import Cue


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
