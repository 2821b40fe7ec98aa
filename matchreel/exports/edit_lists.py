"""Cuts for an editing program: CMX 3600, OpenTimelineIO and Final Cut 7 XML."""

from collections.abc import Sequence

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from matchreel.errors import InvalidInput
from matchreel.exports.final_cut import to_final_cut_xml
from matchreel.exports.recording import Edit, LinkedRecording
from matchreel.render.cuts import Cut

_MOST_EDL_EVENTS = 999


def to_edit_list(cuts: Sequence[Cut], recording: LinkedRecording, format: str) -> str:
    if not cuts:
        raise InvalidInput("there are no highlights to make an edit list of")
    write = {"edl": _edl, "otio": _otio, "xml": to_final_cut_xml}[format]
    return write(recording.edits(cuts), recording)


def _edl(edits: Sequence[Edit], recording: LinkedRecording) -> str:
    """OpenTimelineIO's adapter writes neither how frames are counted nor that sound is cut with picture."""
    if len(edits) > _MOST_EDL_EVENTS:
        raise InvalidInput(f"an EDL holds {_MOST_EDL_EVENTS} cuts at most: use xml or otio for {len(edits)}")
    timebase = recording.timebase
    origin = recording.first_frame(timebase)
    channels = ("AA/V" if recording.video else "AA") if recording.channels else "V"
    lines = [f"TITLE: {recording.title}", f"FCM: {'' if timebase.drop_frame else 'NON-'}DROP FRAME", ""]
    for number, (cut, first, length, placed) in enumerate(edits, start=1):
        times = map(timebase.label, (origin + first, origin + first + length, placed, placed + length))
        lines += [
            f"{number:03}  AX       {channels:5} C        {' '.join(times)}",
            f"* FROM CLIP NAME:  {recording.name}",  # Premiere and Resolve find the file by this.
            f"* FROM CLIP: {recording.url}",
            f"* COMMENT: {cut.label}",
        ]
    return "\n".join([*lines, ""])


def _otio(edits: Sequence[Edit], recording: LinkedRecording) -> str:
    timebase = recording.timebase
    origin, rate = recording.first_frame(timebase), float(timebase.rate)

    def frames(first: int, length: int) -> TimeRange:
        return TimeRange(RationalTime(origin + first, rate), RationalTime(length, rate))

    counting = {"fcp_xml": {"timecode": {"displayformat": "DF" if timebase.drop_frame else "NDF"}}}
    timeline = otio.schema.Timeline(
        recording.title, global_start_time=RationalTime(0, rate), metadata=counting
    )
    for kind in ["Video"] * bool(recording.video) + ["Audio"] * bool(recording.channels):
        track = otio.schema.Track(name=f"{kind[0]}1", kind=kind)
        for cut, first, length, _ in edits:
            media = otio.schema.ExternalReference(
                recording.url, frames(0, recording.frames(timebase)), counting
            )
            media.name = recording.name
            about = {"matchreel": {"event": cut.event, "score": cut.score, "peak_s": cut.peak_s}}
            track.append(otio.schema.Clip(cut.label, media, frames(first, length), about))
        timeline.tracks.append(track)
    return otio.adapters.write_to_string(timeline, "otio_json")
