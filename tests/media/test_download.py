"""Recordings by address, from a server on the loopback address. ffmpeg makes the playlists."""

import ssl
import subprocess

import numpy as np
import pytest
import trustme
from click.testing import CliRunner

import matchreel
from matchreel.errors import InvalidInput, LimitExceeded, MatchreelError
from matchreel.exports.result_folders import find_recording
from matchreel.media import remote
from matchreel.media.audio import SAMPLE_RATE, read_audio
from matchreel.media.download import download
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel_cli.main import main
from tests.media.web_server import web_server

BEEP_S = 5


def ffmpeg(arguments, cwd):
    return subprocess.run(
        ["ffmpeg", "-v", "error", "-y", *arguments.split()], cwd=cwd, check=True, capture_output=True
    ).stdout


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Eight seconds, with a flash and a beep together."""
    folder = tmp_path_factory.mktemp("download")
    ffmpeg(
        "-f lavfi -i color=black:s=160x90:r=25:d=8,"
        f"drawbox=c=white:t=fill:enable='between(t,{BEEP_S},{BEEP_S}.5)' "
        f"-f lavfi -i aevalsrc='between(t,{BEEP_S},{BEEP_S}.5)*sin(3000*t)':d=8 -g 25 match.mp4",
        folder,
    )
    return folder / "match.mp4"


@pytest.fixture
def site(tmp_path, recording, monkeypatch):
    monkeypatch.setattr(remote, "_RETRY_WAITS_S", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (folder := tmp_path / "site").mkdir()
    (folder / "match.mp4").write_bytes(recording.read_bytes())
    with web_server(folder) as site:
        yield site


def hls(site, options="", name="index.m3u8"):
    ffmpeg(f"-i match.mp4 -c copy -f hls -hls_time 2 -hls_playlist_type vod {options} {name}", site.folder)
    return site.folder / name


def onsets(is_on, rate):
    return (np.flatnonzero(np.diff(is_on.astype(int)) > 0) + 1) / rate


def beeps_and_flashes(path):
    sound = np.abs(read_audio(Source.from_path(path)))
    loud = sound[: len(sound) // 160 * 160].reshape(-1, 160).max(axis=1) > 0.3
    frames = ffmpeg(f"-i {path.name} -vf scale=1:1 -r 25 -vsync cfr -pix_fmt gray -f rawvideo -", path.parent)
    return [*onsets(loud, SAMPLE_RATE / 160), *onsets(np.frombuffer(frames, np.uint8) > 128, 25)]


@pytest.mark.parametrize(
    "options",
    ["", "-hls_segment_type fmp4", "-hls_flags single_file", "-hls_segment_type fmp4 -hls_flags single_file"],
)
def test_every_form_of_playlist_gives_the_recording(site, tmp_path, options):
    for given in (hls(site, options), f"{site.url}/index.m3u8"):
        path = download(given, tmp_path)
        assert path.name == "index.mp4"
        assert beeps_and_flashes(path) == pytest.approx([BEEP_S] * 2, abs=0.13)


@pytest.mark.parametrize("segments", ["mpegts", "fmp4"])
def test_a_masters_sound_is_joined_to_its_picture_after_a_redirect(site, tmp_path, segments):
    streams = ["-map", "v", "-map", "a", "-var_stream_map", "v:0,agroup:sound a:0,agroup:sound"]
    making = f"-c copy -f hls -hls_time 2 -hls_playlist_type vod -hls_segment_type {segments}"
    naming = ["-master_pl_name", "master.m3u8", "hls/%v.m3u8"]
    (site.folder / "hls").mkdir()
    command = ["ffmpeg", "-v", "error", "-i", "match.mp4", *streams, *making.split(), *naming]
    subprocess.run(command, cwd=site.folder, check=True)
    site.redirects["final"] = "/hls/master.m3u8"
    path = download(f"{site.url}/final", tmp_path)
    assert beeps_and_flashes(path) == pytest.approx([BEEP_S] * 2, abs=0.13)


def test_encrypted_segments_open_with_their_key(site, tmp_path):
    (site.folder / "key").write_bytes(bytes(range(16)))
    (site.folder / "keys").write_text("key\nkey\n")
    playlist = hls(site, "-hls_key_info_file keys")
    assert beeps_and_flashes(download(f"{site.url}/index.m3u8", tmp_path)) == pytest.approx(
        [BEEP_S] * 2, abs=0.13
    )
    (site.folder / "key").write_bytes(bytes(16))
    with pytest.raises(InvalidInput, match="does not open segment"):
        download(playlist, tmp_path)


def test_an_advert_of_another_size_keeps_the_clock(site, tmp_path):
    ffmpeg(
        "-f lavfi -i color=black:s=320x240:r=25:d=3 -f lavfi -i anullsrc=cl=mono -t 3 advert.ts", site.folder
    )
    head, _, segments = hls(site).read_text().removesuffix("#EXT-X-ENDLIST\n").partition("#EXTINF")
    advert = "#EXT-X-DISCONTINUITY\n#EXTINF:3,\nadvert.ts\n#EXT-X-DISCONTINUITY\n"
    (site.folder / "both.m3u8").write_text(
        f"{head}#EXTINF{segments}{advert}#EXTINF{segments}#EXT-X-ENDLIST\n"
    )
    path = download(f"{site.url}/both.m3u8", tmp_path)
    assert beeps_and_flashes(path) == pytest.approx([BEEP_S, BEEP_S + 11] * 2, abs=0.3)
    assert probe(Source.from_path(path)).claimed_duration_s == pytest.approx(19, abs=0.4)


def test_a_download_resumes_and_is_reused_until_the_file_changes(site, tmp_path, recording):
    url, site.drop_after = f"{site.url}/match.mp4?signature=secret", 3000
    site.refuse = lambda name, start: start >= 6000
    with pytest.raises(MatchreelError, match=r"did not give match\.mp4: HTTP 404") as failure:
        download(url, tmp_path)
    assert "secret" not in str(failure.value)

    site.refuse, site.asked = lambda name, start: False, []
    assert download(url, tmp_path).read_bytes() == recording.read_bytes()
    assert [start for _, start in site.asked[:3]] == [0, 6000, 9000]
    site.asked = []
    path = download(url, tmp_path)
    assert len(site.asked) == 1

    (site.folder / "match.mp4").write_bytes(b"another match")
    assert download(url, tmp_path) == path and path.read_bytes() == b"another match"


def test_a_playlists_download_resumes_at_its_segment(site, tmp_path):
    hls(site)
    site.refuse = lambda name, start: name == "index3.ts"
    with pytest.raises(MatchreelError, match=r"index3\.ts: HTTP 404"):
        download(f"{site.url}/index.m3u8", tmp_path)
    site.refuse, site.asked = lambda name, start: False, []
    download(f"{site.url}/index.m3u8", tmp_path)
    assert {name for name, _ in site.asked} == {"index.m3u8", "index3.ts"}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("#EXTINF:8,\nfile://{local}\n#EXT-X-ENDLIST", "not on the web"),
        ("#EXTINF:8,\n{local}\n#EXT-X-ENDLIST", "HTTP 404"),
        ("#EXTINF:8,\nconcat:{local}\n#EXT-X-ENDLIST", "not on the web"),
        (
            '#EXT-X-KEY:METHOD=AES-128,URI="file://{local}"\n#EXTINF:8,\nmatch.mp4\n#EXT-X-ENDLIST',
            "not on the web",
        ),
        ('#EXT-X-MAP:URI="file://{local}"\n#EXTINF:8,\nmatch.mp4\n#EXT-X-ENDLIST', "not on the web"),
        ("#EXT-X-STREAM-INF:BANDWIDTH=1\nfile://{local}", "not on the web"),
        ("#EXTINF:8,\nmoved\n#EXT-X-ENDLIST", "HTTP 302"),
        ("#EXT-X-STREAM-INF:BANDWIDTH=1\nlist.m3u8", "master playlist inside another"),
        ("#EXTINF:8,\nlist.m3u8\n#EXT-X-ENDLIST", "not accepted|not an audio or video"),
        ('#EXT-X-KEY:METHOD=SAMPLE-AES,URI="key"\n#EXTINF:8,\nmatch.mp4\n#EXT-X-ENDLIST', "DRM"),
        ("#EXTINF:8,\nmatch.mp4", "matchreel live"),
        ("#EXTINF:eight,\nmatch.mp4\n#EXT-X-ENDLIST", "damaged playlist"),
        ("#EXTINF:90000,\nmatch.mp4\n#EXT-X-ENDLIST", "longer than the limit"),
        ("#EXT-X-ENDLIST", "lists no media"),
    ],
)
def test_a_bad_remote_playlist_is_refused_with_its_cause(site, tmp_path, recording, lines, message):
    (site.folder / "list.m3u8").write_text(f"#EXTM3U\n{lines.format(local=recording)}\n")
    site.redirects["moved"] = f"file://{recording}"
    with pytest.raises(InvalidInput, match=message):
        download(f"{site.url}/list.m3u8", tmp_path)


def test_what_is_too_large_or_a_web_page_is_refused(site, tmp_path):
    hls(site)
    for name in ("match.mp4", "index.m3u8"):
        with pytest.raises(LimitExceeded, match="limit of 5,000 bytes"):
            download(f"{site.url}/{name}", tmp_path, most_bytes=5000)
    (site.folder / "watch").write_text("<html>")
    with pytest.raises(InvalidInput, match="is a web page"):
        download(f"{site.url}/watch?v=1", tmp_path)


def test_a_certificate_is_checked(site, tmp_path, recording, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    with web_server(site.folder, tls=tls) as secure:
        with pytest.raises(InvalidInput, match="not trusted"):
            download(f"{secure.url}/match.mp4", tmp_path)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        assert download(f"{secure.url}/match.mp4", tmp_path).read_bytes() == recording.read_bytes()


def test_detect_takes_an_address_and_later_commands_find_the_recording(site, tmp_path):
    (site.folder / "match.mp4").rename(site.folder / "São Paulo final.mp4")
    url, out = f"{site.url}/São Paulo final.mp4", tmp_path / "out"
    outcome = CliRunner().invoke(main, ["detect", url, "--signals", "loudness", "--out", str(out)])
    assert outcome.exit_code == 0, outcome.output
    (recording,) = find_recording(out / "São Paulo final")
    assert recording.is_relative_to(out / "downloads")
    assert (
        matchreel.detect(url, signals="loudness").result
        == matchreel.Analysis.load(out / "São Paulo final").result
    )
