"""One run of the pipeline on one input."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from matchreel.detectors.deciding import signals_wanted
from matchreel.errors import InvalidInput
from matchreel.match.chat import ChatFile
from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.media.source import Source, check_file_count
from matchreel.models.files import Models
from matchreel.options import Options, WhisperSize
from matchreel.pipeline.store import Store
from matchreel.signals.prepare import ONE_KIND
from matchreel.signals.registry import SIGNALS
from matchreel.signals.stage import Request
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import is_transcript

# Whisper's batch is a chunk's speech, and each step of a batch has a large fixed cost.
CHUNK_S = 480


def check_files(files: Sequence[tuple[str, str]], captions_count: int) -> None:
    """Refuses files, each given as what tells it apart and its name, that cannot be one match."""
    check_file_count(len(files))
    for place, (identity, name) in enumerate(files):
        if identity in dict(files[:place]):
            raise InvalidInput(f"{name} is given twice")
    kinds = {is_transcript(name): name for _, name in files}
    if len(kinds) > 1:
        raise InvalidInput(f"{kinds[True]} is a transcript and {kinds[False]} is not: {ONE_KIND}")
    if captions_count not in (0, 1, len(files)):
        raise InvalidInput(
            f"there are {captions_count} files of captions for {len(files)} of the match: "
            "give one for each, or one for the whole"
        )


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
        languages = [set(SIGNALS[name].languages) for name in signals if SIGNALS[name].languages]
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
