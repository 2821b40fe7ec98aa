import subprocess

import pytest

from matchreel.errors import DiskFull
from matchreel.media.ffmpeg import command, open_input, run_ffmpeg, running
from matchreel.media.source import Source


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "No space left on device"
    subprocess.run(["ffmpeg", "-v", "error", "-f", "lavfi", "-i", "sine=d=3", "-f", "wav", path], check=True)
    return Source.from_path(path)


@pytest.mark.parametrize("format", ["mp4", "f32le", "nut"])
def test_a_full_disk_is_named_and_the_recording_is_not_blamed(source, tmp_path, format):
    (tmp_path / "out").symlink_to("/dev/full")
    with pytest.raises(DiskFull, match=f"{tmp_path}: the disk at") as failure:
        run_ffmpeg(open_input(source).output(str(tmp_path / "out"), format=format), source)
    assert failure.value.retryable


@pytest.mark.parametrize("signalled", ["", "trap '' XFSZ;"])
def test_a_file_whose_index_does_not_fit_is_not_taken_for_done(source, tmp_path, signalled):
    path = tmp_path / "out.m4a"
    output = open_input(source).output(str(path))
    run_ffmpeg(output, source)
    limited = f'{signalled} ulimit -f {(path.stat().st_size - 1) // 512}; exec "$@"'
    with (
        pytest.raises(DiskFull, match="no room"),
        running(["sh", "-c", limited, "-", *command(output)], source),
    ):
        pass
