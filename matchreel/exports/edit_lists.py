"""Cuts for an editing program: CMX 3600, OpenTimelineIO and Final Cut 7 XML."""

from collections.abc import Sequence

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from matchreel.errors import InvalidInput
from matchreel.exports.final_cut import to_final_cut_xml
from matchreel.exports.recording import Edit, LinkedFile, as_edits
from matchreel.render.cuts import Cut

_MOST_EDL_EVENTS = 999


def to_edit_list(cuts: Sequence[Cut], files: Sequence[LinkedFile], format: str) -> str:
    if not cuts:
        raise InvalidInput("there are no highlights to make an edit list of")
    write = {"edl": _edl, "otio": _otio, "xml": to_final_cut_xml}[format]
    return write(as_edits(cuts, files), files[0].title)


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
    timebase = edits[0].file.timebase
    rate = float(timebase.rate)

    def frames(first: int, length: int) -> TimeRange:
        return TimeRange(RationalTime(first, rate), RationalTime(length, rate))

    counting = {"fcp_xml": {"timecode": {"displayformat": "DF" if timebase.drop_frame else "NDF"}}}
    timeline = otio.schema.Timeline(title, global_start_time=RationalTime(0, rate), metadata=counting)
    for kind in ["Video"] * bool(edits[0].file.video) + ["Audio"] * any(edit.file.channels for edit in edits):
        track = otio.schema.Track(name=f"{kind[0]}1", kind=kind)
        for cut, file, first, length, _ in edits:
            if kind == "Audio" and not file.channels:
                track.append(otio.schema.Gap(source_range=frames(0, length)))
                continue
            origin = file.first_frame(timebase)
            media = otio.schema.ExternalReference(file.url, frames(origin, file.frames(timebase)), counting)
            media.name = file.name
            about = {"matchreel": {"event": cut.event, "score": cut.score, "peak_s": cut.peak_s}}
            track.append(otio.schema.Clip(cut.label, media, frames(origin + first, length), about))
        timeline.tracks.append(track)
    return otio.adapters.write_to_string(timeline, "otio_json")
