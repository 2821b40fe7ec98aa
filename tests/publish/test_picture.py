"""Awkward sources come out upright, square-pixelled, progressive and in ordinary colours."""

import numpy as np
import pytest

from matchreel.render.clips import make_clips
from matchreel.render.options import Style
from matchreel.transcripts.cues import Cue
from tests.publish.staging import (
    FAST,
    analysis_of,
    described,
    ffmpeg,
    frames_of,
    generated,
    highlight,
    need_filter,
)


def clip_of(source, folder, start_s=0.4, end_s=1.4, transcript=(), **style):
    analysis = analysis_of(
        float(described(source)["format"]["duration"]), [highlight(start_s, end_s)], transcript
    )
    return make_clips(analysis, source, folder / "clips", Style(snap=False, **style))[0]


def size_of(path):
    video = described(path)["video"]
    assert video["sample_aspect_ratio"] == "1:1"
    return video["width"], video["height"]


@pytest.mark.parametrize("container", ["mp4", "mkv", "ts"])
def test_a_cut_between_key_frames_holds_exactly_its_frames(container, tmp_path):
    source = tmp_path / f"match.{container}"
    numbered = generated("color=black:128x36:r=25:d=4,geq=lum='16+200*eq(X,N)':cb=128:cr=128")
    ffmpeg(*numbered, *FAST, "-bf", 2, "-g", 40, "-qp", 1, source)
    clip = clip_of(source, tmp_path, 2.2, 3.4)

    assert frames_of(clip.path, 128).mean(axis=1).argmax(axis=1).tolist() == list(range(55, 85))
    assert frames_of(clip.thumbnail, 128).mean(axis=1).argmax() == 70
    content = clip.path.read_bytes()
    assert content.index(b"moov") < content.index(b"mdat")
    assert described(clip.path)["video"]["start_time"] == "0.000000"


def test_a_phone_video_is_turned_upright(tmp_path):
    ffmpeg(*generated("color=black:160x90:d=2,drawbox=0:0:80:90:white:fill"), *FAST, tmp_path / "flat.mp4")
    # Set in the track's matrix directly, since ffmpeg's option for it changed in version 6.
    content = bytearray((tmp_path / "flat.mp4").read_bytes())
    matrix = content.rindex(b"tkhd") + 44
    content[matrix : matrix + 20] = np.array([0, 65536, 0, -65536, 0], ">i4").tobytes()
    (tmp_path / "phone.mp4").write_bytes(content)
    clip = clip_of(tmp_path / "phone.mp4", tmp_path)

    assert size_of(clip.path) == (90, 160)
    assert "side_data_list" not in described(clip.path)["video"]
    frame = frames_of(clip.path)[0]
    assert frame[:8].min() > 200 and frame[10:].max() < 50


def test_interlaced_anamorphic_video_becomes_progressive_with_square_pixels(tmp_path):
    moving = "color=black:160x144:r=50:d=2,geq=lum='16+200*between(X-N,20,24)':cb=128:cr=128"
    fields = ["-vf", "tinterlace=interleave_top,setfield=tff,setsar=8/5", "-flags", "+ildct+ilme"]
    ffmpeg(*generated(moving), *fields, *FAST, "-qp", 1, tmp_path / "match.ts")
    clip = clip_of(tmp_path / "match.ts", tmp_path)

    assert size_of(clip.path) == (256, 144)
    frames = frames_of(clip.path, 256, 144)
    assert len(frames) == 50
    assert np.abs(frames[:, 20:120:2] - frames[:, 21:120:2]).max() < 60  # No combing.
    places = frames.mean(axis=1) @ np.arange(256) / frames.mean(axis=1).sum(axis=1)
    assert np.diff(places) == pytest.approx(1.6, abs=0.7)


@pytest.mark.parametrize("transfer", ["smpte2084", "arib-std-b67"])
def test_hdr_keeps_its_colours(transfer, tmp_path):
    need_filter("zscale")
    to_hdr = f"zscale=tin=bt709:pin=bt709:t={transfer}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
    tags = ["-color_trc", transfer, "-color_primaries", "bt2020", "-colorspace", "bt2020nc"]
    grass = generated(f"color=0x288032:160x90:d=2,format=gbrp,{to_hdr}")
    ffmpeg(*grass, "-c:v", "libx264", "-preset", "ultrafast", *tags, tmp_path / "match.mp4")
    clip = clip_of(tmp_path / "match.mp4", tmp_path)

    video = described(clip.path)["video"]
    assert (video["pix_fmt"], video["color_transfer"]) == ("yuv420p", "bt709")
    assert frames_of(clip.path, pixels="rgb24").mean(axis=(0, 1, 2)) == pytest.approx([40, 128, 50], abs=12)


def test_an_upright_crop_follows_a_player_smoothly(tmp_path):
    pitch = "color=0x288032:320x180:r=25:d=6[pitch];color=white:14x26:r=25:d=6[player]"
    ffmpeg(*generated(f"{pitch};[pitch][player]overlay=20+45*t:80"), *FAST, tmp_path / "match.mp4")
    clip = clip_of(tmp_path / "match.mp4", tmp_path, 0, 6, shape="9:16")

    assert size_of(clip.path) == (180, 320)
    player = frames_of(clip.path, 180, 32).max(axis=1) > 200
    assert player.any(axis=1).all()
    assert np.abs(np.diff(player @ np.arange(180) / player.sum(axis=1))).max() < 6


def test_padding_keeps_the_whole_picture(tmp_path):
    ffmpeg(*generated("color=white:320x180:d=2"), *FAST, tmp_path / "match.mp4")
    clip = clip_of(tmp_path / "match.mp4", tmp_path, shape="1:1", fit="pad")

    assert size_of(clip.path) == (180, 180)
    frame = frames_of(clip.path, 18, 18)[0]
    assert frame[5:13].min() > 200 and frame[:3].max() < 30 and frame[-3:].max() < 30


def test_captions_are_on_the_clips_clock_and_stay_text(tmp_path):
    need_filter("subtitles")
    ffmpeg(*generated("color=black:320x180:d=4"), *FAST, tmp_path / "match.mp4")
    said = [
        Cue(start_s=0, end_s=0.9, text="Earlier"),
        Cue(start_s=2, end_s=3, text=r"{\an8}<b>Goal</b>\N'; it's in"),
    ]
    beside = clip_of(tmp_path / "match.mp4", tmp_path, 1, 4, said, captions="file")
    assert beside.captions.read_text().splitlines()[2:] == [
        "00:00:01.000 --> 00:00:02.000",
        r"{\an8}&lt;b&gt;Goal&lt;/b&gt;\N'; it's in",
    ]

    burned = frames_of(clip_of(tmp_path / "match.mp4", tmp_path, 1, 4, said, captions="burn").path, 320, 180)
    assert np.flatnonzero(burned.max(axis=(1, 2)) > 128).tolist() == list(range(25, 50))
    assert np.flatnonzero(burned[30].max(axis=1) > 128).min() > 155  # One line, at the foot.


def test_every_awkward_container_gives_a_clip(data, tmp_path):
    need_filter("zscale")
    for source in sorted((data / "containers").iterdir()):
        analysis = analysis_of(float(described(source)["format"]["duration"]), [highlight(0, 0.4)])
        (clip,) = make_clips(analysis, source, tmp_path / source.name, Style(resolution=144, snap=False))
        assert float(described(clip.path)["format"]["duration"]) == pytest.approx(0.4, abs=0.04), source.name
