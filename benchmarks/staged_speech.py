"""How the football model stands Whisper's errors at each speed, on staged speech.

pip install piper-tts
python -m benchmarks.staged_speech DATA WORK_FOLDER
"""

import random
import wave
from functools import cache
from pathlib import Path
from typing import Any

import click
import numpy as np
from huggingface_hub import hf_hub_download
from scipy.signal import resample_poly

from matchreel.choices import Speed
from matchreel.core.series import Floats
from matchreel.datasets.soccernet import read_soccernet
from matchreel.evaluation.scoring import is_goal
from matchreel.media.audio import SAMPLE_RATE, levelled, read_audio
from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.pipeline.detect import analyse
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import read_transcript
from matchreel.transcripts.webvtt import to_webvtt

SPEEDS: tuple[Speed, ...] = ("fast", "balanced")
BEFORE_S, AFTER_S = 30, 45
VOICE = "en/en_US/john/medium/en_US-john-medium"
CROWD_UNDER_VOICE_DB = 6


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
        if sum(len(cue.text.split()) for cue in cues) >= 60:
            excerpts.append(path := work / f"{len(excerpts):02}-{kind}.vtt")
            if not path.exists():
                stage(cues, crowd, path.with_suffix(".wav"))
                path.write_text(to_webvtt(cues), encoding="utf-8")
    return excerpts


def report_staged(excerpts: list[Path], speed: Speed | None) -> None:
    options = Options(sport="football", signals=("commentary",), speed=speed or "fast", language="en")
    found = goals_named = false_goals = 0
    for path in excerpts:
        analysis = analyse(path.with_suffix(".wav") if speed else path, options)
        events = [clip.event for clip in analysis.highlights if clip.start_s <= BEFORE_S <= clip.end_s]
        found += bool(events)
        goals_named += "goal" in events and path.stem.endswith("goal")
        false_goals += "goal" in events and not path.stem.endswith("goal")
    print(
        f"staged, {speed or 'the text itself'}: events in a clip "
        f"{found}/{len(excerpts)}, goals named {goals_named}/{(len(excerpts) + 1) // 2}, "
        f"false goals {false_goals}"
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.argument("work", type=click.Path(path_type=Path))
@click.option("--excerpts", default=30, show_default=True)
def main(data: Path, work: Path, excerpts: int) -> None:
    work.mkdir(parents=True, exist_ok=True)
    staged = staged_excerpts(data, work, excerpts)
    for speed in (None, *SPEEDS):
        report_staged(staged, speed)


if __name__ == "__main__":
    main()
