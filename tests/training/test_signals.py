"""The shipped audio and video models, through the real pipeline."""

import subprocess

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.models.windows import window_starts
from matchreel.options import Options
from matchreel.pipeline.detect import analyse, gather_evidence
from tests.training.staging import write_video

HEARING = Options(signals=("yamnet", "audio_cnn"))


def heard(path):
    return {name: series["score"] for name, series in gather_evidence(path, HEARING).series.items()}


def made(path, *arguments):
    subprocess.run(["ffmpeg", "-v", "error", *arguments, "-c:a", "pcm_f32le", path], check=True)
    return path


@given(st.floats(0.1, 500), st.integers(1, 5))
def test_windows_hold_every_second(duration_s, hop_s):
    starts = window_starts(duration_s, hop_s)
    assert {start + second for start in starts for second in range(5)} >= set(range(int(np.ceil(duration_s))))
    assert starts == sorted(set(starts))


def test_equation_3_keeps_what_the_first_layer_made_of_a_grey_picture():
    import torch

    from matchreel.models.video_cnn import for_grey_stack

    kernels, grey = torch.randn(4, 3, 7, 7), torch.randn(1, 1, 20, 20)
    as_colour = torch.conv2d(grey.repeat(1, 3, 1, 1), kernels)
    assert torch.allclose(
        torch.conv2d(grey.repeat(1, 5, 1, 1) * 3 / 5, for_grey_stack(kernels)), as_colour, atol=1e-3
    )


def test_chunks_leave_no_seam_in_the_cnns(tmp_path):
    video = write_video(tmp_path / "match.mkv", 28, blasts=[9])
    options = Options(signals=("audio_cnn", "video_cnn"))
    whole, chunked = (analyse(video, options, chunk_s=chunk_s).timeline.signals for chunk_s in (240, 12))
    for name, curve in whole.items():
        assert np.ptp(curve) > 0.005
        assert chunked[name] == pytest.approx(curve, abs=0.002)


def test_silence_a_tone_and_noise_score_low(tmp_path):
    sounds = "anullsrc=r=16000:cl=mono:d=8[a];sine=700:r=16000:d=8[b];anoisesrc=c=pink:r=16000:d=8:seed=1[c]"
    for score in heard(
        made(tmp_path / "dull.wav", "-filter_complex", f"{sounds};[a][b][c]concat=3:0:1")
    ).values():
        assert score[:5].max() == 0
        assert score.max() < 0.5


@pytest.mark.parametrize("chant", ["chant7.opus", "chant8.opus"])
def test_chants_that_were_not_trained_on_score_under_a_cheer(data, chant):
    assert heard(data / "crowd" / chant)["yamnet"].max() < 0.3
    assert heard(data / "crowd" / "crowd01.opus")["yamnet"].max() > 0.7


def test_a_recordings_gain_changes_no_score(data, tmp_path):
    clip = data / "audio-clips" / "athletics" / "highlight" / "010.opus"
    loud, quiet = (
        heard(made(tmp_path / f"{db}.wav", "-i", clip, "-af", f"volume={db}dB")) for db in (6, -20)
    )
    for name, score in loud.items():
        assert quiet[name] == pytest.approx(score, abs=0.03)
