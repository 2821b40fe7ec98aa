"""Which of a file's streams are the match's picture and sound, from ffprobe's records of them."""

import re
from fractions import Fraction
from typing import Any

from matchreel.core.languages import tagged_language

Stream = dict[str, Any]

_NOT_THE_PICTURE = ("attached_pic", "timed_thumbnails", "still_image")
_SIDE_TRACKS = ("visual_impaired", "hearing_impaired", "descriptions")
# British and European broadcasters give audio description a language code of its own.
_DESCRIPTION_CODES = ("nar", "qad")
_SIDES = {
    "left": re.compile(r"(1 channels \()?([FDBS]L|l|lt|left)\)?", re.IGNORECASE),
    "right": re.compile(r"(1 channels \()?([FDBS]R|r|rt|right)\)?", re.IGNORECASE),
}
_OVERLAP_S = 2.0


def tag(record: dict[str, Any], name: str) -> str:
    """Each container has its own letter case."""
    return next((value for key, value in record.get("tags", {}).items() if key.lower() == name), "")


def start_s(stream: Stream) -> float:
    return float(stream.get("start_time", 0))


def pixel_aspect(picture: Stream) -> Fraction:
    across, down = map(int, picture.get("sample_aspect_ratio", "1:1").split(":"))
    return Fraction(across, down) if across and down else Fraction(1)


def rotation(picture: Stream) -> int:
    return next(
        (round(side["rotation"]) for side in picture.get("side_data_list", []) if "rotation" in side), 0
    )


def upright[T](picture: Stream, size: tuple[T, T]) -> tuple[T, T]:
    """A width and height, once the picture is turned as a player turns it."""
    return size[::-1] if rotation(picture) % 180 == 90 else size


def shown_size(picture: Stream) -> tuple[float, float]:
    """Upright, in square pixels."""
    return upright(picture, (picture["width"] * float(pixel_aspect(picture)), picture["height"]))


def is_picture(stream: Stream) -> bool:
    moving = stream.get("codec_type") == "video" and not _flagged(stream, _NOT_THE_PICTURE)
    return moving and bool(stream.get("width") and stream.get("codec_name"))


def has_sound(track: Stream) -> bool:
    return bool(track.get("channels") and int(track.get("sample_rate", 0)))


def has_decoder(stream: Stream) -> bool:
    """ffprobe learns the format of the samples or pixels from the decoder."""
    return "codec_name" in stream and ("sample_fmt" in stream or "pix_fmt" in stream)


def choose_pictures(streams: list[Stream], heard: Stream | None = None) -> list[Stream]:
    """The main picture, and after it any that is shown before or after it. It goes with the track `heard`."""
    pictures = list(filter(is_picture, streams))
    if not pictures:
        return []
    sounds = [heard] if heard else list(filter(has_sound, streams))
    main = max(
        pictures,
        key=lambda picture: (
            has_decoder(picture),
            any(_share_a_programme(picture, track) for track in sounds),
            _lasts(picture, pictures),
            _flagged(picture, ["default"]),
            picture["width"] * picture["height"],
        ),
    )
    return [main, *(it for it in pictures if has_decoder(it) and _take_turns(it, main, pictures))]


def choose_tracks(playable: list[Stream], picture: Stream | None, format_name: str) -> list[Stream]:
    """The main track, with any others of its programme that are in its language or in none.

    Screen recorders put game sound and microphone on separate tracks, which belong together;
    broadcasters put languages on separate tracks, which do not.
    """
    main = max(
        playable,
        key=lambda track: (
            picture is None or _share_a_programme(track, picture),
            not _is_side_track(track),
            _lasts(track, playable),
            not _flagged(track, ["clean_effects"]),
            _flagged(track, ["default"]),
        ),
    )
    mixable = [it for it in playable if it is main or not _is_side_track(it)]
    beside = [it for it in mixable if _share_a_programme(it, main)]
    language = next(filter(None, map(_language, [main, *beside])), None)
    heard = [
        track
        for track in mixable
        if (track in beside and _language(track) in (language, None)) or _take_turns(track, main, playable)
    ]
    return _with_sides(heard, format_name)


def _with_sides(tracks: list[Stream], format_name: str) -> list[Stream]:
    """Gives a `side` to each mono track that is half of a stereo pair."""
    mono = [track for track in tracks if track["channels"] == 1]
    sides = {track["index"]: side for track in mono if (side := _labelled_side(track))}
    if not sides and format_name.startswith(("mxf", "mov")):
        # Broadcast masters hold each channel as an uncompressed track, left and right first. What follows
        # may be a commentator or a centre channel, so it stays in the middle.
        indexes = (track["index"] for track in mono if track["codec_name"].startswith("pcm_"))
        sides = dict(zip(indexes, _SIDES, strict=False))
    if len(set(sides.values())) < 2:
        return tracks
    return [track | {"side": sides[track["index"]]} if track["index"] in sides else track for track in tracks]


def _labelled_side(track: Stream) -> str | None:
    labels = (track.get("channel_layout", ""), tag(track, "title"), tag(track, "handler_name"))
    return next((side for side, pattern in _SIDES.items() if any(map(pattern.fullmatch, labels))), None)


def _flagged(stream: Stream, dispositions: list[str] | tuple[str, ...]) -> bool:
    return any(map(stream["disposition"].get, dispositions))


def _is_side_track(track: Stream) -> bool:
    return _flagged(track, _SIDE_TRACKS) or tag(track, "language").lower() in _DESCRIPTION_CODES


def _language(track: Stream) -> str | None:
    return tagged_language(tag(track, "language"))


def _share_a_programme(one: Stream, other: Stream) -> bool:
    ours, theirs = set(one.get("programmes", ())), set(other.get("programmes", ()))
    return not (ours and theirs) or bool(ours & theirs)


def _end_s(stream: Stream, peers: list[Stream]) -> float:
    if "duration" in stream:
        return start_s(stream) + float(stream["duration"])
    if matroska := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", tag(stream, "duration")):
        return int(matroska[1]) * 3600 + int(matroska[2]) * 60 + float(matroska[3])
    # In a transport stream, one with no length is missing from the file's end: the next took its place.
    later = [start_s(peer) for peer in peers if start_s(peer) > start_s(stream) + _OVERLAP_S]
    return min(later) if later and "programmes" in stream else float("inf")


def _lasts(stream: Stream, peers: list[Stream]) -> bool:
    """Whether it is not a slate, an ident or another stub beside the longest."""
    lengths_s = [_end_s(it, peers) - start_s(it) for it in (stream, *peers)]
    return lengths_s[0] >= 0.8 * max((it for it in lengths_s if it < float("inf")), default=0)


def _take_turns(one: Stream, other: Stream, peers: list[Stream]) -> bool:
    first, second = sorted((one, other), key=start_s)
    return start_s(second) > max(start_s(first) + _OVERLAP_S, _end_s(first, peers) - _OVERLAP_S)
