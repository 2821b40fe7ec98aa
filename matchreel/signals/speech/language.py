"""The language spoken, by a vote among windows spread over all the play."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from matchreel.models.whisper import language_of, listeners, load_whisper
from matchreel.pipeline.choice import breaks_can_sway_language, why_missing
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import Language, Speech
from matchreel.signals.sound.breaks import find_breaks
from matchreel.signals.speech.voice import window_audio

_MOST_VOTES = 9


def run(context: Context) -> Language:
    options, windows = context.job.options, context.output("speech", Speech).windows
    if options.language or not windows:
        return Language(code=options.language)
    if breaks_can_sway_language(context) and not why_missing(context.job, "yamnet"):
        in_break = find_breaks(context.series("yamnet")["scene"])
        windows = [it for it in windows if not in_break[int(it[0][0]) : int(it[-1][1])].any()] or windows
    count = min(len(windows), _MOST_VOTES, 3 + len(windows) // 20)
    spread = [windows[int((place + 0.5) * len(windows) / count)] for place in range(count)]
    model, votes = load_whisper(options), defaultdict[str, float](float)
    with ThreadPoolExecutor(listeners(model)) as threads:
        # If a majority agrees, the rest need not be asked.
        for voters in (spread[::2], spread[1::2]) if count % 2 else (spread,):
            sounds = [window_audio(context, window) for window in voters]
            for language, probability in threads.map(partial(language_of, model), sounds):
                votes[language] += probability
            if len(votes) == 1:
                break
    return Language(code=max(votes, key=lambda language: votes[language]))
