"""Keeps up with a stream on a machine that is too slow for all of its signals."""

from matchreel.signals.sound.loudness import LOUDNESS
from matchreel.streaming.signals import TrailingSignals

# A step that took long is followed by a longer one, which costs less for each second. Only when even
# long steps take as long as they last is the delay there to stay.
_SLOW_S, _SLOW_SHARE, _SLOW_IN_A_ROW = 5, 0.7, 3
_AT_EASE_S, _FIRST_REST_S = 2, 120


class Pace:
    def __init__(self, signals: TrailingSignals) -> None:
        self._signals = signals
        self._slow_steps, self._at_ease_s, self._rest_s = 0, 0.0, _FIRST_REST_S

    def note(self, took_s: float, step_s: float) -> str | None:
        """Drops a signal or takes one up again, if that is due, and says so."""
        spent_s, dropped = self._signals.spent_s, self._signals.dropped
        self._slow_steps = self._slow_steps + 1 if took_s > max(_SLOW_S, _SLOW_SHARE * step_s) else 0
        self._at_ease_s = self._at_ease_s + step_s if took_s < _AT_EASE_S else 0
        # A first slow step is most often a model that loads.
        if self._slow_steps <= 1:
            spent_s.clear()
        if self._slow_steps >= _SLOW_IN_A_ROW and (running := spent_s.keys() - {LOUDNESS.name, *dropped}):
            dropped.append(max(sorted(running), key=spent_s.__getitem__))
            self._slow_steps = 0
            return f"the analysis fell behind the stream, and dropped {dropped[-1]} to catch up."
        if dropped and self._at_ease_s >= self._rest_s:
            self._at_ease_s, self._rest_s = 0, 2 * self._rest_s
            return f"the analysis had caught up, and took up {dropped.pop()} again."
        return None
