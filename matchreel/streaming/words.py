"""The commentary so far: captions as their words are said, or what Whisper hears of the last seconds."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

from matchreel.choices import WhisperSize
from matchreel.core.languages import language_of_text
from matchreel.signals.speech.language import LANGUAGE, Language
from matchreel.signals.speech.speech_windows import WINDOW_S
from matchreel.signals.speech.voice import SPEECH, Speech
from matchreel.signals.speech.whisper import TRANSLATION, WHISPER, Heard
from matchreel.signals.stage import AnyStage
from matchreel.streaming.excerpt import KEPT_S
from matchreel.transcripts.cues import Cue, moved_later

# A model takes nearly as long over a few new seconds as over thirty, so it runs often only when it is urgent.
_CALM_EVERY_S = 8
# It hears each sentence again until this much has followed, and then its words stand.
_SETTLED_AFTER_S, _LONGEST_HEARD_S = 6, 18
_FIRST_VOTES, _ENOUGH_CUES, _VOTE_EVERY_S = 3, 10, 90

RunStage = Callable[[AnyStage, int, dict[str, Any]], Any]
"""Runs a stage on the sound from that second on, with those inputs."""


def said_by(cues: list[Cue], now_s: float) -> list[Cue]:
    """The recent ones. Of a cue that is under way, the words that an even pace has reached."""
    said = []
    for cue in cues:
        if now_s - KEPT_S <= cue.start_s < now_s < cue.end_s:
            words = cue.text.split()
            pace_s = (cue.end_s - cue.start_s) / max(len(words), 1)
            if count := int((now_s - cue.start_s) / pace_s):
                end_s = round(cue.start_s + count * pace_s, 3)
                said.append(Cue(start_s=cue.start_s, end_s=end_s, text=" ".join(words[:count])))
        elif now_s - KEPT_S <= cue.start_s and cue.end_s <= now_s:
            said.append(cue)
    return said


class Captions:
    def __init__(self, cues: list[Cue], language: str | None) -> None:
        self._cues, self._language, self._told_s = cues, language, 0.0
        self._heard_s = -math.inf

    def listen(self, now_s: float, *, is_urgent: bool) -> dict[str, Any] | None:
        """The inputs of the transcript stage, as if Whisper had heard these words, or None if too soon."""
        if now_s - self._heard_s < _CALM_EVERY_S and not is_urgent:
            return None
        said, self._heard_s = said_by(self._cues, now_s), now_s
        if not self._told_s or now_s - self._told_s >= _VOTE_EVERY_S:
            language = language_of_text(" ".join(cue.text for cue in said))
            # A few words can pass for any language.
            self._told_s = now_s if language and len(said) >= _ENOUGH_CUES else self._told_s
            self._language = language or self._language
        return {WHISPER.name: Heard(cues=said), LANGUAGE.name: Language(self._language)}


class Listener:
    def __init__(self, run: RunStage, *, translates: bool, earlier: list[Cue], from_s: int) -> None:
        self._run, self._from_s = run, from_s
        self._stages = (WHISPER, TRANSLATION) if translates else (WHISPER,)
        self._settled = {WHISPER.name: earlier, TRANSLATION.name: []}
        self._sizes: dict[str, WhisperSize | None] = {}
        self._votes = Counter[str]()
        self._heard_s = self._voted_s = self._loud_s = float(from_s)

    @property
    def language(self) -> str | None:
        return next((code for code, _ in self._votes.most_common(1)), None)

    def listen(self, now_s: float, *, is_urgent: bool) -> dict[str, Any] | None:
        """The inputs of the transcript stage, on the stream's clock, or None if it is too soon to listen."""
        if now_s - self._heard_s < _CALM_EVERY_S and not is_urgent:
            return None
        from_s, self._heard_s = max(self._from_s, math.ceil(now_s) - 2 * WINDOW_S), now_s
        speech = self._run(SPEECH, from_s, {}) if from_s < now_s else Speech([])
        self._loud_s = now_s if is_urgent else self._loud_s
        if speech.windows and now_s - WINDOW_S <= from_s < self._loud_s:
            # The voice detector misses words in a roar. In calm, its cuts keep Whisper's times true.
            speech = Speech([[(0, now_s - from_s)]])
        inputs: dict[str, Any] = {SPEECH.name: speech}
        is_due = self._votes.total() < _FIRST_VOTES or now_s - self._voted_s >= _VOTE_EVERY_S
        if is_due and (code := self._run(LANGUAGE, from_s, inputs).code):
            self._votes[code] += 1
            self._voted_s = now_s
        inputs[LANGUAGE.name] = Language(self.language)
        heard = {stage.name: self._run(stage, from_s, inputs) for stage in self._stages}
        self._from_s = _next_start_s(moved_later(heard[WHISPER.name].cues, from_s), from_s, now_s)
        for name, latest in heard.items():
            earlier = [cue for cue in self._settled[name] if cue.start_s >= now_s - KEPT_S]
            cues = moved_later(latest.cues, from_s)
            self._settled[name] = earlier + [it for it in cues if it.start_s + it.end_s < 2 * self._from_s]
            # A translation with no size was not needed, but a pause in the talk does not end the need.
            self._sizes[name] = latest.size or self._sizes.get(name)
            inputs[name] = Heard(cues=earlier + cues, size=self._sizes[name])
        return inputs


def _next_start_s(cues: list[Cue], from_s: int, now_s: float) -> int:
    """The end of the last sentence that stands, or later if the next window would not hold all the rest."""
    start_s = max([from_s, *(cue.end_s for cue in cues if cue.end_s <= now_s - _SETTLED_AFTER_S)])
    edges_s = [edge_s for cue in cues for edge_s in (cue.start_s, cue.end_s)] or [now_s - _SETTLED_AFTER_S]
    if now_s - start_s > _LONGEST_HEARD_S:
        start_s = min(it for it in (*edges_s, now_s) if now_s - it <= _LONGEST_HEARD_S)
    return min(round(start_s), int(now_s))
