"""A finished file, transcript or chat, given out a step at a time as if it were a stream."""

from collections.abc import Generator
from functools import cached_property
from pathlib import Path

from matchreel.media.audio import SAMPLE_RATE, stream_audio
from matchreel.media.probe import probe, reaches
from matchreel.media.source import Source
from matchreel.render.footage import STREAMED
from matchreel.settings import get_settings
from matchreel.signals.prepare import check_length, read_timed_text
from matchreel.signals.stage import BLOCK_S, RecordedFile, Recording
from matchreel.streaming.clips import Stretch
from matchreel.streaming.pieces import Piece, empty_pieces, file_pieces
from matchreel.transcripts.reading import is_transcript


class Replay:
    is_live = False

    def __init__(self, source: Source, audio_track: int | None) -> None:
        self._source, self._audio_track = source, audio_track
        if is_transcript(source.name):
            self.recording = read_timed_text([source])
            return
        info, limit_s = probe(source, audio_track), get_settings().max_duration_s
        if (info.claimed_duration_s or 0) > limit_s and reaches(source, info, limit_s):
            check_length(float("inf"), source, 0)
        self.recording = Recording(
            files=[RecordedFile(duration_s=info.claimed_duration_s or limit_s, media=info)],
            sound_blocks=len(info.tracks_to_hear(audio_track)),
        )

    def pieces(self, from_s: float, *, seen: bool) -> Generator[Piece]:
        if (info := self.recording.media) is None:
            yield from empty_pieces(self.recording.duration_s)
            return
        for piece in file_pieces(self._source, info, self._audio_track, seen=seen):
            check_length(piece.until_s, self._source, 0)
            yield piece

    def stretch(self, start_s: float, end_s: float, scratch: Path) -> Stretch:
        return Stretch(self._source, 0, max(self._duration_s, end_s), self._audio_track)

    @cached_property
    def _duration_s(self) -> float:
        """For cutting alone. A transport stream's header is wrong where its timestamps jump."""
        info = self.recording.files[0].info
        if info.container["format_name"] not in STREAMED:
            return self.recording.duration_s
        blocks = stream_audio(self._source, info, self._audio_track, BLOCK_S)
        return sum(map(len, blocks)) / SAMPLE_RATE or self.recording.duration_s
