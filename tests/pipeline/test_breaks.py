"""Adverts, music and studio talk hold no highlight, change none, and do not decide the language."""

import json
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matchreel
from benchmarks.staged_speech import write_wav
from matchreel.core.series import runs
from matchreel.media.audio import SAMPLE_RATE, levelled, read_audio
from matchreel.media.source import Source
from matchreel.render.options import ReelOptions
from matchreel.render.selection import plan_reel
from matchreel.sample.sound import speak
from matchreel.signals.sound.breaks import find_breaks

# Logits of a crowd, music and speech, as YAMNet gives them.
SCENES = {
    "play": (-8, -6, 0),
    "play under stadium music": (-9, 1, -2),
    "talk": (-16, -7, 4),
    "advert": (-16, 2, 1),
    "music": (-14, 4, -8),
    "silence": (np.nan,) * 3,
}
GOAL_S, PLAY_S = 26, 100
RECAP = (
    "Goal! What a goal! He shoots and he scores, a brilliant finish into the top corner! "
    "Let us see that again. The keeper had no chance at all, and it is one nil."
)


def scene(*parts):
    rows = np.concatenate([np.tile(SCENES[kind], (seconds, 1)) for kind, seconds in parts])
    return rows + np.random.default_rng(0).normal(size=rows.shape)


@given(
    st.sampled_from(["talk", "advert", "music"]),
    st.integers(40, 900),
    st.integers(150, 3000),
    st.integers(150, 3000),
)
def test_a_break_is_found_to_within_seconds(kind, length_s, before_s, after_s):
    (found,) = runs(find_breaks(scene(("play", before_s), (kind, length_s), ("play", after_s))))
    assert found == pytest.approx((before_s, before_s + length_s), abs=3)


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param([("talk", 600)], id="commentary alone"),
        pytest.param([("advert", 600)], id="a game with music"),
        pytest.param([("talk", 60), ("play", 25)] * 20, id="a crowd in bursts"),
        pytest.param([("play", 180), ("talk", 2400)], id="a crowd at the opening alone"),
        pytest.param([("play", 200), ("talk", 15), ("play", 200)], id="a lull"),
        pytest.param([("play", 200), ("play under stadium music", 60), ("play", 200)], id="goal music"),
        pytest.param([("play", 200), ("silence", 300), ("play", 200)], id="an outage"),
        pytest.param([("silence", 60)], id="silence"),
    ],
)
def test_what_may_be_the_match_is_no_break(parts):
    assert not find_breaks(scene(*parts)).any()


def test_a_sport_without_a_crowd_loses_only_music_that_nobody_talks_over():
    parts = scene(("music", 100), ("play", 300), ("talk", 100), ("advert", 100))
    (found,) = runs(find_breaks(parts, has_crowd=False))
    assert found == pytest.approx((0, 100), abs=3)


def chords(seconds):
    time_s = np.arange(seconds * SAMPLE_RATE) / SAMPLE_RATE
    notes = sum(np.sin(2 * np.pi * hertz * time_s * 1.122 ** (time_s // 1 % 3)) for hertz in (220, 277, 330))
    return levelled(notes * np.exp(-3 * (time_s % 0.5)))


def sound_of(path):
    return levelled(read_audio(Source.from_path(path)))


def looped(sound, seconds):
    return np.resize(sound, seconds * SAMPLE_RATE)


@pytest.fixture(scope="module")
def play(data):
    return looped(sound_of(data / "broadcast" / "bundesliga-goal.mp3"), PLAY_S)


@pytest.fixture(scope="module")
def staged_broadcast(play, tmp_path_factory):
    """Synthetic music and an excited synthetic pundit around real play."""
    pundit = levelled(np.pad(speak(RECAP), (0, SAMPLE_RATE)))
    advert = 2 * looped(pundit, 30) + chords(30)
    path = tmp_path_factory.mktemp("breaks") / "broadcast.wav"
    write_wav(path, np.concatenate([chords(120) / 3, play, advert, looped(pundit, 40)]))
    return path


@pytest.mark.parametrize("sport", ["general", "football"])
def test_highlights_lie_in_the_play_alone(staged_broadcast, sport):
    result = matchreel.detect(staged_broadcast, sport=sport, whisper="tiny").result
    edges = [edge for span in result.breaks for edge in (span.start_s, span.end_s)]
    assert edges == pytest.approx([0, 120, 120 + PLAY_S, result.duration_s], abs=3)
    assert any(clip.start_s < 120 + GOAL_S < clip.end_s for clip in result.highlights)
    for clip in result.highlights:
        assert edges[1] <= clip.start_s < clip.end_s <= edges[2]
        assert "top corner" not in clip.commentary and clip.peak_s < edges[2] - 5


def test_a_goal_just_before_a_break_is_kept_and_its_reel_ends_with_the_play(play, tmp_path):
    lead_up = np.concatenate([play[-60 * SAMPLE_RATE :], play[: (GOAL_S + 3) * SAMPLE_RATE]])
    write_wav(tmp_path / "cut.wav", np.concatenate([lead_up, looped(levelled(speak(RECAP)), 40)]))
    analysis = matchreel.detect(tmp_path / "cut.wav", sport="football", whisper="tiny")
    (talk,) = analysis.result.breaks
    assert any(clip.start_s < 60 + GOAL_S < clip.end_s for clip in analysis.highlights)
    assert max(cut.end_s for cut in plan_reel(analysis, ReelOptions(seconds=180))) == talk.start_s


def test_keep_breaks_finds_the_pundits_goal(staged_broadcast, tmp_path):
    options = ["--sport", "football", "--whisper", "tiny", "--keep-breaks", "--out", tmp_path]
    subprocess.run([sys.executable, "-m", "matchreel_cli", "detect", staged_broadcast, *options], check=True)
    result = json.loads((tmp_path / "broadcast" / "highlights.json").read_text())
    assert result["breaks"] == []
    assert any(clip["end_s"] > 130 + PLAY_S for clip in result["highlights"])


def test_a_long_opening_in_another_language_does_not_decide_the_language(data, play, tmp_path):
    spanish = np.concatenate(list(map(sound_of, sorted((data / "broadcast" / "spanish").glob("*.opus")))))
    write_wav(tmp_path / "late.wav", np.concatenate([looped(spanish, 150) + chords(150), play]))
    analysis = matchreel.detect(tmp_path / "late.wav", signals=["keywords"], whisper="tiny")
    assert analysis.result.language == "en"
