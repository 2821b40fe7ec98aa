"""Cuts for an editing program: CMX 3600, OpenTimelineIO and Final Cut 7 XML."""

import json
from collections.abc import Sequence
from typing import Any

from matchreel.errors import InvalidInput
from matchreel.exports.final_cut import to_final_cut_xml
from matchreel.exports.recording import Edit, LinkedFile, as_edits
from matchreel.render.cuts import Cut

_MOST_EDL_EVENTS = 999


def to_edit_list(cuts: Sequence[Cut], matches: Sequence[Sequence[LinkedFile]], format: str) -> str:
    if not cuts:
        raise InvalidInput("there are no highlights to make an edit list of")
    write = {"edl": _edl, "otio": _otio, "xml": to_final_cut_xml}[format]
    return write(as_edits(cuts, matches), "Round-up" if matches[1:] else matches[0][0].title)


def _edl(edits: Sequence[Edit], title: str) -> str:
    """OpenTimelineIO's adapter writes neither how frames are counted nor that sound is cut with picture."""
    if len(edits) > _MOST_EDL_EVENTS:
        raise InvalidInput(f"an EDL holds {_MOST_EDL_EVENTS} cuts at most: use xml or otio for {len(edits)}")
    timebase = edits[0].file.timebase
    lines = [f"TITLE: {title}", f"FCM: {'' if timebase.drop_frame else 'NON-'}DROP FRAME", ""]
    for number, (cut, file, first, length, placed) in enumerate(edits, start=1):
        origin = file.first_frame(timebase)
        channels = ("AA/V" if file.video else "AA") if file.channels else "V"
        times = map(timebase.label, (origin + first, origin + first + length, placed, placed + length))
        lines += [
            f"{number:03}  AX       {channels:5} C        {' '.join(times)}",
            f"* FROM CLIP NAME:  {file.name}",  # Premiere and Resolve find the file by this.
            f"* FROM CLIP: {file.url}",
            f"* COMMENT: {cut.label}",
        ]
    return "\n".join([*lines, ""])


def _otio(edits: Sequence[Edit], title: str) -> str:
    """Its JSON is written here, since the library has no wheel for this Python and users would compile it."""
    timebase = edits[0].file.timebase
    counting = {"fcp_xml": {"timecode": {"displayformat": "DF" if timebase.drop_frame else "NDF"}}}

    def time(frames: int) -> dict[str, Any]:
        return {"OTIO_SCHEMA": "RationalTime.1", "rate": float(timebase.rate), "value": float(frames)}

    def span(first: int, length: int) -> dict[str, Any]:
        return {"OTIO_SCHEMA": "TimeRange.1", "start_time": time(first), "duration": time(length)}

    def clip(edit: Edit, kind: str) -> dict[str, Any]:
        cut, file, first, length, _ = edit
        if kind == "Audio" and not file.channels:
            return _otio_item("Gap.1", "", source_range=span(0, length))
        origin = file.first_frame(timebase)
        media = {"OTIO_SCHEMA": "ExternalReference.1", "name": file.name, "metadata": counting}
        media |= {"target_url": file.url, "available_range": span(origin, file.frames(timebase))}
        return _otio_item(
            "Clip.2",
            cut.label,
            source_range=span(origin + first, length),
            metadata={"matchreel": {"event": cut.event, "score": cut.score, "peak_s": cut.peak_s}},
            media_references={"DEFAULT_MEDIA": media},
            active_media_reference_key="DEFAULT_MEDIA",
        )

    tracks = [
        _otio_item("Track.1", f"{kind[0]}1", kind=kind, children=[clip(edit, kind) for edit in edits])
        for kind in ["Video"] * bool(edits[0].file.video) + ["Audio"] * any(it.file.channels for it in edits)
    ]
    timeline = {
        "OTIO_SCHEMA": "Timeline.1",
        "name": title,
        "metadata": counting,
        "global_start_time": time(0),
    }
    return json.dumps(timeline | {"tracks": _otio_item("Stack.1", "tracks", children=tracks)}, indent=4)


def _otio_item(schema: str, name: str, **fields: Any) -> dict[str, Any]:
    unset: dict[str, Any] = {
        "metadata": {},
        "source_range": None,
        "effects": [],
        "markers": [],
        "enabled": True,
    }
    return {"OTIO_SCHEMA": schema, "name": name, **unset, **fields}
