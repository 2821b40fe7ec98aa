"""One match from several files, from the command line and from Python."""

import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matchreel
from matchreel.detectors.joins import clips_by_file
from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.evidence import Evidence, Moment
from matchreel.media.frames import FRAME_HEIGHT, FRAME_WIDTH
from matchreel.media.source import MAX_FILES, as_sources
from matchreel.options import Options
from matchreel.pipeline.context import StageContext
from matchreel.pipeline.job import Job
from matchreel.pipeline.outputs import Outputs
from matchreel.pipeline.steps import FIRST_STEP, Step, run_step
from matchreel.pipeline.store import FolderStore
from matchreel.sample.script import COMMENTARY, GOAL_S, SAVE_S
from matchreel.signals.blocks import BlockWriter
from matchreel.signals.picture.video_cnn import FRAMES
from matchreel.transcripts.cues import moved_later
from matchreel.transcripts.reading import read_transcript
from matchreel.transcripts.webvtt import to_webvtt
from tests.pipeline.test_detect_command import CHEAP, run
from tests.publish.staging import FAST, ffmpeg, generated

JOIN_S = 90


def sound_of(sample, path, start_s, end_s, gain_db=0):
    ffmpeg("-i", sample, "-vn", "-af", f"atrim={start_s}:{end_s},volume={gain_db}dB", path)
    return path


@pytest.fixture(scope="module")
def halves(sample, tmp_path_factory):
    """The sample's sound in two files, the second mixed 20 dB lower, each with its own captions."""
    folder = tmp_path_factory.mktemp("halves")
    (folder / "1.vtt").write_text(to_webvtt([cue for cue in COMMENTARY if cue.start_s < JOIN_S]))
    later = moved_later([cue for cue in COMMENTARY if cue.start_s >= JOIN_S], -JOIN_S)
    (folder / "2.vtt").write_text(to_webvtt(later))
    return [
        sound_of(sample, folder / "1.wav", 0, JOIN_S),
        sound_of(sample, folder / "2.wav", JOIN_S, 150, -20),
    ]


def captions_of(files):
    return [file.with_suffix(".vtt") for file in files]


def test_two_halves_give_the_highlights_of_the_whole(halves, sample):
    whole = matchreel.detect(sample, captions=sample.with_suffix(".vtt"), signals=CHEAP)
    for captions in (captions_of(halves), sample.with_suffix(".vtt")):
        joined = matchreel.detect(halves, captions=captions, signals=CHEAP)
        assert [it.peak_s for it in joined.highlights] == pytest.approx([GOAL_S, SAVE_S], abs=2)
        assert [it.event for it in joined.highlights] == [it.event for it in whole.highlights]
        assert to_webvtt(joined.transcript) == to_webvtt(whole.transcript)
        assert joined.result.warnings == []
    files = [(file.name, file.start_s, file.duration_s) for file in joined.result.files]
    assert (files, whole.result.files) == ([("1.wav", 0, 90), ("2.wav", 90, 60)], [])


def test_one_halfs_captions_are_not_silently_taken_for_the_whole(halves):
    result = matchreel.detect(halves, captions=captions_of(halves)[0], signals=CHEAP).result
    assert result.warnings[0].startswith("The captions end within 1.wav")


def test_a_file_that_opens_on_the_roar_holds_its_highlight(sample, tmp_path):
    files = [
        sound_of(sample, tmp_path / "a.wav", 0, GOAL_S),
        sound_of(sample, tmp_path / "b.wav", GOAL_S, 99),
    ]
    best = max(matchreel.detect(files, signals="loudness").highlights, key=lambda it: it.score)
    assert best.start_s == GOAL_S < best.end_s - 5


def test_transcripts_follow_each_other_from_the_last_word(halves):
    analysis = matchreel.detect(captions_of(halves), signals="keywords")
    last_word_s = max(cue.end_s for cue in read_transcript(captions_of(halves)[0]))
    assert analysis.result.joins_s == pytest.approx([last_word_s], abs=1e-3) and last_word_s < JOIN_S - 1
    said_s = [cue.start_s for cue in analysis.transcript if "What a save" in cue.text]
    assert said_s == pytest.approx([SAVE_S - JOIN_S + last_word_s], abs=1e-3)


def test_sound_and_frames_lie_at_their_files_offsets(tmp_path):
    """The middle file has no sound, and the first file's ends early."""
    tone = "sine=500:r=16000:d={}".format
    graphs = [
        ("color=0x404040:64x36:d=6.4", tone(2)),
        ("color=0x808080:32x32:d=3.2",),
        ("color=0xC0C0C0:64x36:r=30:d=3", tone(3)),
    ]
    for place, inputs in enumerate(graphs):
        ffmpeg(*generated(*inputs), *FAST, "-c:a", "pcm_s16le", tmp_path / f"{place}.mkv")
    job = Job("run", as_sources(sorted(tmp_path.glob("*.mkv"))), FolderStore(tmp_path / "store"), Options())
    run_step(job, FIRST_STEP)
    run_step(job, Step(FRAMES.name))
    outputs = Outputs(job)

    assert [file.start_s for file in outputs.recording.files] == [0, 6.4, 9.6]
    assert outputs.recording.files[1].warnings == ["It has no sound."]
    heard = np.flatnonzero(StageContext(outputs, FRAMES).audio(3, 13)) / 16000 + 3
    assert (heard[0], heard[-1]) == pytest.approx((9.6, 12.6), abs=1e-3)
    frames = np.frombuffer(outputs.read_block(FRAMES, 0), np.uint8).reshape(-1, FRAME_HEIGHT * FRAME_WIDTH)
    assert (frames.mean(axis=1) / 64).round().tolist()[:11] == [1] * 6 + [2] * 4 + [3]


def test_the_folder_remembers_and_checks_every_file(halves, tmp_path):
    files = [shutil.copy(half, tmp_path) for half in halves]
    captions = [word for path in captions_of(halves) for word in ("--captions", path)]
    options = ["--signals", ",".join(CHEAP), "--out", tmp_path / "out"]
    outcome = run("detect", *files, "--one-match", *captions, *options, "--reel", 20)
    folder = tmp_path / "out" / "1"
    assert "1.wav + 2.wav: 2 highlights" in outcome.stdout
    cuts = json.loads((folder / "reel.cuts.json").read_text())["cuts"]
    assert [cut["start_s"] > JOIN_S for cut in cuts] == [False, True]

    run("detect", files[0], *options)
    assert len(matchreel.Analysis.load(folder).result.files) == 2, "the first half alone has its own folder"
    assert "is the recording itself" in run("export", folder, "--format", "csv", "--out", files[1]).stderr
    shutil.copy(files[0], files[1])
    assert "2.wav has changed since it was analysed" in run("reel", folder).stderr
    (tmp_path / "2.wav").unlink()
    assert f"cannot find the recording at {files[1]}" in run("reel", folder).stderr
    moved = run("export", folder, "--format", "edl", "--source", halves[0].parent, "--out", "-")
    assert halves[1].as_uri() in moved.stdout


def test_files_that_cannot_be_one_match_are_refused(halves, sample):
    first, second = halves
    for files, captions, why in [
        ([], None, "is empty"),
        ([first, first], None, "1.wav is given twice"),
        ([first, second.with_suffix(".vtt")], None, "2.vtt is a transcript and 1.wav is not"),
        ([sample, second], None, "sample.mp4 has a picture and 2.wav has none"),
        (halves, captions_of([first, second, first]), "3 files of captions for 2"),
    ]:
        with pytest.raises(InvalidInput, match=why):
            matchreel.detect(files, captions=captions, signals="loudness")
    with pytest.raises(LimitExceeded, match="100 files at most"):
        matchreel.detect([first] * (MAX_FILES + 1))


def test_the_limit_of_length_is_for_all_the_files_together(halves, monkeypatch):
    monkeypatch.setenv("MATCHREEL_MAX_DURATION_S", "120")
    with pytest.raises(LimitExceeded, match=r"with 1\.wav, the match is longer than the limit"):
        matchreel.detect(halves[::-1], signals="loudness")


@given(
    st.lists(st.tuples(st.floats(0, 200), st.floats(0.1, 1)), max_size=20),
    st.sets(st.integers(1, 199), max_size=8),
)
def test_no_clip_crosses_a_join_or_another_clip(peaks, joins_s):
    moments = [Moment(peak_s, peak_s - 15, peak_s + 10, score) for peak_s, score in peaks]
    clips = clips_by_file(moments, Evidence(200, {}, [], joins_s=tuple(sorted(joins_s))), 0)
    assert bool(clips) == bool(moments)
    assert not [clip for clip in clips for join_s in joins_s if clip.start_s < join_s < clip.end_s]
    assert all(one.end_s <= other.start_s for one, other in pairwise(clips))


@given(st.lists(st.tuples(st.integers(0, 12), st.binary(max_size=12))), st.integers(1, 5))
def test_blocks_hold_each_files_content_at_its_place(files, block_items):
    stored, expected = {}, b""
    writer = BlockWriter(stored.__setitem__, 1, block_items)
    for gap, content in files:
        writer.move_to(len(expected) + gap, b"-")
        writer.write(content)
        expected += b"-" * gap + content
    writer.close()
    starts = range(0, len(expected), block_items)
    assert stored == {start // block_items: expected[start : start + block_items] for start in starts}
