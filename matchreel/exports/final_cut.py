"""Final Cut Pro 7 XML (xmeml 4), after Apple's "Final Cut Pro XML Interchange Format".

OpenTimelineIO's adapter writes no picture size, channels or sound clips, and Premiere needs them.
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element, indent, tostring

from matchreel.exports.recording import Edit, LinkedRecording
from matchreel.exports.timecode import Timebase
from matchreel.media.streams import pixel_aspect, rotation

# The format knows pixels that are not square only by name, and has none for the rest.
_SD_PIXELS = {576: "PAL-601", 480: "NTSC-601", 486: "NTSC-601"}
_HD_PIXELS = {(960, 720): "HD-(960x720)", (1280, 1080): "HD-(1280x1080)", (1440, 1080): "HD-(1440x1080)"}
_FIRST_FIELD = {"tt": "upper", "tb": "upper", "bb": "lower", "bt": "lower"}


class _Track(NamedTuple):
    kind: str
    number: int
    """In the sequence, from 1 within its kind."""
    channel: int
    """In the file, likewise."""

    def clip_id(self, place: int) -> str:
        return f"{self.kind}-{self.number}-clip-{place}"


def to_final_cut_xml(edits: Sequence[Edit], recording: LinkedRecording) -> str:
    """Each channel that is heard has a track, whose clips are linked to those of the picture."""
    timebase = recording.timebase
    tracks = [_Track("video", 1, 1)] if recording.video else []
    tracks += [_Track("audio", number, channel) for number, channel in enumerate(recording.channels, start=1)]
    media = {
        "video": _element(
            "video", _element("format", _picture(recording, timebase)) if recording.video else None
        ),
        "audio": _element("audio", _element("format", _sound(recording)) if recording.channels else None),
    }
    for track in tracks:
        clips = (_clip(edit, place, track, tracks, recording) for place, edit in enumerate(edits, start=1))
        # Each track's left and right go to the first and second output.
        output = {"outputchannelindex": 2 - track.number % 2} if track.kind == "audio" else {}
        media[track.kind].append(_element("track", *clips, **output))
    sequence = _element(
        "sequence",
        _rate(timebase),
        _timecode(timebase, 0),
        _element("media", *(kind for kind in media.values() if len(kind))),
        name=recording.title,
        duration=edits[-1].placed + edits[-1].length,
    )
    sequence.set("id", "sequence-1")
    root = _element("xmeml", _element("project", _element("children", sequence), name=recording.title))
    root.set("version", "4")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n{tostring(root, "unicode")}\n'


def _clip(edit: Edit, place: int, track: _Track, tracks: list[_Track], recording: LinkedRecording) -> Element:
    # The file is described where it first comes, and known by its id from then on.
    file = _file(recording) if (place, track) == (1, tracks[0]) else Element("file")
    file.set("id", "file-1")
    links = (
        _element(
            "link", linkclipref=it.clip_id(place), mediatype=it.kind, trackindex=it.number, clipindex=place
        )
        for it in tracks
    )
    clip = _element(
        "clipitem",
        _rate(recording.timebase),
        file,
        _element("sourcetrack", mediatype=track.kind, trackindex=track.channel),
        *links,
        name=edit.cut.label,
        duration=recording.frames(recording.timebase),
        start=edit.placed,
        end=edit.placed + edit.length,
        **{"in": edit.first, "out": edit.first + edit.length},
    )
    clip.set("id", track.clip_id(place))
    return clip


def _file(recording: LinkedRecording) -> Element:
    own = recording.own_timebase
    media = _element(
        "media",
        _element("video", _picture(recording, own)) if recording.video else None,
        _element("audio", _sound(recording), channelcount=recording.channel_count)
        if recording.channels
        else None,
    )
    timing = _rate(own), _timecode(own, recording.first_frame(own))
    return _element(
        "file", *timing, media, name=recording.name, pathurl=recording.url, duration=recording.frames(own)
    )


def _picture(recording: LinkedRecording, timebase: Timebase) -> Element:
    video = recording.video
    assert video
    size, pixels = (video["width"], video["height"]), "square"
    if pixel_aspect(video) != 1:
        pixels = _HD_PIXELS.get(size) or _SD_PIXELS.get(video["height"], pixels)
    is_widescreen = pixels in _SD_PIXELS.values() and pixel_aspect(video) * Fraction(*size) > 1.5
    width, height = size[::-1] if rotation(video) % 180 else size
    return _element(
        "samplecharacteristics",
        _rate(timebase),
        width=width,
        height=height,
        anamorphic=is_widescreen,
        pixelaspectratio=pixels,
        fielddominance=_FIRST_FIELD.get(video.get("field_order", ""), "none"),
    )


def _sound(recording: LinkedRecording) -> Element:
    return _element("samplecharacteristics", depth=16, samplerate=recording.sample_rate)


def _rate(timebase: Timebase) -> Element:
    return _element("rate", timebase=timebase.nominal, ntsc=timebase.is_ntsc)


def _timecode(timebase: Timebase, frame: int) -> Element:
    counting = "DF" if timebase.drop_frame else "NDF"
    return _element(
        "timecode", _rate(timebase), string=timebase.label(frame), frame=frame, displayformat=counting
    )


def _element(tag: str, /, *children: Element | None, **values: object) -> Element:
    element = Element(tag)
    for name, value in values.items():
        element.append(field := Element(name))
        field.text = str(value).upper() if isinstance(value, bool) else str(value)
    element.extend([child for child in children if child is not None])
    return element
