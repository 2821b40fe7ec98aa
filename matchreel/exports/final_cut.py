"""Final Cut Pro 7 XML (xmeml 4), after Apple's "Final Cut Pro XML Interchange Format".

OpenTimelineIO's adapter writes no picture size, channels or sound clips, and Premiere needs them.
"""

from bisect import bisect
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple
from xml.etree.ElementTree import Element, indent, tostring

from matchreel.exports.recording import Edit, LinkedFile
from matchreel.exports.timecode import Timebase
from matchreel.media.streams import pixel_aspect, upright

# The format knows pixels that are not square only by name, and has none for the rest.
_SD_PIXELS = {576: "PAL-601", 480: "NTSC-601", 486: "NTSC-601"}
_HD_PIXELS = {(960, 720): "HD-(960x720)", (1280, 1080): "HD-(1280x1080)", (1440, 1080): "HD-(1440x1080)"}
_FIRST_FIELD = {"tt": "upper", "tb": "upper", "bb": "lower", "bt": "lower"}


class _Track(NamedTuple):
    kind: str
    number: int
    """In the sequence, from 1 within its kind."""

    def channel_of(self, file: LinkedFile) -> int | None:
        """The one that it plays, counted from 1 within its kind."""
        channels = (1,) if self.kind == "video" else file.channels
        return channels[self.number - 1] if self.number <= len(channels) else None

    def clip_id(self, place: int) -> str:
        return f"{self.kind}-{self.number}-clip-{place + 1}"


def to_final_cut_xml(edits: Sequence[Edit], title: str) -> str:
    """Each channel that is heard has a track, whose clips are linked to those of the picture."""
    files = [edit.file for edit in edits]
    largest = max(files, key=lambda file: file.video["height"] if file.video else 0)
    fullest, timebase = max(files, key=lambda file: len(file.channels)), largest.timebase
    tracks = [_Track("video", 1)] if largest.video else []
    tracks += [_Track("audio", place + 1) for place in range(len(fullest.channels))]
    media = {
        "video": _element(
            "video", _element("format", _picture(largest, timebase)) if largest.video else None
        ),
        "audio": _element("audio", _element("format", _sound(fullest)) if fullest.channels else None),
    }
    places = {it: [place for place, file in enumerate(files) if it.channel_of(file)] for it in tracks}
    file_ids: dict[int, str] = {}
    for track in tracks:
        clips = (
            _clip(edits[place], place, track, places, _reference(files[place], file_ids))
            for place in places[track]
        )
        # Each track's left and right go to the first and second output.
        output = {"outputchannelindex": 2 - track.number % 2} if track.kind == "audio" else {}
        media[track.kind].append(_element("track", *clips, **output))
    sequence = _element(
        "sequence",
        _rate(timebase),
        _timecode(timebase, 0),
        _element("media", *(kind for kind in media.values() if len(kind))),
        name=title,
        duration=edits[-1].placed + edits[-1].length,
    )
    sequence.set("id", "sequence-1")
    root = _element("xmeml", _element("project", _element("children", sequence), name=title))
    root.set("version", "4")
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE xmeml>\n{tostring(root, "unicode")}\n'


def _reference(file: LinkedFile, ids: dict[int, str]) -> Element:
    """A file is described where it first comes, and known by its id from then on."""
    element = Element("file") if id(file) in ids else _file(file)
    element.set("id", ids.setdefault(id(file), f"file-{len(ids) + 1}"))
    return element


def _clip(edit: Edit, place: int, track: _Track, places: dict[_Track, list[int]], file: Element) -> Element:
    """`places` has the edits that each track holds."""
    links = (
        _element(
            "link",
            linkclipref=it.clip_id(place),
            mediatype=it.kind,
            trackindex=it.number,
            clipindex=bisect(held, place),
        )
        for it, held in places.items()
        if it.channel_of(edit.file)
    )
    clip = _element(
        "clipitem",
        _rate(edit.file.timebase),
        file,
        _element("sourcetrack", mediatype=track.kind, trackindex=track.channel_of(edit.file)),
        *links,
        name=edit.cut.label,
        duration=edit.file.frames(edit.file.timebase),
        start=edit.placed,
        end=edit.placed + edit.length,
        **{"in": edit.first, "out": edit.first + edit.length},
    )
    clip.set("id", track.clip_id(place))
    return clip


def _file(file: LinkedFile) -> Element:
    own = file.own_timebase
    media = _element(
        "media",
        _element("video", _picture(file, own)) if file.video else None,
        _element("audio", _sound(file), channelcount=file.channel_count) if file.channels else None,
    )
    timing = _rate(own), _timecode(own, file.first_frame(own))
    return _element("file", *timing, media, name=file.name, pathurl=file.url, duration=file.frames(own))


def _picture(file: LinkedFile, timebase: Timebase) -> Element:
    video = file.video
    assert video
    size, pixels = (video["width"], video["height"]), "square"
    if pixel_aspect(video) != 1:
        pixels = _HD_PIXELS.get(size) or _SD_PIXELS.get(video["height"], pixels)
    is_widescreen = pixels in _SD_PIXELS.values() and pixel_aspect(video) * Fraction(*size) > 1.5
    width, height = upright(video, size)
    return _element(
        "samplecharacteristics",
        _rate(timebase),
        width=width,
        height=height,
        anamorphic=is_widescreen,
        pixelaspectratio=pixels,
        fielddominance=_FIRST_FIELD.get(video.get("field_order", ""), "none"),
    )


def _sound(file: LinkedFile) -> Element:
    return _element("samplecharacteristics", depth=16, samplerate=file.sample_rate)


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
