"""A red programme, then a green match with a white square, joined as a recorder leaves them."""

import subprocess

import numpy as np
import pytest

from matchreel import make_clips
from matchreel.media.audio import levels_db, stream_audio
from matchreel.media.ffmpeg import keeps_each_frames_aspect
from matchreel.media.frames import stream_frames
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.options import Style
from matchreel.render.preview import make_preview
from tests.media.staging import ffmpeg, picture, tone
from tests.publish.staging import analysis_of, highlight

MOVED = "-streamid 0:299 -streamid 1:300 -tables_version 1"
OTHER_CODECS = f"{MOVED} -c:v libx264 -c:a ac3"
MATCH_S = 12


def joined(folder, change_s, match, clock_s=None):
    coding = "-c:v mpeg2video -c:a mp2 -b:a 32k -g 10"
    before = f"{picture('red', '96x72', change_s, 10)} {tone(500, change_s)} {coding} -af volume=0.1"
    square = "color=lime:128x72:10:d=12,drawbox=46:18:36:36:white:fill"
    offset_s = change_s if clock_s is None else clock_s
    after = f"-f lavfi -i {square} {tone(900, MATCH_S)} {coding} {match} -output_ts_offset {offset_s}"
    path = folder / "tv.ts"
    path.write_bytes(b"".join(ffmpeg(part, folder / "part.ts").read_bytes() for part in (before, after)))
    return path


def frame_at(path, time_s):
    video = probe(Source.from_path(path)).video
    command = ["ffmpeg", "-v", "error", "-ss", str(time_s), "-i", path, "-vframes", "1"]
    raw = subprocess.check_output([*command, "-pix_fmt", "rgb24", "-f", "rawvideo", "-"])
    return np.frombuffer(raw, np.uint8).reshape(video["height"], video["width"], 3)


def assert_shows_the_match(frame):
    white = frame.min(axis=2) > 180
    assert frame.shape[1] / frame.shape[0] == pytest.approx(16 / 9, abs=0.05)
    assert white.any(axis=0).sum() == pytest.approx(white.any(axis=1).sum(), abs=3) and white.any()
    assert frame[4, 4, 1] > 180 > frame[4, 4, 0]


@pytest.mark.parametrize(
    ("change_s", "match", "clock_s"),
    [
        pytest.param(8, "-s 96x72 -aspect 16:9", None, id="aspect"),
        pytest.param(8, MOVED, None, id="packet ids"),
        pytest.param(8, MOVED, 0, id="packet ids and clock"),
        pytest.param(130, MOVED, None, id="packet ids, late"),
        pytest.param(8, OTHER_CODECS, None, id="codec"),
        pytest.param(8, f"{MOVED} -mpegts_service_id 2", None, id="programme"),
    ],
)
def test_the_match_is_heard_seen_and_cut_after_a_change(tmp_path, change_s, match, clock_s):
    source = Source.from_path(joined(tmp_path, change_s, match, clock_s))
    info = probe(source)

    levels = levels_db(np.concatenate(list(stream_audio(source, info, None, 60))))
    assert np.flatnonzero(levels > levels.max() - 6)[[0, -1]] == pytest.approx(
        [change_s, change_s + 11], abs=1
    )
    assert np.concatenate(list(stream_frames(source, info, 60)))[change_s + 4].max() > 200
    analysis = analysis_of(change_s + MATCH_S, [highlight(change_s - 1, change_s + 5)])
    (clip,) = make_clips(analysis, source, tmp_path / "clips", Style(snap=False))
    assert_shows_the_match(frame_at(clip.path, 4))


def test_a_stretch_of_another_aspect_gets_bars(tmp_path):
    source = Source.from_path(joined(tmp_path, 4, f"{MOVED} -s 96x72 -aspect 16:9"))
    make_preview(source, analysis_of(16, []).result, tmp_path / "preview.mp4", lambda _: None)

    assert_shows_the_match(frame_at(tmp_path / "preview.mp4", 9))
    red = frame_at(tmp_path / "preview.mp4", 1)[..., 0] > 180
    aspect = 4 / 3 if keeps_each_frames_aspect() else 16 / 9
    assert red.any(axis=0).sum() / red.any(axis=1).sum() == pytest.approx(aspect, abs=0.05)


def test_a_late_change_of_codec_is_told(tmp_path):
    assert probe(Source.from_path(joined(tmp_path, 130, OTHER_CODECS))).ends_unread
