"""Follows an HLS playlist, and fetches each segment once."""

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
_POLL_S = 0.25
# A cache may list a segment a moment before it has it.
_TRIES = 3
_PASSING = (SourceRefused, StageFailed, UnreadableMedia)


class _Track:
    """A media playlist, and how far it has been read."""

    def __init__(self, reader: PlaylistReader, playlist: Playlist, after: int | None) -> None:
        self._reader, self.playlist = reader, playlist
        self.next = _first_number(playlist) if after is None else after + 1
        self._header: tuple[object, bytes] = (None, b"")
        self.missing_s, self.starts_over = 0.0, False

    def reload(self) -> None:
        before, self.playlist = self.playlist.segments, self._reader.playlist(self.playlist.address)
        # A stale copy is a little behind. One that is wholly behind is an encoder that has started again.
        now = self.playlist.segments
        if before and now and now[-1].number < max(before[0].number, self.next - 1 - 2 * len(now)):
            self.next, self.starts_over = now[0].number, True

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


def _first_number(playlist: Playlist) -> int:
    back_s = 0.0
    for segment in reversed(playlist.segments):
        if (back_s := back_s + segment.duration_s) >= JOINS_WITHIN_S and not playlist.is_finished:
            return segment.number
    return playlist.segments[0].number if playlist.segments else 0


def playlist_arrivals(
    reader: PlaylistReader,
    playlists: list[Playlist],
    silence_s: float,
    on_silence: Callable[[], None],
    after: int | None = None,
) -> Arrivals:
    """`playlists` are the picture's and, where it lies apart, the sound's. `after` is the last one stored."""
    lead, *sounds = (_Track(reader, playlist, after) for playlist in playlists)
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
