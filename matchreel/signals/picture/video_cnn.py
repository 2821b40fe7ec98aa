"""How much each 5 s of picture is like a highlight's, to Della Santa and Lalli's video model."""

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats, Series, join_series
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH, stream_frames
from matchreel.models.devices import torch_device
from matchreel.models.windows import WINDOW_S
from matchreel.signals.blocks import BlockWriter
from matchreel.signals.stage import BLOCK_S, Context, Input, Signal, Stage, Weighting, no_settings
from matchreel.signals.windows import slide, span_s, window_hop_s

_BLANK_SPREAD = 3


def _decode(context: Context[None]) -> int:
    """Stores one grey frame a second, and returns how many there are."""
    last = bytes(FRAME_HEIGHT * FRAME_WIDTH)
    stored = BlockWriter(context.put_block, len(last), BLOCK_S)
    for source, file in context.files:
        stored.move_to(round(file.start_s), last)
        for frames in stream_frames(source, file.info, BLOCK_S):
            if stored.items >= file.end_s:
                break
            is_followed = file.end_s < context.duration_s
            stored.write(frames[: round(file.end_s) - stored.items if is_followed else None].tobytes())
            last = frames[-1:].tobytes() or last
            context.progress(min(stored.items / context.end_s, 1))
    count = stored.items
    stored.close()
    return count


FRAMES = Stage(
    name="frames",
    label="Decoding the picture",
    run=_decode,
    output=int,
    reads="picture",
    settings=no_settings,
    cost=5,
)


def _read(context: Context[int]) -> NDArray[np.uint8]:
    """The first frame and the last are repeated outside the picture."""
    (start_s, end_s), available = span_s(context), context.output(FRAMES)
    if not available:
        return np.zeros((end_s - start_s, FRAME_HEIGHT, FRAME_WIDTH), np.uint8)
    seconds = np.arange(start_s, end_s).clip(0, available - 1)
    blocks = range(seconds[0] // BLOCK_S, seconds[-1] // BLOCK_S + 1)
    pixels = np.concatenate([np.frombuffer(context.block(FRAMES, block), np.uint8) for block in blocks])
    return pixels.reshape(-1, FRAME_HEIGHT, FRAME_WIDTH)[seconds - blocks[0] * BLOCK_S]


def _run(context: Context[int]) -> Series:
    from matchreel.models.video_cnn import embed, score_embeddings

    def score_windows(stacks: NDArray[np.uint8]) -> Floats:
        blank = stacks[:, :, ::4, ::4].std(axis=(2, 3)).max(axis=1) < _BLANK_SPREAD
        return np.where(blank, 0, score_embeddings(embed(stacks), context.models))

    return slide(context, context.prefetched(_read, torch_device()), score_windows, torch_device())


VIDEO_CNN = Signal(
    name="video_cnn",
    label="Picture",
    reason="the picture looks like a highlight",
    run=_run,
    output=dict,
    reads="picture",
    inputs=(Input(FRAMES),),
    settings=window_hop_s,
    model_parts="video_cnn",
    queue="gpu",
    framework=torch_device,
    join_chunks=join_series,
    weighting=Weighting(weight=0.05, response_s=(-2, 12)),
    look_ahead_s=WINDOW_S,
    cost=3,
)
