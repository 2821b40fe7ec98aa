"""Opens a match's files for cutting, and finds the file that each cut lies in."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

from matchreel.core.files import fingerprint
from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import InvalidInput
from matchreel.media.probe import probe
from matchreel.media.source import Source, Sources, as_sources
from matchreel.render.cache import Cache, CutStore
from matchreel.render.cuts import Cut, split_at
from matchreel.render.encoding import part_of
from matchreel.render.footage import STREAMED, Footage
from matchreel.render.retiming import retime
from matchreel.results import MatchFile, Result
from matchreel.transcripts.reading import is_transcript

_CLOCK_TOLERANCE_S = 1.5

Piece = tuple[Footage, Cut]


def require_recording(name: str) -> None:
    if is_transcript(name):
        raise InvalidInput(f"{name} is a transcript, with no sound or picture to play or cut")


def recording_files(sources: Sources) -> list[Path]:
    """Those on this machine."""
    return [Path(source.location) for source in as_sources(sources) if not source.is_remote]


def recording_fingerprint(sources: Sources) -> str | None:
    return "+".join(map(fingerprint, recording_files(sources))) or None


def files_of(result: Result, given: Sources) -> list[tuple[Source, MatchFile]]:
    """Each source with its place in the match."""
    sources = as_sources(given)
    files = result.files or [MatchFile(name=sources[0].name, start_s=0, duration_s=result.duration_s)]
    names, analysed = [source.name for source in sources], [file.name for file in files]
    if len(names) != len(analysed) or (names != analysed and sorted(names) == sorted(analysed)):
        wanted = f"{len(files)} files, in this order: {', '.join(analysed)}" if result.files else "one file"
        raise InvalidInput(f"this result was made from {wanted}")
    return list(zip(sources, files, strict=True))


def open_footage(
    sources: Sources,
    result: Result,
    scratch: Path,
    on_progress: OnProgress = ignore_progress,
    store: CutStore | None = None,
) -> list[Footage]:
    files, opened = files_of(result, sources), list[Footage]()
    for place, (source, file) in enumerate(files):
        require_recording(source.name)
        info = probe(source, result.audio_track)
        tracks = info.tracks_to_hear(result.audio_track)
        footage = Footage(source, info, tracks, file.duration_s, file.start_s, cache=Cache.of(source, store))
        if opened and bool(info.video) != bool(opened[0].info.video):
            raise InvalidInput(f"only one of {opened[0].source.name} and {source.name} has a picture")
        jumps = abs((info.claimed_duration_s or 0) - file.duration_s) > _CLOCK_TOLERANCE_S
        if jumps and info.container["format_name"] in STREAMED:
            copying = part_of(on_progress, place / len(files), (place + 1) / len(files))
            footage = _retimed(footage, scratch / f"retimed-{place}.ts", copying)
        opened.append(footage)
    return opened


def footage_at(files: Sequence[Footage], time_s: float) -> Footage:
    return next((footage for footage in reversed(files) if footage.start_s <= time_s), files[0])


def pieces(files: Mapping[int | None, Sequence[Footage]], cuts: Sequence[Cut]) -> list[Piece]:
    """The cuts of one video, each with its file, at one rate. An editor's cut may cross a join.

    `files` are by the cuts' `match`.
    """
    cuts = [it for cut in cuts for it in split_at([cut], [file.start_s for file in files[cut.match][1:]])]
    owners = [footage_at(files[cut.match], cut.middle_s) for cut in cuts]
    rate = commonest_rate([(footage.rate, cut.duration_s) for footage, cut in zip(owners, cuts, strict=True)])
    at_rate = {id(footage): replace(footage, shared_rate=rate) for footage in owners}
    found = []
    for owner, cut in zip(owners, cuts, strict=True):
        footage = at_rate[id(owner)]
        if owner is not files[cut.match][-1]:
            cut = cut.between(cut.start_s, min(cut.end_s, footage.time_of(footage.frame_count)))
        found.append((footage, cut))
    return found


def commonest_rate(rates: Sequence[tuple[Fraction, float]]) -> Fraction:
    """From rates and how long each is shown."""
    shown_s = defaultdict[Fraction, float](float)
    for rate, duration_s in rates:
        shown_s[rate] += duration_s
    return max(shown_s, key=lambda rate: (round(shown_s[rate]), rate))


def _retimed(footage: Footage, path: Path, on_progress: OnProgress) -> Footage:
    heard = [track["index"] for track in footage.tracks]
    seen = [video["index"] for video in (footage.info.video, *footage.info.other_pictures) if video]
    # One of the other tracks may be what starts the clock.
    others = [track["index"] for track in footage.info.audio if track.get("channels")]
    indexes = list(dict.fromkeys(heard + seen + others))
    retime(footage.source, footage.info, indexes, path, footage.duration_s, on_progress)
    copy = Source(str(path), footage.source.name)
    info = probe(copy)
    return replace(footage, source=copy, info=info, tracks=info.audio[: len(heard)])
