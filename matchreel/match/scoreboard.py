"""What a recording's score bug showed, and when."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Score = tuple[int, int]

# Frames are read a second apart at best, so a run reaches a little past those that showed it.
_CLOCK_REACH_S = 1.5


def clock_text(clock_s: float) -> str:
    """Whole minutes and seconds, such as 05:47 or 104:10."""
    minutes, seconds = divmod(int(clock_s), 60)
    return f"{minutes:02d}:{seconds:02d}"


class ScoreChange(BaseModel):
    """A score, from when it was first shown. The next one came at some time after `last_seen_s`."""

    model_config = ConfigDict(frozen=True)

    at_s: float
    score: Score
    clock: str | None = Field(default=None, description="The clock when the score was first shown.")
    period: int | None = Field(default=None, description="The half, quarter or round, if the bug shows it.")
    last_seen_s: float = Field(description="The last instant at which this score was still seen.")


class ClockRun(BaseModel):
    """A stretch over which the match clock kept one pace, whether or not it was in view throughout."""

    model_config = ConfigDict(frozen=True)

    start_s: float
    end_s: float
    clock_s: float = Field(description="The clock at start_s, in seconds.")
    rate: Literal[-1, 0, 1] = Field(description="1 if it runs up, -1 if it runs down, 0 if it is stopped.")
    period: int | None = None

    def clock_at(self, time_s: float) -> float:
        return max(0.0, self.clock_s + self.rate * (time_s - self.start_s))


def usual_rate(runs: list[ClockRun]) -> int:
    """1 if the clock mostly ran up, -1 if down, and 0 if it never ran."""
    ran_s = sum(run.rate * (run.end_s - run.start_s) for run in runs)
    return (ran_s > 0) - (ran_s < 0)


class Scoreboard(BaseModel):
    """Sides are in the order shown. Each list is in the order of time."""

    model_config = ConfigDict(frozen=True)

    teams: tuple[str, str] | None = None
    changes: list[ScoreChange] = Field(min_length=1, description="The first is the first score read.")
    seen: list[tuple[float, float]] = Field(default=[], description="When the bug was in view: start, end.")
    clock_runs: list[ClockRun] = []

    def score_at(self, time_s: float) -> Score | None:
        """None unless the same score was seen both at or before that time and at or after it."""
        return next(
            (shown.score for shown in self.changes if shown.at_s <= time_s <= shown.last_seen_s), None
        )

    def clock_at(self, time_s: float) -> float | None:
        """The match clock, in seconds."""
        run = self._run_at(time_s)
        return run.clock_at(time_s) if run else None

    def period_at(self, time_s: float) -> int | None:
        run = self._run_at(time_s)
        return run.period if run else None

    def times_of(self, clock_s: float, period: int | None = None) -> list[float]:
        """When the clock came to that value, once for each run. A run of unknown period fits any."""
        times = []
        for run in self.clock_runs:
            if period is not None and run.period not in (None, period):
                continue
            low, high = sorted((run.clock_s, run.clock_at(run.end_s)))
            if low <= clock_s <= high or int(clock_s) == int(run.clock_s):
                times.append(run.start_s + max(0.0, run.rate * (clock_s - run.clock_s)))
        return times

    def _run_at(self, time_s: float) -> ClockRun | None:
        def unseen_s(run: ClockRun) -> float:
            return max(run.start_s - time_s, time_s - run.end_s, 0)

        nearest = min(reversed(self.clock_runs), key=unseen_s, default=None)
        return nearest if nearest and unseen_s(nearest) <= _CLOCK_REACH_S else None
