"""Live detection from Python, on this machine."""

import atexit
import json
import shutil
import tempfile
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, suppress
from itertools import count
from pathlib import Path
from typing import Any
from weakref import WeakSet

from matchreel.core.files import first_unused, replacing, require_writable, scratch_in
from matchreel.core.text import clock
from matchreel.detectors.deciding import check_model, with_models_sport
from matchreel.errors import InvalidInput, explaining_files
from matchreel.exports.result_folders import Origin, claim_folder, write_result_folder
from matchreel.match.chat import Message
from matchreel.match.feed import parse_feed
from matchreel.media.download import download
from matchreel.media.playlists import PlaylistReader, is_playlist
from matchreel.media.source import Source
from matchreel.media.web import WebFile, file_name, is_url
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.detect import AnyPath, Rows, SideInputs, files_among, local_options, read_side_inputs
from matchreel.pipeline.job import Job
from matchreel.pipeline.store import FolderStore
from matchreel.results import Analysis
from matchreel.settings import get_settings
from matchreel.streaming.detector import check_live_options
from matchreel.streaming.follower import Follower, Intake, OnNotice
from matchreel.streaming.hls import TIMEOUT_S, open_playlists, playlist_arrivals
from matchreel.streaming.receiver import Arrivals, Receiver
from matchreel.streaming.replay import Replay
from matchreel.streaming.segmenter import growing_arrivals, is_growing, is_sent, sender_of, sent_arrivals
from matchreel.streaming.segments import Recorder
from matchreel.streaming.tracking import MOST_NOTICES, Change
from matchreel.transcripts.reading import is_transcript

_CLIPS = "live"
_RUNS = WeakSet[Generator[Change]]()


@atexit.register
def _close_runs() -> None:
    """Python aborts if it comes to one that was left unfinished only after its threads have been stopped."""
    for run in list(_RUNS):
        with suppress(ValueError):  # Another thread is in it.
            run.close()


@explaining_files()
def live(
    source: AnyPath,
    *,
    out: AnyPath | None = None,
    captions: AnyPath | None = None,
    model: AnyPath | None = None,
    players: Rows | None = None,
    feed: Rows | None = None,
    chat: AnyPath | None = None,
    silence_s: float | None = None,
    on_notice: OnNotice = lambda notice: None,
    **options: Any,
) -> LiveStream:
    """Follows an HLS, SRT or RTMP address or a growing file, or replays a finished file or transcript.

    Iterate over what it returns for each change to the highlights. With `out`, they have clips, and the
    result is written at the end. A stream that sends nothing for `silence_s` has ended. The other
    arguments are those of `detect`.
    """
    given = SideInputs(captions=captions, model=model, players=players, feed=feed, chat=chat)
    return LiveStream(source, local_options(**options), given, out, silence_s, on_notice)


class LiveStream:
    def __init__(
        self,
        source: AnyPath,
        options: Options,
        given: SideInputs,
        out: AnyPath | None = None,
        silence_s: float | None = None,
        on_notice: OnNotice = lambda notice: None,
    ) -> None:
        self._fields, self._inputs = read_side_inputs(given), files_among(given)
        models = Models(self._fields["model"])
        self._options = with_models_sport(options, models)
        check_live_options(self._options)
        check_model(self._options, models)
        if silence_s is not None and not silence_s > 0:
            raise InvalidInput("the silence that ends a stream must be over 0 seconds")
        if out is not None:
            require_writable(Path(out))
        is_address = is_url(source) or is_sent(source)
        self._source = str(source) if is_address else Source.from_path(source).location
        self._out, self._silence_s = (
            None if out is None else Path(out),
            silence_s or get_settings().stream_silence_s,
        )
        self._on_notice, self._notices = on_notice, list[str]()
        self._stopping = threading.Event()
        self._receiver: Receiver | None = None
        self._posted: list[Callable[[Follower], None]] = []
        self._changes = self._run()
        _RUNS.add(self._changes)
        self.folder: Path | None = None
        """Where its clips and result go, once it has begun."""
        self.analysis: Analysis | None = None
        """Once it has ended."""

    def __iter__(self) -> Iterator[Change]:
        return self._changes

    def __next__(self) -> Change:
        return next(self._changes)

    def add_events(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """A feed's rows, as they are reported. From any thread."""
        events = parse_feed(json.dumps(list(rows), default=str), "feed")
        self._posted.append(lambda follower: follower.add_events(events))

    def add_chat(self, messages: Iterable[tuple[float, str | None, str]]) -> None:
        """Each is its time on the stream's clock, its user and its text. From any thread."""
        said = [Message(*message) for message in messages]
        if not all(0 <= message.time_s <= get_settings().max_duration_s for message in said):
            raise InvalidInput("a message's time must be in seconds from the start of the stream")
        self._posted.append(lambda follower: follower.add_chat(said))

    def stop(self) -> None:
        """Ends it as if the stream had: what is open is settled, and the result is written."""
        self._stopping.set()
        if self._receiver:
            self._receiver.stop()

    def _notice(self, notice: str) -> None:
        self._notices = [*self._notices, notice][:MOST_NOTICES]
        self._on_notice(notice)

    def _run(self) -> Generator[Change]:
        with explaining_files(), ExitStack() as held:
            out = self._out or Path(held.enter_context(tempfile.TemporaryDirectory()))
            intake, recording, folder = self._open(out, held)
            self.folder = self._out and folder
            source = Source(str(recording), recording.name)
            job = Job("live", (source,), FolderStore(folder), self._options, **self._fields)
            follower = Follower(job, intake, self.folder and folder / _CLIPS, self._notice)
            # A live stream is heard to the end of what was stored, so that the result fits the recording.
            with closing(follower.changes(lambda: self._stopping.is_set() and not intake.is_live)) as changes:
                self._pass_on(follower)
                for change in changes:
                    if change:
                        yield change
                    self._pass_on(follower)
            held.close()
            self.analysis = follower.analysis()
            self.analysis.result.warnings += self._notices
            if self._receiver:
                self.analysis.result.audio_track = None  # Its recording has only the one that was heard.
            if self._out:
                write_result_folder(
                    self.analysis, recording, out, inputs=self._inputs, on_set_aside=self._set_aside
                )

    def _pass_on(self, follower: Follower) -> None:
        while self._posted:
            self._posted.pop(0)(follower)

    def _set_aside(self, earlier: Path) -> None:
        self._on_notice(f"Moved what an earlier run made to {earlier}")

    def _open(self, out: Path, held: ExitStack) -> tuple[Intake, Path, Path]:
        """What gives the pieces, where the recording is or will be, and the result's folder."""
        address, silence_s = self._source, self._silence_s
        scratch = held.enter_context(scratch_in(out))

        def on_silence() -> None:
            until_s = self._receiver.recorder.until_s if self._receiver else 0
            self._on_notice(
                f"Nothing came for {silence_s:g} s after {clock(until_s)}, so the stream has ended."
            )

        if is_sent(address):
            arrivals = sent_arrivals(address, scratch, silence_s, on_silence)
            return self._receive(arrivals, sender_of(address), "stream", True, out, scratch, held)
        name = file_name(address) if is_url(address) else Source.from_path(address).name
        file = WebFile(address) if is_url(address) else Source.from_path(address)
        if name.lower().endswith(".m3u8") or is_playlist(file.read(1024)):
            playlists = open_playlists(reader := PlaylistReader(timeout_s=TIMEOUT_S), address, silence_s)
            arrivals, is_live = (
                playlist_arrivals(reader, playlists, silence_s, on_silence),
                not playlists[0].is_finished,
            )
            return self._receive(arrivals, name, Path(name).stem, is_live, out, scratch, held)
        path = download(address, out / "downloads") if is_url(address) else Path(address)
        if not (is_url(address) or is_transcript(name)) and is_growing(path):
            arrivals = growing_arrivals(path, scratch, silence_s, on_silence)
            return self._receive(arrivals, name, Path(name).stem, True, out, scratch, held)
        return Replay(Source.from_path(path), self._options.audio_track), path, claim_folder([path], out)

    def _receive(
        self,
        arrivals: Arrivals,
        name: str,
        stem: str,
        is_live: bool,
        out: Path,
        scratch: Path,
        held: ExitStack,
    ) -> tuple[Intake, Path, Path]:
        """A stream is never the same twice, so it takes a new folder."""
        stem = stem.strip(".") or "stream"
        with first_unused(
            out / (f"{stem}-{number}" if number > 1 else stem) for number in count(1)
        ) as folder:
            recording = (folder / f"{folder.name}.ts").resolve()
            Origin(path=recording).write(folder)
        recorder = Recorder(FolderStore(folder, durable=False), name, self._options.audio_track)
        held.callback(_keep_recording, recorder, recording)
        self._receiver = held.enter_context(
            Receiver(arrivals, recorder, scratch, self._notice, is_live=is_live)
        )
        if self._stopping.is_set():
            self._receiver.stop()
        return self._receiver, recording, folder


def _keep_recording(recorder: Recorder, path: Path) -> None:
    """However the run ends."""
    if recorder.segments:
        with replacing(path) as draft:
            recorder.join(recorder.segments, draft)
    shutil.rmtree(path.parent / "segments" if recorder.segments else path.parent)
