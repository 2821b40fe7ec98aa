"""What the stages do for a GPU's sake, as far as a CPU can show it."""

import threading

import numpy as np
import pytest
import torch

from matchreel.media.source import as_sources
from matchreel.models.networks import forward
from matchreel.options import Options
from matchreel.pipeline.context import StageContext
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import Outputs
from matchreel.pipeline.steps import FIRST_STEP, run_step
from matchreel.pipeline.store import FolderStore
from matchreel.signals.sound.audio_cnn import AUDIO_CNN


def test_a_network_that_runs_out_of_memory_gets_smaller_batches():
    network, inputs, sizes = torch.nn.Linear(3, 2), torch.randn(21, 3), []
    expected = forward(network, inputs)

    def small_card(_, arguments):
        sizes.append(len(arguments[0]))
        if sizes[-1] > 6:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")

    network.register_forward_pre_hook(small_card)
    assert forward(network, inputs) == pytest.approx(expected, abs=1e-3)
    assert sizes == [21, 10, 5, 5, 5, 5, 1]


@pytest.mark.parametrize(("device", "chunks_read_ahead"), [("cuda", [1, 2, 3]), ("cpu", [])])
def test_each_chunk_gets_its_own_sound_read_once(sample, tmp_path, device, chunks_read_ahead):
    job = Job(device, as_sources(sample), FolderStore(tmp_path), Options(), chunk_s=48)
    run_step(job, FIRST_STEP)
    reads = []

    def read(context):
        reads.append((context.chunk, threading.current_thread() is not threading.main_thread()))
        return context.audio(context.start_s, context.end_s)

    whole = StageContext(outputs := Outputs(job), AUDIO_CNN)
    chunks = (StageContext(outputs, AUDIO_CNN, chunk) for chunk in outputs.chunks(AUDIO_CNN))
    sound = np.concatenate([context.prefetched(read, device) for context in chunks])
    assert np.array_equal(sound, whole.audio(0, whole.end_s))
    assert reads == [(chunk, chunk in chunks_read_ahead) for chunk in range(4)]
