"""The first stage: reads the files, decodes their sound into the store, and finds their true lengths."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.core.text import clock
from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.match.chat import is_chat, read_chat
from matchreel.media.audio import SAMPLE_RATE, levels_db, standard_gain, stream_audio
from matchreel.media.frames import picture_length_s
from matchreel.media.probe import MediaInfo, probe, reaches
from matchreel.media.source import Source, check_file_count
from matchreel.settings import get_settings
from matchreel.signals.blocks import BlockWriter
from matchreel.signals.stage import BLOCK_S, Context, RecordedFile, Recording, Stage
from matchreel.transcripts.cues import Cue, moved_later
from matchreel.transcripts.reading import (
    MAX_TRANSCRIPT_BYTES,
    check_characters,
    is_transcript,
    parse_transcript,
)

_ONE_KIND = "the files of one match must be all video, all sound or all transcripts"
_HEADER_TOLERANCE_S = 2.0
_SETS_OWN_LEVEL_S, _ANOTHER_MIX_DB = 180, 10
_SILENCE = np.float16(0).tobytes()


class _Settings(NamedTuple):
    audio_track: int | None
    is_transcript: bool


def check_files(files: Sequence[tuple[str, str]], captions_count: int) -> None:
    """Refuses files, each given as what tells it apart and its name, that cannot be one match."""
    check_file_count(len(files))
    for place, (identity, name) in enumerate(files):
        if identity in dict(files[:place]):
            raise InvalidInput(f"{name} is given twice")
    kinds = {is_transcript(name): name for _, name in files}
    if len(kinds) > 1:
        raise InvalidInput(f"{kinds[True]} is a transcript and {kinds[False]} is not: {_ONE_KIND}")
    if captions_count not in (0, 1, len(files)):
        raise InvalidInput(
            f"there are {captions_count} files of captions for {len(files)} of the match: "
            "give one for each, or one for the whole"
        )


def _run(context: Context[_Settings]) -> Recording:
    return read_timed_text(context.sources) if context.settings.is_transcript else _decode_files(context)


def read_timed_text(sources: Sequence[Source]) -> Recording:
    """Transcripts, or a chat."""
    if not (chats := list(filter(is_chat, sources))):
        return _read_transcripts(sources)
    if len(sources) > 1:
        raise InvalidInput(f"{chats[0].name} is a chat, which cannot be one of a match's files")
    duration_s = int(max(it.time_s for it in read_chat(chats[0]))) + 1
    return Recording(files=[RecordedFile(duration_s=duration_s)], is_chat=True)


def _read_transcripts(sources: Sequence[Source]) -> Recording:
    """Each lasts to its last word."""
    files, all_cues = list[RecordedFile](), list[Cue]()
    for source in sources:
        cues = parse_transcript(source.read(MAX_TRANSCRIPT_BYTES + 1), source.name)
        if not any(cue.end_s for cue in cues):
            raise InvalidInput(f"{source.name} has no timed commentary in it")
        start_s = round(files[-1].end_s, 3) if files else 0
        files.append(RecordedFile(start_s=start_s, duration_s=max(cue.end_s for cue in cues)))
        all_cues += moved_later(cues, start_s)
        check_length(files[-1].end_s, source, start_s)
        check_characters(sum(len(cue.text) for cue in all_cues), "the match")
    return Recording(files=files, cues=all_cues)


def _decode_files(context: Context[_Settings]) -> Recording:
    sources = context.sources
    infos = [probe(source, context.settings.audio_track) for source in sources]
    seen = {bool(info.video): source.name for source, info in zip(sources, infos, strict=True)}
    if len(seen) > 1:
        raise InvalidInput(f"{seen[True]} has a picture and {seen[False]} has none: {_ONE_KIND}")
    limit_s = get_settings().max_duration_s
    expected_s = sum(info.claimed_duration_s or limit_s for info in infos)
    sound = BlockWriter(context.put_block, len(_SILENCE), BLOCK_S * SAMPLE_RATE)
    files, levels = list[RecordedFile](), list[Floats]()
    for source, info in zip(sources, infos, strict=True):
        start_s, own_levels, damage, sound_s = files[-1].end_s if files else 0, [], list[str](), 0.0
        if (info.claimed_duration_s or 0) > limit_s - start_s and reaches(source, info, limit_s - start_s):
            check_length(math.inf, source, start_s)
        for samples in stream_audio(source, info, context.settings.audio_track, BLOCK_S, damage.append):
            if not sound_s:
                sound.move_to(round(start_s * SAMPLE_RATE), _SILENCE)
            sound_s += len(samples) / SAMPLE_RATE
            check_length(start_s + sound_s, source, start_s)
            # Half floats keep a very quiet mix's detail, which 16-bit integers would round away.
            sound.write(samples.astype(np.float16).tobytes())
            own_levels.append(levels_db(samples))
            context.progress(min((start_s + sound_s) / expected_s, 1))
        duration_s = _true_length_s(source, info, sound_s)
        check_length(start_s + duration_s, source, start_s)
        warnings = _warnings(info, duration_s, sound_s, bool(damage))
        files.append(RecordedFile(start_s=start_s, duration_s=duration_s, media=info, warnings=warnings))
        levels.append(np.concatenate(own_levels) if own_levels else np.zeros(0, np.float32))
    sound.close()
    for file, own, gain in zip(files, levels, _gains(levels), strict=True):
        file.gain = gain
        if sound.blocks and not len(own):
            file.warnings.append("It has no sound.")
    return Recording(files=files, sound_blocks=sound.blocks)


def check_length(end_s: float, source: Source, start_s: float) -> None:
    if end_s > (limit_s := get_settings().max_duration_s):
        what = f"with {source.name}, the match" if start_s else source.name
        raise LimitExceeded(f"{what} is longer than the limit of {limit_s / 3600:g} hours")


def _gains(levels: list[Floats]) -> list[float]:
    """A short file may be all roar, so it takes the match's gain unless it is plainly another mix."""
    shared, gains = standard_gain(np.concatenate(levels)), []
    for own in levels:
        gain = standard_gain(own)
        is_another_mix = abs(20 * math.log10(gain / shared)) > _ANOTHER_MIX_DB
        gains.append(gain if is_another_mix or len(own) >= _SETS_OWN_LEVEL_S else shared)
    return gains


def _true_length_s(source: Source, info: MediaInfo, sound_s: float) -> float:
    claimed_s = info.claimed_duration_s
    header_agrees = claimed_s is not None and abs(claimed_s - sound_s) < _HEADER_TOLERANCE_S
    picture_s = picture_length_s(source, info) if info.video and not (sound_s and header_agrees) else 0
    if not (duration_s := round(max(sound_s, picture_s), 3)):
        raise UnreadableMedia(f"cannot read {source.name}: none of its sound or picture can be decoded")
    return duration_s


def _warnings(info: MediaInfo, duration_s: float, sound_s: float, is_damaged: bool) -> list[str]:
    warnings, claimed_s = [], info.claimed_duration_s
    if claimed_s and duration_s < min(0.98 * claimed_s, claimed_s - _HEADER_TOLERANCE_S):
        warnings.append(
            f"The header says {clock(claimed_s)}, but the file holds {clock(duration_s)}: it was cut short, "
            "or its header is wrong. What is there was analysed."
        )
    elif is_damaged:
        warnings.append("Parts of the file are damaged or cut short. What could be decoded was analysed.")
    if info.ends_unread:
        warnings.append(
            f"The recording changes codec at {clock(duration_s)}, and only what comes before was analysed. "
            "Cut it there, and give each part."
        )
    if 0 < sound_s < duration_s - _HEADER_TOLERANCE_S:
        warnings.append(f"The sound ends at {clock(sound_s)}, before the picture does.")
    return warnings


PREPARE = Stage(
    name="prepare",
    label="Reading",
    run=_run,
    output=Recording,
    settings=lambda request: _Settings(request.options.audio_track, request.is_transcript),
    cost=6,
    version=4,
)
