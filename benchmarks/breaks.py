"""Stages a broadcast from real play, music and studio speech, and counts what is found in each part.

MUSIC is a folder of Ogg songs, and TALK one of G.722 speech in a language other than English.
"""

import subprocess
import tempfile
from pathlib import Path

import click
import numpy as np

import matchreel
from benchmarks.whisper_sizes import write_wav
from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE, levelled
from matchreel.results import Analysis

_SONG_S = 30
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


def _decoded(*inputs: object, content: bytes | None = None) -> Floats:
    arguments = ["ffmpeg", "-v", "error", *inputs, "-vn", "-ac", 1, "-ar", SAMPLE_RATE, "-f", "f32le", "-"]
    return np.frombuffer(subprocess.check_output(list(map(str, arguments)), input=content), np.float32)


def _parts(data: Path, music: Path, talk: Path, opening_s: int) -> dict[str, Floats]:
    songs = [_decoded("-ss", 20, "-t", _SONG_S, "-i", song) for song in sorted(music.rglob("*.ogg"))]
    band = np.concatenate([levelled(song) for song in songs if len(song)])
    spoken = b"".join(map(Path.read_bytes, sorted(talk.glob("*.g722"))))
    voice = levelled(_decoded("-f", "g722", "-i", "-", content=spoken))
    clips = sorted((data / "broadcast" / "arsenal-anderlecht").glob("*.mkv"))

    def lasting(seconds: int, sound: Floats) -> Floats:
        return np.resize(sound, seconds * SAMPLE_RATE)

    announcing = np.arange(opening_s * SAMPLE_RATE) % (60 * SAMPLE_RATE) < 20 * SAMPLE_RATE
    return {
        "starting soon": lasting(opening_s, band) / 2 + lasting(opening_s, voice) * announcing,
        "Bundesliga": levelled(_decoded("-i", data / "broadcast" / "bundesliga-goal.mp3")),
        "adverts": 2 * (lasting(240, voice) + lasting(240, band) / 3),
        "studio talk": lasting(300, voice[240 * SAMPLE_RATE :]),
        "half-time music": 2 * lasting(240, band),
        "Arsenal": levelled(np.concatenate([_decoded("-i", clip) for clip in clips])),
    }


def _report(analysis: Analysis, parts: dict[str, Floats]) -> None:
    start_s = 0.0
    for name, sound in parts.items():
        end_s = start_s + len(sound) / SAMPLE_RATE
        left_out_s = sum(
            max(min(end_s, it.end_s) - max(start_s, it.start_s), 0) for it in analysis.result.breaks
        )
        peaks = [
            round(clip.peak_s - start_s) for clip in analysis.highlights if start_s <= clip.peak_s < end_s
        ]
        click.echo(
            f"  {name:<16} {left_out_s:4.0f} of {end_s - start_s:4.0f} s left out, highlights at {peaks}"
        )
        start_s = end_s


@click.command(help=__doc__)
@click.argument("data", type=_FOLDER)
@click.argument("music", type=_FOLDER)
@click.argument("talk", type=_FOLDER)
@click.option("--opening-minutes", default=60, show_default=True)
def main(data: Path, music: Path, talk: Path, opening_minutes: int) -> None:
    parts = _parts(data, music, talk, 60 * opening_minutes)
    play = {name: parts[name] for name in ("Bundesliga", "Arsenal")}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "broadcast.wav"
        for title, chosen, keep_breaks in (
            ("play alone", play, False),
            ("with breaks", parts, False),
            ("with breaks, --keep-breaks", parts, True),
        ):
            write_wav(path, np.concatenate(list(chosen.values())))
            for sport in ("general", "football"):
                analysis = matchreel.detect(path, sport=sport, keep_breaks=keep_breaks)
                click.echo(f"{title}, {sport}: language {analysis.result.language}")
                _report(analysis, chosen)


if __name__ == "__main__":
    main()
