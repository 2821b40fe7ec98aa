"""The language spoken most, by a vote among windows spread over all the play."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from matchreel.models.catalog import whisper_size
from matchreel.models.devices import whisper_device
from matchreel.options import Options
from matchreel.signals.sound.breaks import BREAKS
from matchreel.signals.speech.speech_windows import Window
from matchreel.signals.speech.voice import SPEECH, import_whisper, window_audio
from matchreel.signals.stage import Context, Input, Recording, Request, Stage

_MOST_FIRST_VOTERS = 5
_MOST_VOTERS = 15
_LEAST_SHARE = 0.3
# A shorter recording has no room for a steady crowd and a longer break, so it need not wait for YAMNet.
_ROOM_FOR_BREAKS_S = 120


@dataclass(frozen=True)
class Language:
    code: str | None
    """None where nobody speaks."""


def speech_options(request: Request) -> Options:
    """Those that choose the Whisper and its language, and no other."""
    options = request.options
    return Options(language=options.language, whisper=options.whisper, speed=options.speed)


def _breaks_matter(request: Request, recording: Recording) -> bool:
    return request.options.language is None and recording.duration_s > _ROOM_FOR_BREAKS_S


def _run(context: Context[Options]) -> Language:
    from matchreel.models.whisper import language_of, load_whisper, worker_count

    options, windows = context.settings, context.output(SPEECH).windows
    if options.language or not windows:
        return Language(options.language)
    breaks = context.output(BREAKS).spans if context.has(BREAKS) else []
    windows = [
        it for it in windows if not any(it[0][0] < end and start < it[-1][1] for start, end in breaks)
    ] or windows
    model = load_whisper(whisper_size(options, whisper_device()))
    with ThreadPoolExecutor(worker_count(model)) as threads:
        # If a few agree, no more need be asked.
        for count in (min(2 + len(windows) // 40, _MOST_FIRST_VOTERS), _MOST_VOTERS):
            voters, votes = [window_audio(context, it) for it in _spread(windows, count)], Counter[str]()
            # Among few windows, the one in which the language changes would decide it for either.
            if count == _MOST_VOTERS and 2 * len(voters) <= count:
                voters = [half for samples in voters for half in np.array_split(samples, 2)]
            heard = threads.map(partial(language_of, model), voters)
            for samples, (language, probability) in zip(voters, heard, strict=True):
                votes[language] += round(probability * len(samples))
            if len(votes) == 1:
                break
    winner = max(votes, key=lambda language: votes[language])
    # Shouts and chants are taken for all sorts of languages, none of them surely.
    return Language(winner if votes[winner] >= _LEAST_SHARE * sum(map(len, voters)) else "en")


def _spread(windows: list[Window], count: int) -> list[Window]:
    count = min(count, len(windows))
    return [windows[int((place + 0.5) * len(windows) / count)] for place in range(count)]


LANGUAGE = Stage(
    name="language",
    label="Telling the language",
    run=_run,
    output=Language,
    inputs=(Input(SPEECH), Input(BREAKS, when=_breaks_matter, optional=True)),
    settings=speech_options,
    queue="gpu",
    framework=import_whisper,
    cost=2,
)
