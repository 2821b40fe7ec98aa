"""Loudness, joins and snapping, on synthetic sound."""

import numpy as np
import pytest
from scipy.io import wavfile

from matchreel.render import shots
from matchreel.render.clips import make_clips
from matchreel.render.options import ReelOptions, Style
from matchreel.render.reel import make_reel
from matchreel.render.verdicts import Verdict
from tests.publish.staging import (
    FAST,
    analysis_of,
    described,
    ffmpeg,
    generated,
    highlight,
    loudness,
    samples_of,
)


def tone(hertz):
    return f"0.1*sin(2*PI*{hertz}*t)"


def test_a_reel_is_levelled_to_r128_and_its_joins_do_not_click(tmp_path):
    source = tmp_path / "radio.wav"
    ffmpeg(*generated("aevalsrc='if(lt(t,6),0.01,0.9)*sin(2*PI*203*t)':s=48000:d=12"), source)
    analysis = analysis_of(12, [highlight(1, 4), highlight(7.6, 10.6)])
    reel = make_reel(analysis, source, tmp_path / "reel.mp4", ReelOptions(seconds=7, snap=False))

    assert reel.path.name == "reel.m4a" and "video" not in described(reel.path)
    integrated, peak = loudness(reel.path)
    assert integrated == pytest.approx(-23, abs=0.5) and peak < -1
    samples = samples_of(reel.path)[:, 0]
    assert samples[48000:96000].std() == pytest.approx(samples[192000:240000].std(), rel=0.05)
    steepest_in_the_tone = np.abs(np.diff(samples[48000:96000])).max()
    assert np.abs(np.diff(samples)).max() < 1.5 * steepest_in_the_tone


def test_peaks_stay_under_the_ceiling_in_a_loud_reel(tmp_path):
    source = tmp_path / "radio.wav"
    ffmpeg(*generated("aevalsrc='if(lt(mod(t,1),0.01),0.9,0.02)*sin(2*PI*500*t)':s=48000:d=4"), source)
    (clip,) = make_clips(analysis_of(4, [highlight(0.5, 3.5)]), source, tmp_path, Style(loudness_lufs=-14))

    assert clip.thumbnail is None
    assert loudness(clip.path)[1] < -1


@pytest.mark.parametrize(
    ("tracks", "audio_track", "heard"),
    [
        ([f"{tone(300)}|{tone(300)}|{tone(700)}|0|0|0:c=5.1"], None, [300, 700]),
        ([f"{tone(700)}|0:c=stereo"], None, [700]),
        ([f"{tone(700)}|-{tone(700)}:c=stereo"], None, [700]),
        ([tone(300), tone(700)], None, [300, 700]),
        ([tone(300), tone(700)], 1, [700]),
    ],
    ids=["centre of 5.1", "one channel only", "one inverted", "game and microphone", "the track asked for"],
)
def test_what_was_analysed_is_heard_in_both_ears(tracks, audio_track, heard, tmp_path):
    source, maps = tmp_path / "match.mka", [part for place in range(len(tracks)) for part in ("-map", place)]
    ffmpeg(*generated(*(f"aevalsrc={track}:d=3" for track in tracks)), *maps, "-c:a", "flac", source)
    analysis = analysis_of(3, [highlight(0.5, 2.5)], audio_track=audio_track)
    (clip,) = make_clips(analysis, source, tmp_path, Style(snap=False))

    left, right = samples_of(clip.path)[24000:72000].T
    for spectrum in np.abs(np.fft.rfft([left, right, (left + right) / 2])):
        assert np.flatnonzero(spectrum > 100).tolist() == heard


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    """A minute of stand-in words over crowd noise, and when each word is spoken."""
    random, words, time_s = np.random.default_rng(0), [], 0.0
    while time_s < 60:
        words.append((time_s, time_s + random.uniform(0.25, 0.7)))
        time_s = words[-1][1] + (0.25 if len(words) % 2 else 0.04)
    times = np.arange(60 * 16000) / 16000
    speaking = np.searchsorted(np.ravel(words), times) % 2
    voice = sum(np.sin(2 * np.pi * 140 * harmonic * times) / harmonic for harmonic in range(1, 12))
    path = tmp_path_factory.mktemp("talk") / "talk.wav"
    wavfile.write(
        path, 16000, (0.15 * speaking * voice + random.normal(0, 0.03, len(times))).astype(np.float32)
    )
    return path, words


@pytest.mark.parametrize("seconds", [20, 31])
def test_a_snapped_reel_cuts_no_word_and_still_fills_its_time(seconds, talk, tmp_path):
    source, words = talk
    analysis = analysis_of(60, [highlight(start_s, start_s + 11) for start_s in (2, 17, 32, 47)])
    reel = make_reel(analysis, source, tmp_path / "reel.mp4", ReelOptions(seconds=seconds))

    edges = [edge for cut in reel.cuts for edge in (cut.start_s, cut.end_s)]
    assert not [edge for edge in edges for start_s, end_s in words if start_s < edge < end_s]
    assert 0.95 * seconds <= float(described(reel.path)["format"]["duration"]) <= seconds


def test_cuts_snap_to_shot_changes_unless_an_editor_set_them(tmp_path):
    source = tmp_path / "match.mp4"
    ffmpeg(*generated("testsrc=160x90:r=25:d=10,negate=enable='between(n,60,184)'"), *FAST, source)
    analysis = analysis_of(10, [highlight(2, 8)])
    trimmed = Verdict(highlight=1, verdict="accepted", start_s=2.2, end_s=8)

    (snapped,) = make_clips(analysis, source, tmp_path)
    (exact,) = make_clips(analysis, source, tmp_path, verdicts=[trimmed])
    assert (snapped.cut.start_s, snapped.cut.end_s) == (2.4, 7.4)
    assert (exact.cut.start_s, exact.cut.end_s) == (2.2, 8)


@pytest.mark.parametrize(("key_frames", "decodes"), [("1.2,2.4,7.4,8.8", False), ("3,6,9", True)])
def test_key_frames_out_of_turn_tell_the_shot_changes(key_frames, decodes, tmp_path, monkeypatch):
    source, decoded, small_frames = tmp_path / "match.mp4", [], shots.small_frames
    picture = generated("testsrc=160x90:r=25:d=10,negate=enable='between(n,60,184)'")
    ffmpeg(*picture, *FAST, "-force_key_frames", key_frames, source)
    monkeypatch.setattr(shots, "small_frames", lambda *given: decoded.append(given) or small_frames(*given))

    (clip,) = make_clips(analysis_of(10, [highlight(2, 8)]), source, tmp_path)
    assert (clip.cut.start_s, clip.cut.end_s, bool(decoded)) == (2.4, 7.4, decodes)
