"""A reel reads little of its recording, and stops when told."""

import threading
from pathlib import Path

import psutil
import pytest

from matchreel.core.progress import ignore_progress
from matchreel.core.threads import run_all
from matchreel.errors import UnreadableMedia
from matchreel.render.options import ReelOptions
from matchreel.render.reel import make_reel
from tests.publish.staging import FAST, analysis_of, ffmpeg, generated, highlight

MATCH = analysis_of(600, [highlight(500, 503)])


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    """Ten minutes of noise, which cannot be compressed, in two containers."""
    folder = tmp_path_factory.mktemp("long")
    noise = generated("color=gray:160x90:r=10:d=10,noise=alls=60:allf=t", "sine=d=10:r=8000")
    ffmpeg(*noise, *FAST, "-g", 20, "-qp", 20, folder / "piece.mp4")
    for name in ("match.mp4", "match.ts"):
        ffmpeg("-stream_loop", 60, "-i", folder / "piece.mp4", "-t", 600, "-c", "copy", folder / name)
    return folder


@pytest.mark.skipif(not Path("/proc/self/io").exists(), reason="only Linux counts what child processes read")
@pytest.mark.parametrize("name", ["match.mp4", "match.ts"])
def test_only_the_stretches_that_are_needed_are_read(name, recordings, tmp_path):
    before = psutil.Process().io_counters().read_chars
    make_reel(MATCH, recordings / name, tmp_path / "reel.mp4", ReelOptions(seconds=3))

    # Probing a transport stream reads its first two minutes, however long it is.
    assert psutil.Process().io_counters().read_chars - before < 0.6 * (recordings / name).stat().st_size


def test_an_encoder_that_fails_stops_the_one_beside_it():
    started = threading.Event()

    def endless(on_progress):
        while True:
            started.set()
            on_progress(0)

    def failing(on_progress):
        assert started.wait(60)
        raise UnreadableMedia("no picture")

    with pytest.raises(UnreadableMedia, match="no picture"):
        run_all([(1, endless), (1, failing)], 2, ignore_progress)


def test_a_stopped_reel_leaves_the_earlier_one_and_nothing_else(recordings, tmp_path):
    def stop_while_encoding(share):
        if share > 0.15:
            raise KeyboardInterrupt

    reel = tmp_path / "reel.mp4"
    reel.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        make_reel(
            MATCH, recordings / "match.mp4", reel, ReelOptions(seconds=3), on_progress=stop_while_encoding
        )

    assert list(tmp_path.iterdir()) == [reel] and reel.read_text() == "earlier"
    assert "ffmpeg" not in [child.name() for child in psutil.Process().children()]
