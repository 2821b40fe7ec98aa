"""Every signal. The stages are these and whatever they name as inputs."""

from collections.abc import Iterable
from typing import Any

from matchreel.errors import InvalidInput
from matchreel.options import Options
from matchreel.signals import chat
from matchreel.signals.picture import scoreboard, video_cnn
from matchreel.signals.prepare import PREPARE
from matchreel.signals.sound import audio_cnn, loudness, yamnet
from matchreel.signals.stage import AnyStage, Signal
from matchreel.signals.text import commentary, keywords, open_commentary, zero_shot

_DECLARED: tuple[Signal[Any, Any], ...] = (
    loudness.LOUDNESS,
    yamnet.YAMNET,
    audio_cnn.AUDIO_CNN,
    video_cnn.VIDEO_CNN,
    scoreboard.SCOREBOARD,
    zero_shot.ZERO_SHOT,
    keywords.KEYWORDS,
    commentary.COMMENTARY,
    open_commentary.OPEN_COMMENTARY,
    chat.CHAT,
)


def with_inputs(stages: Iterable[AnyStage]) -> dict[str, AnyStage]:
    """These stages and all that they may read, each after its inputs."""
    found: dict[str, AnyStage] = {}
    for stage in stages:
        found |= with_inputs(source.stage for source in stage.inputs) | {stage.name: stage}
    return found


SIGNALS = {signal.name: signal for signal in _DECLARED}
STAGES = with_inputs((PREPARE, *_DECLARED))


def check_signals(options: Options) -> None:
    for name in (*(options.signals or ()), *options.resolved_sport().signals):
        if name not in SIGNALS:
            raise InvalidInput(f"signals: unknown signal {name!r}: choose from {', '.join(SIGNALS)}")
