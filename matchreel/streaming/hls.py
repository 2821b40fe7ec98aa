"""Follows an HLS playlist, and fetches each segment once."""

import math
import time
from collections.abc import Callable
from itertools import chain

from matchreel.errors import InvalidInput, LimitExceeded, MatchreelError, StageFailed, UnreadableMedia
from matchreel.media.playlists import Playlist, PlaylistReader, Segment
from matchreel.media.web import SourceRefused
from matchreel.streaming.receiver import Arrivals
from matchreel.streaming.segments import MAX_SEGMENT_BYTES, Arrival

JOINS_WITHIN_S = 120
"""Of the newest segment, where a live playlist reaches further back."""
TIMEOUT_S = 5
"""For each request. A server that hangs is asked again while its segments are still there."""
_POLL_S, _STARTS_WITHIN_S = 0.25, 10
_MOST_STALE = 10
# A cache may list a segment a moment before it has it.
_TRIES = 3
_PASSING = (SourceRefused, StageFailed, UnreadableMedia)


class _Track:
    """A media playlist, and how far it has been read."""

    def __init__(self, reader: PlaylistReader, playlist: Playlist, first: int) -> None:
        self._reader, self.playlist = reader, playlist
        self.next = first
        self._header: tuple[object, bytes] = (None, b"")
        self.missing_s, self.starts_over = 0.0, False

    def reload(self) -> None:
        self.playlist = self._reader.playlist(self.playlist.address)
        self.notice_restart()

    def notice_restart(self) -> None:
        """A stale copy is a little behind. One that is far behind is an encoder that has started again."""
        segments = self.playlist.segments
        if segments and segments[-1].number < self.next - _MOST_STALE:
            self.next, self.starts_over = segments[0].number, True

    def waiting(self) -> list[Segment]:
        return [segment for segment in self.playlist.segments if segment.number >= self.next]

    def take(self, segment: Segment) -> bytes | None:
        """None if it is lost."""
        self.missing_s += min((segment.number - self.next) * segment.duration_s, 3600)
        self.next, self.starts_over = segment.number + 1, self.starts_over or segment.starts_over
        for attempt in range(_TRIES if segment.media else 0):
            time.sleep(attempt * _POLL_S)
            try:
                return self._fetch(segment)
            except MatchreelError as error:
                if not _may_pass(error):
                    raise
                if isinstance(error, StageFailed):  # It has been tried again already.
                    break
        self.missing_s += segment.duration_s
        return None

    def _fetch(self, segment: Segment) -> bytes:
        if segment.header != self._header[0] or self.starts_over:
            self._header = (segment.header, self._reader.header(segment))
        content = bytearray()
        for block in chain([self._header[1]], self._reader.media(segment)):
            content += block
            if len(content) > MAX_SEGMENT_BYTES:
                raise LimitExceeded(f"a segment is over the limit of {MAX_SEGMENT_BYTES // 10**6} MB")
        return bytes(content)


def _may_pass(error: MatchreelError) -> bool:
    """A local file that is not there is plain InvalidInput. What a guard or a limit refuses stays so."""
    return isinstance(error, _PASSING) or type(error) is InvalidInput


def open_playlists(reader: PlaylistReader, address: str, silence_s: float) -> list[Playlist]:
    """An encoder writes its playlist only with its first segment, so one that is not there is waited for."""
    deadline = time.monotonic() + min(silence_s, _STARTS_WITHIN_S)
    while True:
        try:
            return reader.tracks(address)
        except SourceRefused:
            if time.monotonic() > deadline:
                raise
            time.sleep(2 * _POLL_S)


def _number_back(playlist: Playlist, back_s: float) -> int:
    """That of the segment which starts about so far before the playlist's end, or else the first."""
    for segment in reversed(playlist.segments):
        if (back_s := back_s - segment.duration_s) < -segment.duration_s / 2:
            return segment.number + 1
    return playlist.segments[0].number if playlist.segments else 0


def _tracks(reader: PlaylistReader, playlists: list[Playlist], after: int | None) -> list[_Track]:
    first, *sounds = playlists
    joins_at = _number_back(first, math.inf if first.is_finished else JOINS_WITHIN_S)
    lead = _Track(reader, first, joins_at if after is None else after + 1)
    lead.notice_restart()
    # The sound's segments may be numbered and cut otherwise.
    is_whole = lead.waiting() == first.segments
    back_s = math.inf if is_whole else sum(segment.duration_s for segment in lead.waiting())
    return [lead, *(_Track(reader, sound, _number_back(sound, back_s)) for sound in sounds)]


def playlist_arrivals(
    reader: PlaylistReader,
    playlists: list[Playlist],
    silence_s: float,
    on_silence: Callable[[], None],
    after: int | None = None,
) -> Arrivals:
    """`playlists` are the picture's and, where it lies apart, the sound's. `after` is the last one stored."""
    lead, *sounds = _tracks(reader, playlists, after)
    last_news, sound_owed_s = time.monotonic(), 0.0
    while True:
        for segment in lead.waiting():
            if sounds and not _sound_is_there(sounds[0], sound_owed_s + segment.duration_s, lead):
                break
            files, sound_owed_s = [lead.take(segment)], sound_owed_s + segment.duration_s
            for sound in sounds:
                heard, sound_owed_s = _take_sound(sound, sound_owed_s)
                files.append(heard)
            if files[0] is None:
                yield None
                continue
            yield Arrival(tuple(filter(None, files)), segment.number, lead.missing_s, lead.starts_over)
            lead.missing_s, lead.starts_over, last_news = 0, False, time.monotonic()
        if lead.playlist.is_finished and not lead.waiting():
            return
        if time.monotonic() - last_news > silence_s:
            on_silence()
            return
        yield None
        time.sleep(max(_POLL_S, min(lead.playlist.target_duration_s / 8, 1)))
        try:
            for track in (lead, *sounds):
                track.reload()
        except MatchreelError as error:
            if not _may_pass(error):
                raise


def _sound_is_there(sound: _Track, owed_s: float, lead: _Track) -> bool:
    """The picture waits for its sound, but not once it is well ahead."""
    waiting = sound.waiting()
    has_enough = bool(waiting) and sum(it.duration_s for it in waiting) >= owed_s - waiting[0].duration_s / 2
    return has_enough or sound.playlist.is_finished or len(lead.waiting()) > 2


def _take_sound(sound: _Track, owed_s: float) -> tuple[bytes, float]:
    """Its segments need not be as long as the picture's. Returns them end to end, and what is still owed."""
    parts = []
    for segment in sound.waiting():
        if owed_s < segment.duration_s / 2:
            break
        parts.append(sound.take(segment) or b"")
        owed_s, sound.starts_over = owed_s - segment.duration_s, False
    return b"".join(parts), owed_s
