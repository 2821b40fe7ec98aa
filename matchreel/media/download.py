"""Makes one local file of a recording that is given by its address, or as a finished HLS playlist."""

import hashlib
import shutil
import threading
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import ffmpeg
from filelock import FileLock

from matchreel.core.files import replacing, write_file
from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.threads import overlapped
from matchreel.errors import DiskFull, InvalidInput, LimitExceeded, UnreadableMedia, explaining_files
from matchreel.media.ffmpeg import open_input, run_ffmpeg
from matchreel.media.playlists import Playlist, PlaylistReader, Segment, is_playlist
from matchreel.media.source import Source, as_text
from matchreel.media.web import Dial, WebFile, file_name, is_url
from matchreel.settings import get_settings

MAX_DOWNLOAD_BYTES = 10**12
_SEGMENTS_AT_ONCE, _MAX_RUNS = 4, 2000
_VERSION, _UNFINISHED = ".version", ".unfinished"


def local_file(given: str | Path, downloads: Path, on_progress: OnProgress = ignore_progress) -> Path:
    """Itself, unless it is an address or a playlist."""
    is_listed = Path(given).suffix.lower() in (".m3u8", ".m3u")
    return download(given, downloads, on_progress) if is_url(given) or is_listed else Path(given)


@explaining_files()
def download(
    given: str | Path,
    downloads: str | Path,
    on_progress: OnProgress = ignore_progress,
    *,
    dial: Dial | None = None,
    most_bytes: int = MAX_DOWNLOAD_BYTES,
) -> Path:
    """Each address has a folder in `downloads`, whose content is reused or resumed while it is unchanged."""
    address = str(given) if is_url(given) else Source.from_path(given).location
    web = WebFile(address, dial) if is_url(address) else None
    name = file_name(address) if web else as_text(Path(address).name)
    folder = Path(downloads) / _digest(address)[:12]
    if web and not is_playlist(web.read(1024)):
        if web.content_type == "text/html":
            raise UnreadableMedia(
                f"{name} is a web page: give the address of the video itself, or of its playlist"
            )
        version = web.version and f"{web.version} {web.size}"
        make = partial(_fetch_file, web)
    else:
        tracks = (reader := PlaylistReader(dial)).tracks(address)
        _check_playlist(tracks[0], name)
        version = _digest(repr(tracks)) if all(track.version for track in tracks) else None
        name = Path(name).stem + (".ts" if len(_runs(tracks[0])) > 1 else ".mp4")
        make = partial(_fetch_playlist, reader, tracks)
    work = _Work(folder, name, most_bytes)
    with FileLock(folder / ".lock"):
        if not work.can_reuse(version):
            make(work, on_progress)
            work.finish()
    return work.path


class _Work:
    """One download's folder. The version is kept beside both what is finished and what is not."""

    def __init__(self, folder: Path, name: str, most_bytes: int) -> None:
        self.path, self.unfinished = folder / name, folder / _UNFINISHED
        self._most_bytes, self._bytes, self._counting = most_bytes, 0, threading.Lock()

    def can_reuse(self, version: str | None) -> bool:
        """If not, `unfinished` is left with only what can be resumed."""

        def holds_it(folder: Path) -> bool:
            return (folder / _VERSION).is_file() and (folder / _VERSION).read_text("utf-8") == version

        if self.path.is_file() and holds_it(self.path.parent):
            return True
        if not holds_it(self.unfinished):
            shutil.rmtree(self.unfinished, ignore_errors=True)
            write_file(self.unfinished / _VERSION, version or "")
        self._bytes = sum(file.stat().st_size for file in self.unfinished.glob("[!.]*"))
        return False

    def finish(self) -> None:
        (self.unfinished / _VERSION).replace(self.path.with_name(_VERSION))
        shutil.rmtree(self.unfinished)

    def check_room(self, size: int) -> None:
        if size > self._most_bytes:
            raise LimitExceeded(f"{self.path.name} is over the limit of {self._most_bytes:,} bytes")

    def append(self, path: Path, blocks: Iterable[bytes], on_block: Callable[[int], None]) -> None:
        with path.open("ab") as file:
            for block in blocks:
                with self._counting:
                    self._bytes += len(block)
                self.check_room(self._bytes)
                file.write(block)
                on_block(self._bytes)


def _fetch_file(web: WebFile, work: _Work, on_progress: OnProgress) -> None:
    part = work.unfinished / "file"
    start = part.stat().st_size if part.exists() else 0
    work.check_room(web.size or 0)
    if (web.size or 0) - start > shutil.disk_usage(work.unfinished).free:
        raise DiskFull.at(work.path.parent)
    work.append(part, web.blocks(start), lambda count: on_progress(count / web.size if web.size else 0))
    with replacing(work.path) as draft:
        part.replace(draft)


def _check_playlist(playlist: Playlist, name: str) -> None:
    if not playlist.is_finished:
        raise InvalidInput(f"{name} is a stream that has not ended: follow it with `matchreel live`")
    if not any(segment.media for segment in playlist.segments):
        raise UnreadableMedia(f"{name} lists no media")
    if sum(segment.duration_s for segment in playlist.segments) > (limit_s := get_settings().max_duration_s):
        raise LimitExceeded(f"{name} is longer than the limit of {limit_s / 3600:g} hours")
    if len(_runs(playlist)) > _MAX_RUNS:
        raise LimitExceeded(f"{name} has more than {_MAX_RUNS:,} discontinuities")


def _runs(playlist: Playlist) -> list[list[Segment]]:
    """The stretches between discontinuities."""
    runs: list[list[Segment]] = [[]]
    for segment in playlist.segments:
        if segment.starts_over:
            runs.append([])
        if segment.media:
            runs[-1].append(segment)
    return list(filter(None, runs))


def _fetch_playlist(
    reader: PlaylistReader, tracks: list[Playlist], work: _Work, on_progress: OnProgress
) -> None:
    runs = list(map(_runs, tracks))
    if len(runs[0]) != len(runs[-1]):
        raise UnreadableMedia(f"the picture and sound of {work.path.stem} have different discontinuities")

    def path_of(track: int, segment: Segment) -> Path:
        return work.unfinished / f"{track}-{segment.number}"

    def fetch(wanted: tuple[int, Segment], check_wanted: Callable[..., None]) -> None:
        if not (path := path_of(*wanted)).exists():
            (part := path.with_suffix(".part")).unlink(missing_ok=True)
            work.append(part, reader.media(wanted[1]), check_wanted)
            part.replace(path)

    wanted = [(track, segment) for track, own in enumerate(runs) for segment in chain(*own)]
    for count, _ in enumerate(overlapped(fetch, wanted, _SEGMENTS_AT_ONCE)):
        on_progress(count / len(wanted))
    pieces = []
    for number, run in enumerate(zip(*runs, strict=True)):
        files = [work.unfinished / f"run-{track}" for track in range(len(run))]
        for track, segments in enumerate(run):
            _join(reader.header(segments[0]), [path_of(track, it) for it in segments], files[track])
        pieces.append(work.unfinished / f"piece-{number}{work.path.suffix}")
        _remux([Source(str(file), work.path.name) for file in files], pieces[-1])
        for file in files:
            file.unlink()
    with replacing(work.path) as draft:
        if pieces[1:]:
            _concatenate(pieces, draft)
        else:
            pieces[0].replace(draft)


def _join(header: bytes, segments: Sequence[Path], path: Path) -> None:
    with path.open("wb") as file:
        file.write(header)
        for segment in segments:
            with segment.open("rb") as content:
                shutil.copyfileobj(content, file)
            segment.unlink()


def _remux(tracks: Sequence[Source], path: Path) -> None:
    """Tracks that lie apart share one clock, but ffmpeg times bare frames of sound from zero."""
    inputs = list(map(open_input, tracks))
    is_bare = tracks[-1].read(3).startswith((b"ID3", b"\xff", b"\x0b\x77"))
    clock = {"copyts": None, "avoid_negative_ts": "make_zero"} if tracks[1:] and not is_bare else {}
    output = ffmpeg.output(inputs[0]["v?"], inputs[-1]["a?"], str(path), c="copy", **clock)
    run_ffmpeg(output, tracks[0])


def _concatenate(pieces: Sequence[Path], path: Path) -> None:
    """As a transport stream, since an advert may have another size or profile."""
    listing = pieces[0].with_name("pieces.txt")
    listing.write_text("".join(f"file {piece.name}\n" for piece in pieces), encoding="utf-8")
    joined = ffmpeg.input(listing, format="concat", protocol_whitelist="file")
    run_ffmpeg(joined.output(str(path), c="copy", format="mpegts"), Source(str(listing), path.name))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()
