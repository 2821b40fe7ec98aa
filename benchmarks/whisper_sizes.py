"""How the football model stands each Whisper size's errors.

pip install piper-tts
python -m benchmarks.whisper_sizes DATA WORK_FOLDER
"""

import random
import re
import wave
from difflib import SequenceMatcher
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
from huggingface_hub import hf_hub_download
from scipy.signal import resample_poly

from matchreel.choices import WhisperSize
from matchreel.core.series import Floats
from matchreel.datasets.soccernet import read_soccernet
from matchreel.evaluation.scoring import is_goal
from matchreel.media.audio import SAMPLE_RATE, levelled, read_audio
from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.pipeline.detect import analyse
from matchreel.results import Analysis
from matchreel.transcripts.cues import Cue, words_between
from matchreel.transcripts.reading import read_transcript
from matchreel.transcripts.webvtt import to_webvtt

SIZES: tuple[WhisperSize, ...] = ("tiny", "base", "small")
BEFORE_S, AFTER_S = 30, 45
VOICE = "en/en_US/john/medium/en_US-john-medium"
CROWD_UNDER_VOICE_DB = 6
# Model-labelled: a Spanish term, and the English words that translate it.
TERMS = {
    r"\bgo+l+(es|azo)?\b": r"\bgo+a*l+s?\b",
    r"\bpenal": r"penalt",
    r"\b(arquero|portero)": r"keeper|goalie",
    r"\b(amarilla|tarjeta|expulsado)": r"yellow|card|expel|sent off",
    r"\b(tiro libre|falta)\b": r"free.kick|foul",
    r"\b(remate|disparo)": r"sho+t|finish|strike",
    r"\b(pelota|balón)": r"\bball",
    r"\b(palo+|travesaño)\b": r"post|bar\b",
    r"\b(córner|esquina)\b": r"corner",
}


def write_wav(path: Path, samples: Floats) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, 0, "NONE", ""))
        file.writeframes((samples / np.abs(samples).max() * 30000).astype("<i2").tobytes())


@cache
def _voice() -> Any:
    from piper import PiperVoice

    model, config = (
        hf_hub_download("rhasspy/piper-voices", f"{VOICE}{end}") for end in (".onnx", ".onnx.json")
    )
    return PiperVoice.load(model, config)


def speak(text: str, tempo: float) -> Floats:
    from piper import SynthesisConfig

    sentences = _voice().synthesize(text, SynthesisConfig(length_scale=1 / tempo))
    sound = np.concatenate([np.zeros(2000), *(sentence.audio_float_array for sentence in sentences)])
    return resample_poly(sound, SAMPLE_RATE, _voice().config.sample_rate)


def stage(cues: list[Cue], crowd: Floats, path: Path) -> None:
    """Speaks the cues over a real crowd, hurrying to keep up as a commentator does."""
    sound = np.resize(crowd, (BEFORE_S + AFTER_S + 5) * SAMPLE_RATE) * 10 ** (-CROWD_UNDER_VOICE_DB / 20)
    free_from = 0
    for cue in cues:
        tempo = np.clip(len(cue.text) / 15 / max(cue.end_s - cue.start_s, 0.5), 1, 1.5)
        start = max(free_from, int(cue.start_s * SAMPLE_RATE))
        voice = levelled(speak(cue.text, float(tempo)))[: max(len(sound) - start, 0)]
        sound[start : start + len(voice)] += voice
        free_from = start + len(voice)
    write_wav(path, sound)


def staged_excerpts(data: Path, work: Path, count: int) -> list[Path]:
    """Transcripts around events of unseen games, half of them goals, each with its staged sound beside it."""
    halves = read_soccernet(data / "soccernet" / "valid")
    events = [(half.transcript, label) for half in halves for label in half.highlights if half.transcript]
    random.Random(0).shuffle(events)
    crowd = levelled(read_audio(Source.from_path(data / "crowd" / "ambience.ogg")))
    excerpts: list[Path] = []
    for transcript, label in events:
        kind = "other" if len(excerpts) % 2 else "goal"
        if len(excerpts) == count or is_goal(label.name) != (kind == "goal"):
            continue
        from_s = label.time_s - BEFORE_S
        cues = [
            Cue(start_s=cue.start_s - from_s, end_s=cue.end_s - from_s, text=cue.text)
            for cue in read_transcript(transcript)
            if from_s <= cue.start_s and cue.end_s <= label.time_s + AFTER_S
        ]
        if len(words(cues)) >= 60:
            excerpts.append(path := work / f"{len(excerpts):02}-{kind}.vtt")
            if not path.exists():
                stage(cues, crowd, path.with_suffix(".wav"))
                path.write_text(to_webvtt(cues), encoding="utf-8")
    return excerpts


def words(cues: list[Cue]) -> list[str]:
    return re.findall(r"\w+", " ".join(cue.text for cue in cues).lower())


def football(path: Path, size: WhisperSize | None, language: str | None) -> Analysis:
    return analyse(path, Options(sport="football", signals=("commentary",), whisper=size, language=language))


def report_staged(excerpts: list[Path], size: WhisperSize | None) -> None:
    heard = said = found = goals_named = false_goals = 0
    for path in excerpts:
        analysis = football(path.with_suffix(".wav") if size else path, size, "en")
        truth = words(read_transcript(path))
        matches = SequenceMatcher(
            None, truth, words(analysis.transcript), autojunk=False
        ).get_matching_blocks()
        heard, said = heard + sum(match.size for match in matches), said + len(truth)
        events = [clip.event for clip in analysis.highlights if clip.start_s <= BEFORE_S <= clip.end_s]
        found += bool(events)
        goals_named += "goal" in events and path.stem.endswith("goal")
        false_goals += "goal" in events and not path.stem.endswith("goal")
    print(
        f"staged, {size or 'the text itself'}: words right {heard / said:.0%}, events in a clip "
        f"{found}/{len(excerpts)}, goals named {goals_named}/{(len(excerpts) + 1) // 2}, "
        f"false goals {false_goals}"
    )


def spanish_reel(data: Path, work: Path) -> tuple[Path, list[Cue]]:
    folder, cues, sounds, at_s = data / "broadcast" / "spanish", [], [], 0.0
    for line in (folder / "transcripts.txt").read_text(encoding="utf-8").splitlines():
        name, text, _ = line.split("|")
        if not (folder / f"{name}.opus").exists():
            continue
        sounds.append(
            np.pad(levelled(read_audio(Source.from_path(folder / f"{name}.opus"))), (0, SAMPLE_RATE // 2))
        )
        cues.append(
            Cue(start_s=at_s, end_s=(at_s := at_s + len(sounds[-1]) / SAMPLE_RATE), text=text.lower())
        )
    write_wav(work / "spanish.wav", np.concatenate(sounds))
    return work / "spanish.wav", cues


def report_spanish(path: Path, said: list[Cue], size: WhisperSize) -> None:
    analysis = football(path, size, None)
    kept = [
        bool(re.search(english, words_between(analysis.transcript, cue.start_s - 2, cue.end_s + 2).lower()))
        for cue in said
        for spanish, english in TERMS.items()
        if re.search(spanish, cue.text)
    ]
    cries = [cue for cue in said if re.search(r"\bgoo+l", cue.text)]
    clips = analysis.highlights
    found = sum(any(clip.start_s < cue.end_s and cue.start_s < clip.end_s for clip in clips) for cue in cries)
    covered = sum(clip.end_s - clip.start_s for clip in clips) / analysis.result.duration_s
    print(
        f"Spanish, {size}: heard as {analysis.result.language}, terms translated {sum(kept)}/{len(kept)}, "
        f"goal cries in a clip {found}/{len(cries)}, coverage {covered:.0%}"
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--excerpts", default=30, show_default=True)
def main(data: Path, work: Path, excerpts: int) -> None:
    work.mkdir(parents=True, exist_ok=True)
    staged, spanish = staged_excerpts(data, work, excerpts), spanish_reel(data, work)
    report_staged(staged, None)
    for size in SIZES:
        report_staged(staged, size)
        report_spanish(*spanish, size)


if __name__ == "__main__":
    main()
