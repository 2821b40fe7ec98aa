"""The words that are wrong in captions of real broadcasts, with and without the second pass."""

import re
from itertools import pairwise
from pathlib import Path
from typing import Any

import click
from faster_whisper import WhisperModel
from rapidfuzz.distance import Levenshtein

from benchmarks.speed import media
from benchmarks.speed.baselines import samples
from matchreel import detect
from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE
from matchreel.models.catalog import whisper_folder
from matchreel.results import Highlight
from matchreel.transcripts.cues import words_between

SETTINGS: dict[str, dict[str, Any]] = {
    "fast": {"speed": "fast"},
    "base alone": {"whisper": "base"},
    "balanced": {"speed": "balanced"},
}
_MARGIN_S = 4


def words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"['\u2019]", "", text.lower()))


def errors(caption: list[str], around: list[str], spare: tuple[int, int]) -> tuple[int, int]:
    """Edits and words said. Two Whispers time words differently, so each edge may move over its `spare`."""
    starts, ends = range(2 * spare[0] + 1), range(len(around) - 2 * spare[1], len(around) + 1)
    stretches = (around[start:end] for start in starts for end in ends)
    return min(
        ((Levenshtein.distance(caption, said), len(said)) for said in stretches),
        key=lambda it: (it[0], -it[1]),
    )


def said_around(turbo: WhisperModel, sound: Floats, clip: Highlight) -> list[list[str]]:
    """Before, in and after it. By faster-whisper itself, with no voice detector to lose words in a roar."""
    edges_s = (max(clip.start_s - _MARGIN_S, 0), clip.start_s, clip.end_s, clip.end_s + _MARGIN_S)
    stretch = sound[round(edges_s[0] * SAMPLE_RATE) : round(edges_s[-1] * SAMPLE_RATE)]
    segments, _ = turbo.transcribe(stretch, language="en", beam_size=1, temperature=0, word_timestamps=True)
    said = [(edges_s[0] + (it.start + it.end) / 2, it.word) for part in segments for it in part.words]
    return [words("".join(it for at_s, it in said if a <= at_s < b)) for a, b in pairwise(edges_s)]


def report_english(name: str, recording: Path) -> None:
    """Every setting is scored on the default's highlights."""
    turbo = WhisperModel(str(whisper_folder("large-v3-turbo")), "cpu", compute_type="int8")
    clips, sound = detect(recording, sport="football").highlights, samples(str(recording))
    truths = [said_around(turbo, sound, clip) for clip in clips]
    for setting, options in SETTINGS.items():
        transcript, wrong, said = detect(recording, sport="football", **options).transcript, 0, 0
        for clip, (before, inside, after) in zip(clips, truths, strict=True):
            caption = words(words_between(transcript, clip.start_s, clip.end_s))
            edits, count = errors(caption, before + inside + after, (len(before), len(after)))
            wrong, said = wrong + edits, said + count
        click.echo(f"{name}, {setting}: {wrong / said:.0%}, {wrong} of {said} words in {len(clips)} clips")


def report_spanish(folder: Path, work: Path) -> None:
    lines = (line.split("|") for line in (folder / "transcripts.txt").read_text("utf-8").splitlines())
    texts = {clip: text for name, text, _ in lines if (clip := folder / f"{name}.opus").exists()}
    recording, truth = joined(list(texts), work / "spanish.flac"), words(" ".join(texts.values()))
    for setting, options in SETTINGS.items():
        analysis = detect(recording, sport="football", **options)
        wrong = Levenshtein.distance(words(" ".join(cue.text for cue in analysis.transcript)), truth)
        click.echo(
            f"Spanish, {setting}: {wrong / len(truth):.0%} of {len(truth)} words, "
            f"heard as {analysis.result.language}"
        )


def joined(clips: list[Path], path: Path) -> Path:
    if not path.exists():
        inputs = (argument for clip in clips for argument in ("-i", clip))
        media.ffmpeg(*inputs, "-filter_complex", f"concat=n={len(clips)}:v=0:a=1", "-vn", path)
    return path


@click.command(help=__doc__)
@media.folder_options
def main(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    clips = sorted((data / "broadcast" / "arsenal-anderlecht").glob("*.mkv"))
    around_the_goal = [clip for clip in clips if "22m" < clip.name < "35m"]
    report_english("Arsenal", joined(around_the_goal, work / "arsenal.flac"))
    report_english("Bundesliga", data / "broadcast" / "bundesliga-goal.mp3")
    report_spanish(data / "broadcast" / "spanish", work)


if __name__ == "__main__":
    main()
