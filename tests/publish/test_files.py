"""Files are written whole or not at all: on a full disk, when killed, and beside another run."""

import os
import signal
import subprocess
import sys
from itertools import count

import pytest

from matchreel.core.files import first_unused, recover, replacing, replacing_files, scratch_in, write_file
from matchreel.errors import DiskFull, InvalidInput, StageFailed
from tests.publish.staging import contents, files_limited_to


def killed(script, folder):
    opening = "import os, sys; from pathlib import Path; from matchreel.core.files import *\n"
    run = subprocess.run([sys.executable, "-c", f"{opening}folder = Path(sys.argv[1])\n{script}", folder])
    assert run.returncode == -signal.SIGKILL


def test_a_full_disk_is_named_and_keeps_every_earlier_file(tmp_path):
    write_file(tmp_path / "a", "old")
    with files_limited_to(100):
        with pytest.raises(DiskFull, match=str(tmp_path)) as caught:
            write_file(tmp_path / "a", "new" * 100)
        with pytest.raises(DiskFull), replacing_files(tmp_path) as drafts:
            (drafts / "a").write_text("new")
            (drafts / "b").write_text("new" * 100)

    assert caught.value.retryable and contents(tmp_path) == {"a": b"old"}


def test_an_input_is_not_written_over_under_any_name(tmp_path):
    recording = tmp_path / "match.mp4"
    recording.write_text("match")
    (tmp_path / "soft").symlink_to(recording)
    (tmp_path / "hard").hardlink_to(recording)
    for name in ("match.mp4", "soft", "hard"):
        with pytest.raises(InvalidInput, match="one of the inputs"):
            write_file(tmp_path / name, "", inputs=[recording])
    assert recording.read_text() == "match"


def test_links_permissions_and_pipes_stay_what_they_are(tmp_path):
    private, link, pipe = tmp_path / "private", tmp_path / "link", tmp_path / "pipe"
    private.touch(0o600)
    link.symlink_to(private)
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_file(link, "new")
    write_file(pipe, "piped")

    assert (link.is_symlink(), private.read_text(), private.stat().st_mode & 0o777) == (True, "new", 0o600)
    assert os.read(reader, 9) == b"piped"
    os.close(reader)


def test_a_killed_runs_drafts_are_swept_and_a_living_runs_are_not(tmp_path):
    (tmp_path / ".draft-notes").touch()
    with replacing(tmp_path / "living") as draft:
        draft.write_text("slow")
        killed("with replacing(folder / 'a') as draft:\n draft.touch(); os.kill(os.getpid(), 9)", tmp_path)
        (tmp_path / ".rendering-x1y2z3_4").mkdir()
        write_file(tmp_path / "next", "quick")

    assert sorted(path.name for path in tmp_path.iterdir()) == [".draft-notes", "living", "next"]


def test_a_set_that_was_killed_while_it_was_moved_is_completed(tmp_path):
    script = """
def replace_and_die(draft, path):
    os.replace(draft, path); os.kill(os.getpid(), 9)
Path.replace = replace_and_die
with replacing_files(folder) as drafts:
    for name in "ab": (drafts / name).write_text("new")
"""
    for name in "ab":
        write_file(tmp_path / name, "old")
    killed(script, tmp_path)
    recover(tmp_path)

    assert contents(tmp_path) == {"a": b"new", "b": b"new"}


def test_two_runs_at_once_take_different_names(tmp_path):
    def names():
        return (tmp_path / str(number) for number in count())

    (tmp_path / "0").touch()
    with first_unused(names()) as one, first_unused(names()) as other:
        assert (one.name, other.name) == ("1", "2")
    assert list(contents(tmp_path)) == ["0"]


def test_a_fault_in_scratch_space_is_the_machines(tmp_path):
    with pytest.raises(StageFailed, match="scratch space"), scratch_in(tmp_path) as scratch:
        (scratch / "swept away").read_bytes()
