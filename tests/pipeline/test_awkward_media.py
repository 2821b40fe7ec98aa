"""A beep and a flash at 31 s must be found at 31 s, whatever the file does around them."""

import subprocess

import numpy as np
import pytest

from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.audio import levels_db, stream_audio
from matchreel.media.frames import stream_frames
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.pipeline.detect import analyse

EVENT_S, LENGTH_S = 31, 40
LOUDNESS = Options(signals=("loudness",))
VIDEO = "-c:v libx264 -preset ultrafast -g 5"


def ffmpeg(arguments, path):
    subprocess.run(["ffmpeg", "-v", "error", *arguments.split(), path], check=True)
    return path


def picture(start=0, length=LENGTH_S, size="64x36"):
    flash = f"drawbox=c=white:t=fill:enable='between(t+{start},{EVENT_S},{EVENT_S + 1.9})'"
    return f"-f lavfi -i color=black:{size}:5:d={length},{flash}"


def beep(start=0):
    return f"0.5*sin(5000*t)*between(t+{start},{EVENT_S},{EVENT_S + 2})"


def sound(channels=None, start=0, length=LENGTH_S, rate=16000):
    return f"-f lavfi -i aevalsrc='{channels or beep(start)}':d={length}:s={rate}"


def piece(folder, start, length, clock=None, size="64x36", rate=16000, channels=1):
    media = f"{picture(start, length, size)} {sound(None, start, length, rate)} -ac {channels} -c:a mp2"
    offset = 10 + (start if clock is None else clock)
    return ffmpeg(f"{media} {VIDEO} -output_ts_offset {offset}", folder / f"{start}.ts").read_bytes()


def assert_on_time(path, audio_track=None):
    source = Source.from_path(path)
    info = probe(source)
    levels = levels_db(np.concatenate(list(stream_audio(source, info, audio_track, 7))))
    assert np.argmax(levels > levels.max() - 4) == EVENT_S
    if info.video:
        brightness = np.concatenate(list(stream_frames(source, info, 7))).mean(axis=(1, 2))
        assert np.argmax(brightness > 128) == EVENT_S
    result = analyse(path, LOUDNESS.model_copy(update={"audio_track": audio_track})).result
    assert result.duration_s == pytest.approx(LENGTH_S, abs=0.5)
    return result


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts", "flv", "mov"])
def test_containers(tmp_path, suffix):
    result = assert_on_time(ffmpeg(f"{picture()} {sound()} {VIDEO} -c:a aac", tmp_path / f"match.{suffix}"))
    assert not result.warnings


@pytest.mark.parametrize(
    "pieces",
    [
        pytest.param([(0, 5), (25, 15)], id="outage"),
        pytest.param([(0, 20, 5000), (20, 20, 0)], id="reset"),
        pytest.param([(0, 40, 2**33 / 90000 - 25)], id="wrap"),
        pytest.param([(0, 20), (20, 20, None, "96x54", 48000, 2)], id="format change"),
        pytest.param([(0, 5), (25, 15, None, "96x54", 48000, 2)], id="outage and format change"),
    ],
)
def test_broken_transport_streams(tmp_path, pieces):
    path = tmp_path / "match.ts"
    path.write_bytes(b"".join(piece(tmp_path, *arguments) for arguments in pieces))
    assert_on_time(path)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_sound_that_starts_late(tmp_path, suffix):
    media = f"{picture()} -itsoffset 12 {sound(start=12, length=28)} {VIDEO} -c:a aac"
    assert_on_time(ffmpeg(media, tmp_path / f"match.{suffix}"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
def test_a_piece_of_a_stream_is_not_taken_for_cut_short(tmp_path, suffix):
    path = ffmpeg(f"{picture()} {sound()} {VIDEO} -c:a mp3 -output_ts_offset 100", tmp_path / f"m.{suffix}")
    assert not analyse(path, LOUDNESS).result.warnings


def test_a_recording_that_starts_between_key_frames_is_not_taken_for_damaged(tmp_path):
    whole = ffmpeg(f"{picture()} {sound()} {VIDEO} -c:a mp2", tmp_path / "whole.ts")
    path = ffmpeg(f"-i {whole} -ss 0.3 -c copy -copyinkf", tmp_path / "match.ts")
    assert b"PPS" in subprocess.run(["ffprobe", "-v", "error", path], capture_output=True).stderr
    assert not analyse(path, LOUDNESS).result.warnings


def test_a_wav_file_is_read_past_the_size_that_a_dead_recorder_left(tmp_path):
    opening = ffmpeg(sound(length=5), tmp_path / "opening.wav").read_bytes()
    path = ffmpeg(sound(), tmp_path / "match.wav")
    path.write_bytes(opening + path.read_bytes()[len(opening) :])
    assert_on_time(path)


def test_sound_that_ends_early(tmp_path):
    result = assert_on_time(ffmpeg(f"{picture()} {sound(length=34)} {VIDEO}", tmp_path / "match.mp4"))
    assert "sound ends at 0:34" in result.warnings[0]


@pytest.mark.parametrize(
    "channels",
    [f"0|{beep()}", f"0|0|{beep()}|0|0|0", f"{beep()}/1000", f"{beep()}*50", f"{beep()}|-{beep()}"],
)
def test_one_channel_and_odd_levels(tmp_path, channels):
    assert_on_time(ffmpeg(sound(channels), tmp_path / "match.wav"))


@pytest.mark.parametrize("count", [3, 10])
def test_channels_without_a_layout_are_all_heard(tmp_path, count):
    merged = f"-filter_complex {'[0]' * (count - 1)}[1]amerge={count} -c:a pcm_s16le"
    assert_on_time(ffmpeg(f"{sound('0', rate=4000)} {sound(rate=4000)} {merged}", tmp_path / "match.mkv"))


@pytest.mark.parametrize(
    "tags", ["", "-metadata:s:0 language=eng", "-metadata:s:1 language=eng", "-disposition:1 comment"]
)
def test_game_and_microphone_tracks_are_mixed(tmp_path, tags):
    tracks = f"{sound('0.01*sin(900*t)')} {sound()} -map 0 -map 1 {tags} -c:a flac"
    assert_on_time(ffmpeg(tracks, tmp_path / "match.mkv"))


def test_another_language_is_heard_only_when_picked(tmp_path):
    languages = "-metadata:s:0 language=eng -metadata:s:1 language=spa"
    path = ffmpeg(f"{sound('0')} {sound()} -map 0 -map 1 {languages} -c:a aac", tmp_path / "match.mkv")
    source = Source.from_path(path)
    assert not np.concatenate(list(stream_audio(source, probe(source), None, 60))).any()
    assert_on_time(path, audio_track=1)
    with pytest.raises(InvalidInput, match="no audio track 2: the file has 2"):
        analyse(path, Options(audio_track=2))


@pytest.mark.parametrize("name", ["a b.wav", 'it\'s "x".wav', "pipe:0.wav", "-i.wav", "試合 матч %d.wav"])
def test_awkward_names(tmp_path, name):
    assert_on_time(ffmpeg(sound(), tmp_path / "plain.wav").rename(tmp_path / name))


@pytest.mark.parametrize(
    ("suffix", "muxing"), [("mkv", ""), ("mp4", "-movflags +faststart"), ("ts", ""), ("wav", ""), ("avi", "")]
)
def test_a_download_cut_short_is_analysed_and_says_so(tmp_path, suffix, muxing):
    path = ffmpeg(f"{picture()} {sound('random(0)-0.5')} {VIDEO} {muxing}", tmp_path / f"m.{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 200 * 100 + 2])
    result = analyse(path, LOUDNESS).result
    assert 15 < result.duration_s < 25
    assert "cut short" in result.warnings[0]


@pytest.mark.parametrize(
    "content", [b"", b"final score 2-1\n" * 50, b"ffconcat version 1.0\nfile other.wav\n"]
)
def test_what_is_not_media_gets_a_one_line_reason(tmp_path, content):
    ffmpeg(sound(), tmp_path / "other.wav")
    (tmp_path / "match.mp4").write_bytes(content)
    with pytest.raises(UnreadableMedia, match=r"^cannot read match.mp4: it is [^\n]*$") as refusal:
        analyse(tmp_path / "match.mp4", LOUDNESS)
    assert refusal.value.stage == "prepare"


@pytest.mark.parametrize(("limit", "value"), [("DURATION_S", "20"), ("PIXELS", "1000")])
def test_limits(tmp_path, monkeypatch, limit, value):
    path = ffmpeg(f"{picture()} {sound(f'sin({value}*t)')} {VIDEO}", tmp_path / "match.mp4")
    monkeypatch.setenv(f"MATCHREEL_MAX_{limit}", value)
    with pytest.raises(LimitExceeded, match="limit"):
        analyse(path, LOUDNESS)
