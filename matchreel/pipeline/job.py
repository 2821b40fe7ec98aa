"""One run of the pipeline on one input."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from matchreel.detectors.deciding import signals_wanted
from matchreel.match.chat import ChatFile
from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.media.source import Source
from matchreel.models.files import Models
from matchreel.options import Options, WhisperSize
from matchreel.pipeline.store import Store
from matchreel.signals.registry import SIGNALS
from matchreel.signals.stage import Request
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import is_transcript

# Whisper's batch is a chunk's speech, and each step of a batch has a large fixed cost.
CHUNK_S = 480


@dataclass(frozen=True)
class Job:
    run_id: str
    """Names what belongs to this run alone, under `runs/`. All else in the store is reused."""
    sources: tuple[Source, ...]
    """The match's files, in order."""
    store: Store
    options: Options
    captions: list[list[Cue]] | None = None
    model: Path | None = None
    chunk_s: int = CHUNK_S
    """A multiple of 12, so that seconds and YAMNet's 0.48 s frames both divide it."""
    players: tuple[Player, ...] = ()
    feed: tuple[FeedEvent, ...] = ()
    chat: ChatFile | None = None
    needs_transcript: bool = False
    """Whether it fails, where it would otherwise go on without Whisper's weights."""
    offered_sizes: tuple[WhisperSize, ...] = ()
    """If any are listed, the second pass may fetch no other Whisper."""

    @cached_property
    def models(self) -> Models:
        return Models(self.model)

    @cached_property
    def request(self) -> Request:
        signals = signals_wanted(self.options, self.models)
        languages = [
            {*it.languages, *it.learned_languages(self.models)}
            for it in map(SIGNALS.__getitem__, signals)
            if it.languages
        ]
        return Request(
            options=self.options,
            sport=self.options.resolved_sport(),
            signals=signals,
            is_transcript=is_transcript(self.sources[0].name),
            captions=self.captions,
            players=self.players,
            chat=self.chat,
            readable_languages=tuple(sorted(set.intersection(*languages or [{"en"}]))),
        )
