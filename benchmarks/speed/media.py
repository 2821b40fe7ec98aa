"""The benchmarks' recordings: real broadcast sound and picture, repeated to the length wanted."""

import subprocess
from collections.abc import Callable
from pathlib import Path

import click

_PICTURE_S = 240


def folder_options(command: Callable[..., None]) -> Callable[..., None]:
    data = click.option("--data", type=click.Path(exists=True, path_type=Path), default="../shared/data")
    work = click.option(
        "--work",
        type=click.Path(path_type=Path),
        default="out/bench",
        help="Keeps the media: 1.5 GB an hour.",
    )
    return data(work(command))


def ffmpeg(*arguments: object) -> None:
    subprocess.run(["ffmpeg", "-nostdin", "-v", "error", "-y", *map(str, arguments)], check=True)


def _once(path: Path, *arguments: object) -> Path:
    if not path.exists():
        draft = path.with_stem("draft")
        ffmpeg(*arguments, draft)
        draft.rename(path)
    return path


def joined_clips(data: Path, work: Path) -> tuple[object, ...]:
    """The Arsenal clips as one input to ffmpeg."""
    clips = sorted((data.resolve() / "broadcast" / "arsenal-anderlecht").glob("*.mkv"))
    (work / "clips.txt").write_text("".join(f"file '{clip}'\n" for clip in clips), encoding="utf-8")
    return "-f", "concat", "-safe", 0, "-i", work / "clips.txt"


def match(data: Path, work: Path, seconds: int, *, sparse_speech: bool = False) -> Path:
    """720p25 H.264 at 3 Mbit/s with a key frame every 2 s, and 48 kHz stereo AAC."""
    work.mkdir(parents=True, exist_ok=True)
    joined = joined_clips(data, work)
    encoding = ("-vf", "scale=1280:720", "-r", 25, "-g", 50, "-preset", "veryfast", "-b:v", "3M")
    picture = _once(work / "picture.mp4", *joined, "-t", _PICTURE_S, "-an", "-c:v", "libx264", *encoding)
    second = data / "broadcast" / "bundesliga-goal.mp3"
    aac = ("-vn", "-ar", 48000, "-ac", 2, "-aac_coder", "fast")
    sound = _once(
        work / "sound.m4a", *joined, "-i", second, "-filter_complex", "[0:a][1:a]concat=v=0:a=1", *aac
    )
    if sparse_speech:
        crowd = ("-stream_loop", -1, "-i", data / "crowd" / "ambience.ogg")
        mix = "[0:a]atrim=0:30[speech];[speech][1:a]concat=v=0:a=1"
        sound = _once(work / "sparse.m4a", "-i", second, *crowd, "-filter_complex", mix, "-t", 600, *aac)
    loops = ("-stream_loop", -1, "-i", picture, "-stream_loop", -1, "-i", sound)
    name = f"{'sparse' if sparse_speech else 'match'}-{seconds}.mp4"
    return _once(work / name, *loops, "-t", seconds, "-map", "0:v", "-map", "1:a", "-c", "copy")
