"""The first stage: reads the input, decodes its sound into the store, and finds its true length."""

from typing import NamedTuple

import numpy as np

from matchreel.core.text import clock
from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.audio import SAMPLE_RATE, levels_db, standard_gain, stream_audio
from matchreel.media.frames import picture_length_s
from matchreel.media.probe import probe, reaches
from matchreel.settings import get_settings
from matchreel.signals.stage import (
    BLOCK_S,
    Context,
    Recording,
    Stage,
)
from matchreel.transcripts.reading import MAX_TRANSCRIPT_BYTES, parse_transcript

_HEADER_TOLERANCE_S = 2.0


class _Settings(NamedTuple):
    audio_track: int | None
    is_transcript: bool


def _run(context: Context[_Settings]) -> Recording:
    source = context.source
    if not context.settings.is_transcript:
        return _decode(context)
    cues = parse_transcript(source.read(MAX_TRANSCRIPT_BYTES + 1), source.name)
    if not any(cue.end_s for cue in cues):
        raise InvalidInput(f"{source.name} has no timed commentary in it")
    return Recording(duration_s=max(cue.end_s for cue in cues), cues=cues)


def _decode(context: Context[_Settings]) -> Recording:
    source, limit_s = context.source, get_settings().max_duration_s
    info = probe(source, context.settings.audio_track)
    claimed_s = info.claimed_duration_s
    too_long = LimitExceeded(f"{source.name} is longer than the limit of {limit_s / 3600:g} hours")
    if claimed_s and claimed_s > limit_s and reaches(source, limit_s):
        raise too_long

    levels, damage, sound_s = [], list[str](), 0.0
    for block, samples in enumerate(
        stream_audio(source, info, context.settings.audio_track, BLOCK_S, damage.append)
    ):
        sound_s += len(samples) / SAMPLE_RATE
        if sound_s > limit_s:
            raise too_long
        # Half floats keep a very quiet mix's detail, which 16-bit integers would round away.
        context.put_block(block, samples.astype(np.float16).tobytes())
        levels.append(levels_db(samples))
        context.progress(min(sound_s / (claimed_s or limit_s), 1))

    header_agrees = claimed_s is not None and abs(claimed_s - sound_s) < _HEADER_TOLERANCE_S
    picture_s = picture_length_s(source, info) if info.video and not (levels and header_agrees) else 0
    duration_s = round(max(sound_s, picture_s), 3)
    if duration_s > limit_s:
        raise too_long
    if not duration_s:
        raise UnreadableMedia(f"cannot read {source.name}: none of its sound or picture can be decoded")

    warnings = []
    if claimed_s and duration_s < min(0.98 * claimed_s, claimed_s - _HEADER_TOLERANCE_S):
        warnings.append(
            f"The header says {clock(claimed_s)}, but the file holds {clock(duration_s)}: it was cut short, "
            "or its header is wrong. What is there was analysed."
        )
    elif damage:
        warnings.append("Parts of the file are damaged or cut short. What could be decoded was analysed.")
    if info.ends_unread:
        warnings.append(
            f"The recording changes codec at {clock(duration_s)}, and only what comes before was analysed. "
            "Cut it there, and give each part."
        )
    if levels and sound_s < duration_s - _HEADER_TOLERANCE_S:
        warnings.append(f"The sound ends at {clock(sound_s)}, before the picture does.")
    return Recording(
        duration_s=duration_s,
        media=info,
        sound_blocks=len(levels),
        gain=standard_gain(np.concatenate(levels)) if levels else 1,
        warnings=warnings,
    )


PREPARE = Stage(
    name="prepare",
    label="Reading",
    run=_run,
    output=Recording,
    settings=lambda request: _Settings(request.options.audio_track, request.is_transcript),
    cost=6,
    version=3,
)
