"""The commentary, moved onto a reel's own clock."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matchreel.core.files import fingerprint
from matchreel.errors import InvalidInput
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.cuts import Cut
from matchreel.render.encoding import require_filter
from matchreel.render.picture import Size
from matchreel.transcripts.cues import Cue, words_between
from matchreel.transcripts.webvtt import to_webvtt

_MOST_CHARACTERS = 64
_BURNED = "captions.vtt"
# libass takes a picture with plain captions to be this high, and sizes are in its terms.
_SCRIPT_HEIGHT = 288


def captions_for(transcript: Sequence[Cue], cuts: Sequence[Cut]) -> list[Cue]:
    captions, offset_s = [], 0.0
    for cut in cuts:
        for cue in transcript:
            if text := words_between([cue], cut.start_s, cut.end_s):
                start_s, end_s = max(cue.start_s, cut.start_s), min(cue.end_s, cut.end_s)
                captions += _readable(text, offset_s + start_s - cut.start_s, end_s - start_s)
        offset_s += cut.duration_s
    return captions


def _readable(text: str, start_s: float, duration_s: float) -> list[Cue]:
    """Pieces short enough to read at a glance, which share the time by their length."""
    width = len(text) // -(-len(text) // _MOST_CHARACTERS) + 8
    pieces = textwrap.wrap(text, width, break_on_hyphens=False)
    pace_s = duration_s / sum(map(len, pieces))
    captions = []
    for piece in pieces:
        captions.append(Cue(start_s=start_s, end_s=start_s + len(piece) * pace_s, text=piece))
        start_s = captions[-1].end_s
    return captions


def side_file_tag(side_file: Path) -> str:
    """A video carries this, so that its own captions can be told from a user's file of the same name."""
    return f"captions {fingerprint(side_file)[:16]}"


def has_own_side_file(video: Path) -> bool:
    side_file = video.with_suffix(".vtt")
    try:
        tags = probe(Source.from_path(video)).container.get("tags", {}) if side_file.is_file() else {}
    except InvalidInput:
        return False
    return "comment" in tags and tags["comment"] == side_file_tag(side_file)


def burned(frames: Any, captions: Sequence[Cue], canvas: Size, scratch: Path) -> Any:
    """`frames` with the captions on them. ffmpeg must run in `scratch`."""
    if not captions:
        return frames
    require_filter("subtitles", "burning captions in", "libass")
    # A word joiner after a backslash keeps libass from reading it as a command.
    plain = (cue.model_copy(update={"text": cue.text.replace("\\", "\\\u2060")}) for cue in captions)
    (scratch / _BURNED).write_text(to_webvtt(plain), encoding="utf-8")
    width, height = canvas
    size = 0.062 * min(canvas) / height * _SCRIPT_HEIGHT
    # On a phone, the app's own buttons cover the foot of an upright video.
    margin = round((0.2 if height > width else 0.06) * _SCRIPT_HEIGHT)
    style = f"Fontsize={size:.1f},Bold=1,Outline={size / 12:.1f},MarginV={margin}"
    return frames.filter("subtitles", filename=_BURNED, force_style=style)
