"""Times `matchreel live` on a 720p HLS stream that ffmpeg sends at real speed, and watches its memory.

python -m benchmarks.live delay DATA               one stream, then three at once: about 4 minutes
python -m benchmarks.live delay DATA --streams 8
python -m benchmarks.live memory DATA              six hours, replayed with the signals that are cheap

The sound is a real broadcast's, with a goal in it. The picture is another match's, looped.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import click
import psutil

from benchmarks.service.streams import broadcasting
from benchmarks.speed.measure import MATCHREEL

_GOAL_IN_FILE_S = 26
# Ordinary play from later in the file comes first, while the models load.
_LEAD_FROM_S, _LEAD_S, _AFTER_S = 120, 44, 30
_GOAL_S = _LEAD_S + _GOAL_IN_FILE_S
_PICTURE = (
    "-c:v",
    "libx264",
    "-preset",
    "veryfast",
    "-b:v",
    "3M",
    "-r",
    "25",
    "-g",
    "50",
    "-sc_threshold",
    "0",
)
_DATA = click.argument("data", type=click.Path(exists=True, path_type=Path))


def _ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-v", "error", "-nostdin", *map(str, arguments)], check=True)


def _staged_match(data: Path, folder: Path) -> Path:
    sound, picture, path = (
        data / "broadcast/bundesliga-goal.mp3",
        folder / "picture.mp4",
        folder / "match.mp4",
    )
    clip = max((data / "broadcast/short").glob("*.mp4"), key=lambda file: file.stat().st_size)
    _ffmpeg("-t", 10, "-i", clip, "-an", "-vf", "scale=1280:720", *_PICTURE, picture)
    _ffmpeg(
        *("-stream_loop", -1, "-i", picture, "-ss", _LEAD_FROM_S, "-t", _LEAD_S, "-i", sound, "-i", sound),
        *("-filter_complex", "[1:a][2:a]concat=v=0:a=1[a]", "-map", "0:v", "-map", "[a]", "-c:v", "copy"),
        *("-t", _GOAL_S + 2 * _AFTER_S, path),
    )
    return path


def _memory_gb(process: psutil.Process) -> float:
    """Resident, with its children."""
    total = 0
    for one in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += one.memory_info().rss
    return total / 1e9


def _peak_bytes(process: psutil.Process) -> int:
    """Linux's own record. Samples miss the brief peak of cutting a clip, the more so in a short run."""
    peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    return 1024 * int(peak[1]) if peak else 0


def _follow(address: str, out: Path, began: float, options: tuple[str, ...]) -> tuple[float, str]:
    """The seconds from the goal to a clip of it that plays, and what else is worth telling."""
    command = [*MATCHREEL, "live", address, "--out", str(out), *options]
    process = psutil.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    with ThreadPoolExecutor(1) as reader:
        lines = reader.submit(lambda: [(time.time(), json.loads(line)) for line in process.stdout])
        time.sleep(max(began + _GOAL_S + _AFTER_S - time.time(), 0))
        used = [one.cpu_times() for one in (process, *process.children())]
        memory_gb = _memory_gb(process)
        for one in (*process.children(recursive=True), process):
            with suppress(psutil.Error):
                one.kill()
    cores = sum(sum(times[:4]) for times in used) / (_GOAL_S + _AFTER_S)
    about = f"{cores:.2f} cores with its start, {memory_gb:.1f} GB {process.stderr.read().strip()}"
    for at, line in lines.result():
        if line["clip"] and line["highlight"]["start_s"] <= _GOAL_S <= line["highlight"]["end_s"]:
            _ffmpeg("-xerror", "-i", line["clip"], "-f", "null", os.devnull)
            return at - began - _GOAL_S, about
    return float("inf"), about


@click.group()
def main() -> None:
    pass


@main.command(context_settings={"ignore_unknown_options": True})
@_DATA
@click.option("--streams", type=int, multiple=True, default=(1, 3), help="How many at once. May be repeated.")
@click.argument("options", nargs=-1)
def delay(data: Path, streams: tuple[int, ...], options: tuple[str, ...]) -> None:
    """OPTIONS go to `matchreel live`. They are --sport football by default."""
    with tempfile.TemporaryDirectory() as scratch:
        match = _staged_match(data.resolve(), Path(scratch))
        for run, count in enumerate(streams):
            folder, began = Path(scratch) / f"run-{run}", time.time()
            with broadcasting(match, folder, "-c", "copy") as address, ThreadPoolExecutor(count) as pool:
                outs, chosen = [folder / f"out-{n}" for n in range(count)], options or ("--sport", "football")
                runs = [pool.submit(_follow, address, out, began, chosen) for out in outs]
                delays_s, notes = zip(*(it.result() for it in runs), strict=True)
            click.echo(f"{count} at once: median {median(delays_s):.1f} s, longest {max(delays_s):.1f} s")
            click.echo("\n".join(f"  {note}" for note in notes))


@main.command(context_settings={"ignore_unknown_options": True})
@_DATA
@click.option("--hours", default=6.0, show_default=True)
@click.argument("options", nargs=-1)
def memory(data: Path, hours: float, options: tuple[str, ...]) -> None:
    """OPTIONS go to `matchreel live`. By default they choose loudness and keywords, with captions."""
    from matchreel.transcripts.cues import moved_later
    from matchreel.transcripts.reading import read_transcript
    from matchreel.transcripts.webvtt import to_webvtt

    with tempfile.TemporaryDirectory() as scratch:
        sound, captions = Path(scratch) / "long.mp3", Path(scratch) / "long.vtt"
        source = data / "broadcast/bundesliga-goal.mp3"
        _ffmpeg("-stream_loop", -1, "-i", source, "-t", hours * 3600, "-c", "copy", sound)
        halves = sorted(data.glob("soccernet/valid/*/*/*/?_asr.json"))[: int(hours * 3600 // 2700) + 1]
        cues = [moved_later(read_transcript(half), 2700 * place) for place, half in enumerate(halves)]
        captions.write_text(
            to_webvtt(sorted((it for half in cues for it in half), key=lambda it: it.start_s))
        )
        options = options or ("--signals", "loudness,keywords", "--captions", str(captions))
        command = [*MATCHREEL, "live", str(sound), "--out", scratch, *options]
        with psutil.Popen(command, stdout=subprocess.PIPE, stderr=sys.stderr) as process:
            sizes = [(json.loads(line)["heard_until_s"], _peak_bytes(process)) for line in process.stdout]
    # The last lines come as the result is being written.
    early, late = (
        max(size for at_s, size in sizes if at_s <= until_s) for until_s in (1800, hours * 3600 - 5)
    )
    click.echo(f"most in 30 minutes: {early / 1e6:.0f} MB; in {hours:g} hours: {late / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
