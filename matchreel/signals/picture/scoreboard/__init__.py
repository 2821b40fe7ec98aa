"""The `scoreboard` signal: the teams, score, period and clock that a broadcast's score bug shows."""

from matchreel.evidence import ScoreboardReading
from matchreel.signals.stage import Context, Request, Signal
from matchreel.sports import ScoringRules


def _rules(request: Request) -> ScoringRules:
    scoring = request.sport.scoring
    return ScoringRules(steps=scoring.steps, clock=scoring.clock)


def _run(context: Context[ScoringRules]) -> ScoreboardReading:
    from matchreel.signals.picture.scoreboard.reader import read_scoreboard
    from matchreel.signals.picture.scoreboard.sampling import Picture

    return ScoreboardReading(read_scoreboard(Picture(context.files), context.settings, context.progress))


SCOREBOARD = Signal(
    name="scoreboard",
    label="Scoreboard",
    reason="the score on the screen changes",
    run=_run,
    output=ScoreboardReading,
    reads="picture",
    settings=_rules,
    # A new score is believed once it has been read twice.
    look_ahead_s=2,
    cost=3,
)
