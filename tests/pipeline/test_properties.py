from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matchreel.core.batching import in_batches
from matchreel.detectors.clips import MAX_CLIP_S, choose_clips
from matchreel.evidence import Moment
from matchreel.exports.result_folders import claim_folder
from matchreel.signals.speech.speech_windows import FRAME_S, WINDOW_S, pack_windows, place_words, spoken_s

moments = st.builds(
    lambda peak, lead, tail, score: Moment(peak, peak - lead, peak + tail, score),
    st.floats(0, 200),
    st.floats(0, 30),
    st.floats(1, 30),
    st.floats(0, 1),
)


@given(st.lists(moments, max_size=30), st.floats(0, 1))
def test_clips_are_ordered_apart_short_and_keep_the_best(candidates, threshold):
    clips = choose_clips(candidates, 201, threshold)
    assert all(0 <= c.start_s <= c.peak_s <= c.end_s <= 201 and c.score >= threshold for c in clips)
    assert all(0 < c.end_s - c.start_s <= MAX_CLIP_S + 1e-9 for c in clips)
    assert all(first.end_s <= second.start_s for first, second in pairwise(clips))
    passing = [candidate.score for candidate in candidates if candidate.score >= threshold]
    assert max((clip.score for clip in clips), default=None) == max(passing, default=None)


@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(5, 2500)), min_size=1, max_size=6))
def test_windows_hold_all_speech_once(runs):
    speaking = np.concatenate([np.repeat([0.0, 1.0], run) for run in runs])
    windows = pack_windows(speaking)
    times_heard = np.zeros(len(speaking))
    for window in windows:
        assert spoken_s(window) <= WINDOW_S
        for start_s, end_s in window:
            times_heard[round(start_s / FRAME_S) : round(end_s / FRAME_S)] += 1
    assert (times_heard[speaking == 1] == 1).all()
    assert times_heard.sum() <= speaking.sum() + 30 * len(runs)


@given(st.floats(0, 30), st.floats(0, 30), st.integers(1, 40))
def test_words_keep_their_order_and_stay_out_of_long_pauses(start_s, end_s, count):
    words = [f"w{place}" for place in range(count)]
    cues = place_words([(10, 14), (15, 20), (50, 60)], start_s, end_s, " ".join(words))
    assert " ".join(cue.text for cue in cues).split() == words
    assert all(10 <= cue.start_s <= cue.end_s <= 20 or 50 <= cue.start_s <= cue.end_s <= 60 for cue in cues)


@given(st.lists(st.sampled_from(["a.mp4", "A.mkv", "b/a.mp4", "a-2.mp4", "a-3.ts", "...mp4"]), max_size=6))
def test_each_input_keeps_a_result_folder_of_its_own(tmp_path_factory, names):
    out = tmp_path_factory.mktemp("out")
    folders = [claim_folder([Path(name)], out) for name in names]
    assert len(set(folders)) == len(set(names))
    assert all(folder.resolve().parent == out for folder in folders)
    assert [claim_folder([Path(name)], out) for name in reversed(names)] == folders[::-1]


def test_a_batch_shrinks_until_it_fits():
    def double(items):
        if len(items) > 2:
            raise RuntimeError("CUDA out of memory")
        return [2 * item for item in items]

    assert in_batches(double, list(range(9)), 8) == list(range(0, 18, 2))
    with pytest.raises(RuntimeError):
        in_batches(lambda items: double([0, 0, 0]), [1], 8)
