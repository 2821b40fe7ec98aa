"""The whole pipeline, with its real models."""

import subprocess

import numpy as np
import pytest

import matchreel
from matchreel.options import Options
from matchreel.pipeline.detect import analyse
from matchreel.sample.script import COMMENTARY, GOAL_S
from matchreel.sample.sound import speak

SOUND_SIGNALS = ("loudness", "yamnet", "audio_cnn")


def ffmpeg(*arguments, **more):
    subprocess.run(["ffmpeg", "-v", "error", *map(str, arguments)], check=True, **more)
    return arguments[-1]


def ranked(analysis):
    return sorted(analysis.highlights, key=lambda highlight: -highlight.score)


def test_the_goal_of_a_real_broadcast_is_its_best_highlight(data):
    analysis = matchreel.detect(data / "broadcast" / "bundesliga-goal.mp3", speed="fast")
    assert ranked(analysis)[0].start_s < 26 < ranked(analysis)[0].end_s
    assert len(analysis.highlights) <= 4  # It also holds the goal's replay, and a shot.
    assert {analysis.result.signals[name].status for name in ("yamnet", "whisper", "open_commentary")} == {
        "ran"
    }
    assert analysis.result.language == "en"


@pytest.mark.parametrize("sport", ["general", "football"])
def test_a_real_goal_keeps_its_instant_at_another_gain_and_in_another_container(data, tmp_path, sport):
    opening = ("-t", 60, "-i", data / "broadcast" / "bundesliga-goal.mp3")
    files = [
        ffmpeg(*opening, "-c", "copy", tmp_path / "same.ts"),
        ffmpeg(*opening, "-af", "volume=-25dB", tmp_path / "quiet.m4a"),
    ]
    same, quiet = (
        ranked(matchreel.detect(path, sport=sport, speed="fast", language="en"))[0].peak_s for path in files
    )
    assert same == pytest.approx(26, abs=4)
    assert quiet == pytest.approx(same, abs=1)


def test_the_goal_among_real_clips_is_named_and_nothing_else_is(data, tmp_path):
    clips = sorted((data / "broadcast" / "arsenal-anderlecht").glob("*.mkv"))
    clips = [clip for clip in clips if "22m" < clip.name < "35m"]
    (tmp_path / "list.txt").write_text("".join(f"file '{clip}'\n" for clip in clips))
    joined = ffmpeg(
        "-f", "concat", "-safe", 0, "-i", tmp_path / "list.txt", "-c", "copy", tmp_path / "half.mkv"
    )
    rows = (row.split(",") for row in (clips[0].parent / "clips.csv").read_text().splitlines()[1:])
    celebration_s = sum(float(row[2]) for row in rows if clips[0].name <= row[0] < "28m03s.mkv") + 5
    best, *others = ranked(matchreel.detect(joined, speed="fast"))
    assert best.start_s < celebration_s < best.end_s
    assert (best.event, best.scoreline) == ("goal", (2, 0))
    assert "goal" not in {clip.event for clip in others}


def test_esports_needs_no_crowd(sample):
    result = matchreel.detect(sample, sport="esports", captions=sample.with_suffix(".vtt")).result
    assert {result.signals[name].status for name in (*SOUND_SIGNALS, "open_commentary", "keywords")} == {
        "ran"
    }
    assert any(clip.start_s < GOAL_S < clip.end_s for clip in result.highlights)
    assert not result.breaks


def test_chunk_cuts_leave_no_seam(sample):
    options = Options(whisper="tiny", language="en", signals=(*SOUND_SIGNALS, "video_cnn", "keywords"))
    whole, cut = analyse(sample, options), analyse(sample, options, chunk_s=48)
    assert cut.transcript == whole.transcript != []
    for signal, curve in whole.timeline.signals.items():
        assert cut.timeline.signals[signal] == pytest.approx(curve, abs=0.011), signal
    assert [clip.peak_s for clip in cut.highlights] == [clip.peak_s for clip in whole.highlights] != []


def test_gain_and_container_change_no_highlight(sample, tmp_path):
    quiet = ffmpeg("-i", sample, "-af", "volume=-30dB", "-vn", "-c:a", "flac", tmp_path / "quiet.mkv")
    original, changed = (matchreel.detect(path, signals=SOUND_SIGNALS).highlights for path in (sample, quiet))
    assert original
    assert [clip.peak_s for clip in changed] == pytest.approx([clip.peak_s for clip in original], abs=1)


@pytest.mark.parametrize("sound", ["anullsrc=d=60", "sine=440:d=60", "anoisesrc=d=60:seed=1"])
@pytest.mark.parametrize("sport", ["general", "football"])
def test_silence_and_steady_sound_give_nothing(tmp_path, sound, sport):
    analysis = matchreel.detect(ffmpeg("-f", "lavfi", "-i", sound, tmp_path / "steady.wav"), sport=sport)
    assert analysis.highlights == []
    assert analysis.transcript == []


def test_dull_talk_gives_nothing(tmp_path):
    lines = [cue.text for cue in COMMENTARY if cue.start_s < 35 or 75 < cue.start_s < 100]
    talk = np.concatenate([np.pad(speak(line), (0, 9000 * (place % 4))) for place, line in enumerate(lines)])
    path = ffmpeg("-f", "f32le", "-ar", 16000, "-i", "-", tmp_path / "talk.wav", input=talk.tobytes())
    analysis = matchreel.detect(path)
    assert len(analysis.transcript) > 3
    assert analysis.highlights == []


def test_a_silent_film_is_no_highlight(data):
    result = matchreel.detect(
        data / "containers" / "long_1080p_videoonly_lowbitrate.mp4", sport="football"
    ).result
    assert result.signals["video_cnn"].status == "ran"
    assert result.highlights == []
    assert "Only the picture" in result.warnings[-1]


def test_football_names_the_samples_goal(sample):
    best = ranked(matchreel.detect(sample, sport="football", captions=sample.with_suffix(".vtt")))[0]
    assert best.event == "goal"
    assert best.start_s < GOAL_S < best.end_s
