"""Tiny synthetic recordings with known contents, and ways to read what was made of them."""

import json
import re
import resource
import subprocess
from contextlib import contextmanager

import numpy as np
import pytest

from matchreel.results import Analysis, Highlight, Result, Timeline

FAST = ["-c:v", "libx264", "-preset", "ultrafast", "-pix_fmt", "yuv420p"]


def ffmpeg(*arguments, level="error"):
    done = subprocess.run(
        ["ffmpeg", "-nostdin", "-v", level, "-y", *map(str, arguments)], capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout if level == "error" else done.stderr.decode()


def need_filter(name):
    if f" {name} ".encode() not in ffmpeg("-filters"):
        pytest.skip(f"this ffmpeg was built without {name}")


def generated(*graphs):
    return [argument for graph in graphs for argument in ("-f", "lavfi", "-i", graph)]


def flashes_and_beeps(seconds, rate="25"):
    """Inputs with a flash and a beep in the first 0.2 s of every second; each second has its own pitch."""
    return generated(
        f"color=black:64x36:r={rate}:d={seconds},negate=enable='lt(mod(t+0.0001,1),0.2)'",
        f"aevalsrc='0.3*lt(mod(t,1),0.2)*sin(2*PI*(400+20*floor(t))*t)':s=16000:d={seconds}",
    )


def highlight(start_s, end_s, event=None, score=0.8, peak_s=None):
    peak_s = (start_s + end_s) / 2 if peak_s is None else peak_s
    return Highlight(start_s=start_s, end_s=end_s, peak_s=peak_s, score=score, event=event)


def analysis_of(duration_s, highlights, transcript=(), **fields):
    result = Result(
        duration_s=duration_s, sport="general", model="none", signals={}, highlights=highlights, **fields
    )
    return Analysis(
        result=result, timeline=Timeline(threshold=0.5, score=[], signals={}), transcript=transcript
    )


def described(path):
    arguments = ["ffprobe", "-v", "error", "-of", "json", "-show_streams", "-show_format", path]
    report = json.loads(subprocess.run(arguments, capture_output=True, check=True).stdout)
    return {"format": report["format"]} | {stream["codec_type"]: stream for stream in report["streams"]}


def frames_of(path, width=32, height=18, pixels="gray"):
    raw = ffmpeg(
        "-i", path, "-an", "-vf", f"scale={width}:{height}", "-pix_fmt", pixels, "-f", "rawvideo", "-"
    )
    shape = (height, width) if pixels == "gray" else (height, width, 3)
    return np.frombuffer(raw, np.uint8).reshape(-1, *shape).astype(float)


def samples_of(path):
    return np.frombuffer(ffmpeg("-i", path, "-vn", "-f", "f32le", "-"), np.float32).reshape(-1, 2)


def flash_times(path):
    lit = frames_of(path).mean(axis=(1, 2)) > 128
    frames, seconds = map(int, described(path)["video"]["r_frame_rate"].split("/"))
    return np.flatnonzero(np.diff(lit.astype(int), prepend=0) == 1) * seconds / frames


def beeps(path):
    """When each beep starts, and the second of the recording that its pitch stands for."""
    mono = np.frombuffer(ffmpeg("-i", path, "-vn", "-ac", 1, "-ar", 48000, "-f", "f32le", "-"), np.float32)
    loud = np.flatnonzero(np.abs(mono) > 0.03)
    starts = loud[np.diff(loud, prepend=-48000) > 4800]
    pitches = [np.abs(np.fft.rfft(mono[start : start + 7200], 48000)).argmax() for start in starts]
    return starts / 48000, [round((pitch - 400) / 20) for pitch in pitches]


def loudness(path):
    """Integrated loudness and true peak, by ffmpeg's own EBU R128 meter."""
    summary = ffmpeg("-i", path, "-vn", "-af", "ebur128=peak=true", "-f", "null", "-", level="info")
    return tuple(float(re.findall(rf"{name}:\s+(-?[\d.]+)", summary)[-1]) for name in (" I", "Peak"))


@contextmanager
def files_limited_to(size_bytes):
    """The kernel refuses longer files, from ffmpeg too, as it does any on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    """Everything under a folder, hidden or not."""
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}
