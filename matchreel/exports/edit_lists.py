"""OpenTimelineIO, and through its adapters CMX 3600 and Final Cut 7 XML."""

import re
from collections.abc import Sequence
from pathlib import PurePath

import opentimelineio as otio
from opentimelineio.opentime import RationalTime, TimeRange

from matchreel.errors import InvalidInput
from matchreel.exports.recording import Recording
from matchreel.render.cuts import Cut

_MOST_EDL_EVENTS = 999


def to_edit_list(cuts: Sequence[Cut], recording: Recording, format: str) -> str:
    if not cuts:
        raise InvalidInput("there are no highlights to make an edit list of")
    try:
        if format == "edl":
            return _edl(cuts, recording)
        kinds = ["Video"] * recording.has_picture + ["Audio"] * recording.has_sound
        timeline = _timeline(cuts, recording, float(recording.rate), kinds)
        return otio.adapters.write_to_string(timeline, "otio_json" if format == "otio" else "fcp_xml")
    except ValueError as error:
        raise InvalidInput(
            f"cannot count timecode at {float(recording.rate):g} frames a second from "
            f"{recording.first_timecode}: give the rate of your project"
        ) from error


def _edl(cuts: Sequence[Cut], recording: Recording) -> str:
    if len(cuts) > _MOST_EDL_EVENTS:
        raise InvalidInput(f"an EDL holds {_MOST_EDL_EVENTS} cuts at most: use xml or otio for {len(cuts)}")
    # The adapter always drops frame numbers at 29.97 and 59.94. Counting at 30 or 60 drops none.
    rate = float(recording.rate if recording.drop_frame else round(recording.rate))
    timeline = _timeline(cuts, recording, rate, ["Video"])
    for clip in timeline.find_clips():
        clip.metadata["cmx_3600"] = {"reel": "AX", "comments": [f"COMMENT: {clip.name}"]}
        clip.name = recording.name  # Premiere and Resolve find the file by this.
    text = otio.adapters.write_to_string(timeline, "cmx_3600", rate=rate)
    # The adapter writes neither how frames are counted nor that the sound is cut with the picture.
    counting = "DROP FRAME" if recording.drop_frame else "NON-DROP FRAME"
    channels = ("AA/V" if recording.has_picture else "AA") if recording.has_sound else "V"
    text = re.sub(r"(?m)^(\d{3}  AX {7})V {4}", rf"\g<1>{channels:5}", text)
    return text.replace("\n", f"\nFCM: {counting}\n", 1)


def _timeline(
    cuts: Sequence[Cut], recording: Recording, rate: float, kinds: list[str]
) -> otio.schema.Timeline:
    """Frames are counted at the recording's own rate, and labelled with `rate`."""
    counted_at = float(recording.rate if ";" in recording.first_timecode else round(recording.rate))
    origin = round(otio.opentime.from_timecode(recording.first_timecode, counted_at).value)

    def frames(start_s: float, end_s: float) -> TimeRange:
        first, end = round(start_s * recording.rate), round(end_s * recording.rate)
        return TimeRange(RationalTime(origin + first, rate), RationalTime(max(end - first, 1), rate))

    counting = {"fcp_xml": {"timecode": {"displayformat": "DF" if recording.drop_frame else "NDF"}}}
    name = f"{PurePath(recording.name).stem} highlights"
    timeline = otio.schema.Timeline(name, global_start_time=RationalTime(0, rate), metadata=counting)
    for kind in kinds:
        track = otio.schema.Track(name=f"{kind[0]}1", kind=kind)
        for cut in cuts:
            media = otio.schema.ExternalReference(recording.url, frames(0, recording.duration_s), counting)
            media.name = recording.name
            about = {"matchreel": {"event": cut.event, "score": cut.score, "peak_s": cut.peak_s}}
            track.append(otio.schema.Clip(cut.label, media, frames(cut.start_s, cut.end_s), about))
        timeline.tracks.append(track)
    return timeline
