"""Cuts land on the analysis's clock, and sound stays with picture, by generated flashes and beeps."""

import numpy as np
import pytest

from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.options import ReelOptions
from matchreel.render.preview import make_preview, playable_suffix
from matchreel.render.reel import make_reel
from tests.publish.staging import (
    FAST,
    analysis_of,
    beeps,
    described,
    ffmpeg,
    flash_times,
    flashes_and_beeps,
    frames_of,
    highlight,
    samples_of,
)

WITH_B_FRAMES = [*FAST, "-bf", 2, "-g", 100]


def variable_rate(folder):
    # A dark frame is kept only now and then, as a screen recorder keeps a still picture.
    thinned = "select='lt(mod(t+0.0001,1),0.25)+lt(random(0),0.2)'"
    ffmpeg(*flashes_and_beeps(104, "60000/1001"), "-vf", thinned, *WITH_B_FRAMES, folder / "match.mkv")
    return folder / "match.mkv"


def outage(folder):
    lost = "not(between(t,41.5,61.5))"
    dropping = ["-vf", f"select='{lost}'", "-af", f"aselect='{lost}'", "-force_key_frames", "61.5"]
    ffmpeg(
        *flashes_and_beeps(104, "30000/1001"), *dropping, *WITH_B_FRAMES, "-c:a", "aac", folder / "match.ts"
    )
    return folder / "match.ts"


def reel_of(source, duration_s, seconds, path):
    """A cut around the flash of each of these seconds, of lengths that are no whole number of frames."""
    cuts = [highlight(second - 0.41 - 0.003 * place, second + 0.533) for place, second in enumerate(seconds)]
    return make_reel(analysis_of(duration_s, cuts), source, path, ReelOptions(seconds=60, snap=False))


def assert_in_step(reel, seconds):
    heard_s, heard = beeps(reel.path)
    offsets_s = np.cumsum([0, *(cut.duration_s for cut in reel.cuts[:-1])])
    expected_s = offsets_s + [second - cut.start_s for second, cut in zip(seconds, reel.cuts, strict=True)]
    assert heard == seconds
    assert np.abs(flash_times(reel.path) - heard_s).max() < 0.04
    return np.abs(heard_s - expected_s).max()


@pytest.mark.parametrize("recording", [variable_rate, outage])
def test_sound_and_picture_stay_together_through_forty_cuts(recording, tmp_path):
    seconds = [*range(2, 42, 2), *range(63, 103, 2)]
    reel = reel_of(recording(tmp_path), 104, seconds, tmp_path / "reel.mp4")

    assert len(reel.cuts) == 40
    assert assert_in_step(reel, seconds) < 0.1  # Encoding the recording delayed its sound by 64 ms or so.
    made = described(reel.path)
    assert abs(float(made["video"]["duration"]) - float(made["audio"]["duration"])) < 0.04


def test_an_outage_is_a_held_picture_and_silence(tmp_path):
    cuts = [highlight(40.5, 43.5), highlight(50, 51), highlight(60.5, 62.5)]
    reel = make_reel(
        analysis_of(104, cuts), outage(tmp_path), tmp_path / "reel.mp4", ReelOptions(seconds=9, snap=False)
    )

    heard_s, heard = beeps(reel.path)
    assert heard == [41, 62]
    assert heard_s == pytest.approx([0.5, 5.5], abs=0.1)
    assert flash_times(reel.path) == pytest.approx(heard_s, abs=0.04)
    assert len(frames_of(reel.path)) == 180
    assert not samples_of(reel.path)[2 * 48000 : 4 * 48000].any()


def test_a_stream_with_a_hole_of_zeros_can_be_cut(tmp_path):
    source = tmp_path / "match.ts"
    ffmpeg(*flashes_and_beeps(30), *FAST, "-g", 25, source)
    whole = source.read_bytes()
    hole = len(whole) // 188 // 2 * 188
    source.write_bytes(whole[:hole] + bytes(188 * 10_000) + whole[hole:])
    analysis = analysis_of(30, [highlight(26.5, 28.5)])
    reel = make_reel(analysis, source, tmp_path / "reel.mp4", ReelOptions(seconds=3, snap=False))

    heard_s, heard = beeps(reel.path)
    assert heard == [27, 28]
    assert flash_times(reel.path) == pytest.approx(heard_s, abs=0.04)


def joined_stream(folder, second_half, second_starts_s):
    """Twelve seconds as two transport streams, end to end."""
    halves = [["-t", 6], ["-ss", 6, "-output_ts_offset", second_starts_s, *second_half]]
    encoding = [
        *flashes_and_beeps(12),
        *FAST,
        "-g",
        25,
        "-c:a",
        "mp2",
        "-ar",
        48000,
        "-avoid_negative_ts",
        "disabled",
    ]
    path = folder / "match.ts"
    path.write_bytes(b"".join(ffmpeg(*encoding, *half, "-f", "mpegts", "-") for half in halves))
    return path


@pytest.mark.parametrize(
    ("second_half", "second_starts_s"),
    [([], 0), ([], 20_000), (["-s", "96x54", "-ac", 2, "-ar", 44100], 6)],
    ids=["clock reset", "jump of hours", "change of resolution and sound format"],
)
def test_a_break_in_the_stream_moves_no_cut(second_half, second_starts_s, tmp_path):
    source = joined_stream(tmp_path, second_half, second_starts_s)
    cuts = [highlight(1.5, 2.5), highlight(4.5, 7.5), highlight(9.5, 10.5)]
    reel = make_reel(analysis_of(12, cuts), source, tmp_path / "reel.mp4", ReelOptions(seconds=9, snap=False))

    heard_s, heard = beeps(reel.path)
    assert heard == [2, 5, 6, 7, 10]
    assert heard_s == pytest.approx([0.5, 1.5, 2.5, 3.5, 4.5], abs=0.08)
    assert flash_times(reel.path) == pytest.approx(heard_s, abs=0.04)


def test_cuts_land_across_a_timestamp_wrap(tmp_path):
    source = tmp_path / "match.ts"
    ffmpeg(*flashes_and_beeps(12), *WITH_B_FRAMES, "-output_ts_offset", 2**33 / 90_000 - 6, source)

    assert assert_in_step(reel_of(source, 12, [2, 5, 10], tmp_path / "reel.mp4"), [2, 5, 10]) < 0.1


def test_a_preview_of_sound_alone_keeps_its_times(tmp_path):
    ffmpeg(*flashes_and_beeps(3), "-vn", tmp_path / "radio.mp3")
    source = Source.from_path(tmp_path / "radio.mp3")
    make_preview(source, analysis_of(3, []).result, tmp_path / "preview.mp4", lambda share: None)

    assert beeps(tmp_path / "preview.mp4")[0] == pytest.approx([0, 1, 2], abs=0.02)


def test_sound_that_starts_late_stays_late_in_reel_and_preview(tmp_path):
    source = tmp_path / "match.ts"
    ffmpeg(*flashes_and_beeps(8), "-af", "aselect='gte(t,2.5)'", *WITH_B_FRAMES, "-c:a", "aac", source)
    analysis, info = analysis_of(8, [highlight(1.5, 4.5)]), probe(Source.from_path(source))
    reel = make_reel(analysis, source, tmp_path / "reel.mp4", ReelOptions(seconds=9, snap=False))
    make_preview(source, analysis.result, tmp_path / "preview.mp4", lambda share: None)

    assert beeps(reel.path)[0] == pytest.approx([1.5, 2.5], abs=0.02)
    assert beeps(tmp_path / "preview.mp4")[0] == pytest.approx([3, 4, 5, 6, 7], abs=0.02)
    assert flash_times(tmp_path / "preview.mp4") == pytest.approx(range(8), abs=0.02)
    assert not playable_suffix(info, None)
    assert playable_suffix(probe(Source.from_path(tmp_path / "preview.mp4")), None)
