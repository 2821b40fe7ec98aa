"""How much each 5 s of sound is like a highlight's, to Della Santa and Lalli's audio model."""

from matchreel.core.series import Floats, Series, join_series
from matchreel.media.audio import SAMPLE_RATE
from matchreel.models.devices import torch_device
from matchreel.models.windows import WINDOW_S
from matchreel.signals.stage import Context, Signal, Weighting
from matchreel.signals.windows import slide, span_s, window_hop_s


def _run(context: Context[int]) -> Series:
    from matchreel.models.audio_cnn import score_sounds

    def score_windows(windows: Floats) -> Floats:
        return score_sounds(windows.reshape(len(windows), -1), context.models)

    return slide(context, context.prefetched(_read, torch_device()), score_windows, torch_device())


def _read(context: Context[int]) -> Floats:
    return context.audio(*span_s(context)).reshape(-1, SAMPLE_RATE)


AUDIO_CNN = Signal(
    name="audio_cnn",
    label="Sound pattern",
    reason="it sounds like a highlight",
    run=_run,
    output=dict,
    reads="sound",
    settings=window_hop_s,
    model_parts="audio_cnn",
    queue="gpu",
    framework=torch_device,
    join_chunks=join_series,
    weighting=Weighting(weight=0.2, response_s=(0, 6)),
    look_ahead_s=WINDOW_S,
    cost=2,
)
