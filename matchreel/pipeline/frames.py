"""Decodes the picture into the store, for the stages that look at it."""

from matchreel.media.frames import stream_frames
from matchreel.pipeline.context import Context
from matchreel.pipeline.outputs import BLOCK_S, Frames
from matchreel.pipeline.stages import output_key


def run(context: Context) -> Frames:
    job, media, seconds = context.job, context.recording.media, 0
    assert media
    for block, frames in enumerate(stream_frames(job.source, media, BLOCK_S)):
        if seconds >= context.end_s:
            break
        job.store.put(output_key(job, "frames", block), frames.tobytes())
        seconds += len(frames)
        context.progress(min(seconds / context.end_s, 1))
    return Frames(seconds=seconds)
