"""Real streams, sent or served on the loopback address."""

import socket
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest

import matchreel
from matchreel.errors import MatchreelError
from matchreel.exports.result_folders import find_recording
from matchreel.streaming.segmenter import is_growing
from tests.live.staging import (
    LOUD,
    check_order,
    finals,
    plays_for_s,
    publish,
    roars_in,
    staged_match,
    write_hls,
)
from tests.media.web_server import web_server


def check_result(stream, changes, roar_s, duration_s, lost_until_s=0):
    check_order(changes)
    (highlight,) = finals(changes)
    (recording,) = find_recording(stream.folder)
    assert highlight.peak_s == pytest.approx(roar_s, abs=3)
    assert roars_in(recording) == [pytest.approx(roar_s, abs=1)]
    stored = matchreel.Analysis.load(stream.folder)
    assert stored.highlights == [highlight]
    assert stored.result.duration_s == pytest.approx(duration_s, abs=0.5)
    first = changes[0].highlight
    assert plays_for_s(changes[0].clip) >= first.end_s - max(first.start_s, lost_until_s) - 0.2
    assert plays_for_s(changes[-1].clip) == pytest.approx(
        highlight.end_s - max(highlight.start_s, lost_until_s), abs=0.2
    )
    assert not (stream.folder / "segments").exists()
    return stored.result


def test_a_troubled_playlist_keeps_its_clock(match, tmp_path):
    """It stalls, loses one segment to its window and one to a 404, and has an advert in another format."""
    subprocess.run(
        [*staged_match(4, [], "320x240", 44100), "-c:a", "mp2", tmp_path / "advert.ts"], check=True
    )
    play, advert = write_hls(match, tmp_path, "play"), write_hls("advert.ts", tmp_path, "advert")
    listed = [*play[:4], *(f"#EXT-X-DISCONTINUITY\n{it}" for it in (*advert, play[4])), *play[5:]]
    publish(tmp_path / "live.m3u8", listed[:1])
    with web_server(tmp_path) as site:

        def refuse(name, _):
            if name == "live.m3u8" and (asked := site.asked.count((name, 0))) >= 2:
                publish(tmp_path / name, listed[2:], first=2, ended=asked > 3)
                return asked == 2
            return name == "play7.ts"

        site.refuse = refuse
        stream = matchreel.live(f"{site.url}/live.m3u8", out=tmp_path / "out", **LOUD)
        result = check_result(stream, list(stream), roar_s=24, duration_s=40, lost_until_s=8)
    lost = [warning for warning in result.warnings if "lost" in warning]
    assert lost == ["The stream was lost from 0:04 to 0:08.", "The stream was lost from 0:32 to 0:36."]
    assert site.asked.count(("play6.ts", 0)) == 1


def test_fragmented_mp4_with_its_sound_apart(match, tmp_path):
    for name, own in (("picture", ("-an", "-hls_time", "8")), ("sound", ("-vn", "-hls_time", "7"))):
        write_hls(
            match, tmp_path, name, *own, "-hls_segment_type", "fmp4", "-hls_fmp4_init_filename", f"{name}.mp4"
        )
    (tmp_path / "master.m3u8").write_text(
        '#EXTM3U\n#EXT-X-MEDIA:TYPE=AUDIO,GROUP-ID="a",NAME="a",URI="sound.m3u8"\n'
        '#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION=160x90,AUDIO="a"\npicture.m3u8\n'
    )
    stream = matchreel.live(tmp_path / "master.m3u8", out=tmp_path / "out", **LOUD)
    check_result(stream, list(stream), roar_s=20, duration_s=36)


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def sending(match, *output):
    command = ["ffmpeg", "-v", "error", "-nostdin", "-readrate", "20", "-i", match, "-c", "copy", *output]
    with subprocess.Popen(command) as sender:
        try:
            yield sender
        finally:
            sender.kill()


@pytest.mark.parametrize("scheme", ["srt", "rtmp"])
def test_a_sent_stream_is_followed(scheme, match, tmp_path):
    if scheme == "srt":
        address = f"srt://127.0.0.1:{free_port(socket.SOCK_DGRAM)}"
        output = ("-f", "mpegts", f"{address}?mode=listener&linger=5&tlpktdrop=0")
    else:
        address = f"rtmp://127.0.0.1:{free_port(socket.SOCK_STREAM)}/live/secret"
        output = ("-f", "flv", "-listen", "1", address)
    stream, changes = matchreel.live(address, out=tmp_path, **LOUD), []
    with sending(match, *output):
        for change in stream:
            changes.append(change)
            if change.heard_until_s >= 28:
                stream.stop()
    (recording,) = find_recording(stream.folder)
    check_result(stream, changes, roar_s=20, duration_s=plays_for_s(recording))
    assert stream.folder.name == "stream"


def test_a_growing_file_is_followed_until_it_is_silent(match, tmp_path):
    command = ["ffmpeg", "-v", "error", "-i", match, "-c", "copy", "-f", "matroska", "pipe:"]
    content, path, notices = subprocess.check_output(command), tmp_path / "obs.mkv", []
    with path.open("wb", buffering=0) as file:
        file.write(content[: len(content) // 3])
        assert is_growing(path) and not is_growing(match)

        def write_the_rest():
            while not (tmp_path / "out" / "obs").exists():
                time.sleep(0.02)
            file.write(content[len(content) // 3 :])

        threading.Thread(target=write_the_rest, daemon=True).start()
        stream = matchreel.live(path, out=tmp_path / "out", silence_s=2, on_notice=notices.append, **LOUD)
        check_result(stream, list(stream), roar_s=20, duration_s=36)
    assert "so the stream has ended" in notices[0]


def test_a_stream_ends_at_the_limit_of_its_length(match, tmp_path, monkeypatch):
    monkeypatch.setenv("MATCHREEL_MAX_DURATION_S", "3")
    write_hls(match, tmp_path, "play")
    stream = matchreel.live(tmp_path / "play.m3u8", **LOUD)
    assert not list(stream)
    assert stream.analysis.result.duration_s == pytest.approx(4, abs=0.2)
    assert "longer than the limit" in stream.analysis.result.warnings[0]


def test_a_stream_that_never_comes_names_the_cause_and_leaves_nothing(tmp_path):
    address = f"rtmp://127.0.0.1:{free_port(socket.SOCK_STREAM)}/live/secret"
    with pytest.raises(MatchreelError, match=r"no stream came from 127\.0\.0\.1 .*refused") as raised:
        list(matchreel.live(address, out=tmp_path / "out", silence_s=0.5, **LOUD))
    assert "secret" not in str(raised.value) and not list(tmp_path.glob("out/*"))
