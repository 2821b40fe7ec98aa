"""The pretrained models that the signals use, and where each comes from."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import get_args

from matchreel.errors import WeightsUnavailable
from matchreel.media.source import content_digest
from matchreel.models import hub
from matchreel.options import Options, Speed, WhisperSize
from matchreel.settings import get_settings

YAMNET_FILE = "yamnet.tflite"
YAMNET_URL = "https://tfhub.dev/google/lite-model/yamnet/classification/tflite/1?lite-format=tflite"
YAMNET_SHA256 = "10c95ea3eb9a7bb4cb8bddf6feb023250381008177ac162ce169694d05c317de"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
BACKBONE = "timm/resnet18.a1_in1k"

_CPU_WHISPER: dict[Speed, WhisperSize] = {"fast": "tiny", "balanced": "base", "accurate": "small"}
_CUDA_WHISPER: dict[Speed, WhisperSize] = {"fast": "small", "balanced": "large-v3", "accurate": "large-v3"}
_SECOND_PASS: dict[tuple[Speed, WhisperSize], WhisperSize] = {
    ("balanced", "base"): "small",
    ("accurate", "small"): "large-v3-turbo",
}


def whisper_size(options: Options, device: str) -> WhisperSize:
    """The size named, or else the speed's. If the operator allows only others, the next smaller of those."""
    if options.whisper:
        return options.whisper
    wanted = (_CUDA_WHISPER if device == "cuda" else _CPU_WHISPER)[options.speed]
    rank = get_args(WhisperSize).index
    offered = get_settings().whisper_sizes or [wanted]
    allowed = sorted([size for size in offered if not size.endswith(".en")] or offered, key=rank)
    return max((size for size in allowed if rank(size) <= rank(wanted)), key=rank, default=allowed[0])


def second_pass_size(options: Options, first: WhisperSize) -> WhisperSize | None:
    """The Whisper that hears the highlights again. A size that the user named is the only one."""
    size = None if options.whisper else _SECOND_PASS.get((options.speed, first))
    if size is None or size not in (get_settings().whisper_sizes or [size]):
        return None
    return None if options.translate and translating_size(size) != size else size


def translating_size(size: WhisperSize) -> WhisperSize:
    """Turbo was not trained to translate."""
    return "small" if size == "large-v3-turbo" else size


def zero_shot_repository(options: Options) -> str:
    return f"MoritzLaurer/deberta-v3-{options.method.zero_shot_size}-zeroshot-v2.0"


def yamnet_file(*, thorough: bool = False) -> Path:
    def download(path: Path) -> None:
        hub.download_url(YAMNET_URL, path)
        hub.verify(path, YAMNET_SHA256)

    # Users put this file there themselves, and another build of YAMNet is replaced only when they ask.
    path = hub.obtain(YAMNET_FILE, download, YAMNET_URL, _yamnet_damage if thorough else lambda _: None)
    if problem := _yamnet_damage(path):
        raise WeightsUnavailable(
            f"{problem}: run `matchreel models pull`, or replace it with the file at {YAMNET_URL}"
        )
    return path


def _yamnet_damage(path: Path) -> str | None:
    return (
        None if content_digest(path) == YAMNET_SHA256 else f"{path.name} does not have the expected SHA-256"
    )


def whisper_folder(size: WhisperSize, *, thorough: bool = False) -> Path:
    def convert(path: Path) -> None:
        with tempfile.TemporaryDirectory(dir=path.parent) as original:
            hub.download_repository(f"openai/whisper-{size}", Path(original))
            from ctranslate2.converters import TransformersConverter

            # Without these two, faster-whisper fetches another size's tokenizer and assumes 80 mel bins.
            companions = ["tokenizer.json", "preprocessor_config.json"]
            TransformersConverter(original, copy_files=companions).convert(str(path), quantization="float16")

    return hub.obtain(f"whisper-{size}", convert, "Hugging Face", partial(hub.find_damage, thorough=thorough))


def weights_for(options: Options, device: str) -> dict[str, Callable[[], Path]]:
    """Each name in the model folder that such jobs can need, with the call that checks and fetches it."""
    first = whisper_size(options, device)
    sizes = filter(None, (first, second_pass_size(options, first)))
    return {
        YAMNET_FILE: partial(yamnet_file, thorough=True),
        **{f"whisper-{size}": partial(whisper_folder, size, thorough=True) for size in sizes},
        **{
            hub.folder_name(repository): partial(hub.hub_folder, repository, thorough=True)
            for repository in (zero_shot_repository(options), SENTENCE_ENCODER, BACKBONE)
        },
    }


def missing_weights(queue: str) -> list[str]:
    """The default weights for a queue that are not in the model folder yet, or not whole."""
    settings = get_settings()
    devices = ("cpu", "cuda") if settings.device == "auto" else (settings.device,)
    absent = [
        [
            name
            for name in weights_for(Options(), device)
            if queue in ("live", "cpu" if name == YAMNET_FILE else "gpu")
            and not _is_there(settings.model_dir / name)
        ]
        for device in devices
    ]
    # Asking which device is there would load CUDA, so either device's set will do.
    return min(absent, key=len)


def _is_there(path: Path) -> bool:
    return path.exists() and not (_yamnet_damage if path.name == YAMNET_FILE else hub.find_damage)(path)


def damaged_weights() -> dict[str, str]:
    """What is wrong with each model of ours that is in the model folder. It reads them all."""
    names = [*map(hub.folder_name, hub.PINS), *(f"whisper-{size}" for size in get_args(WhisperSize))]
    folders = filter(Path.exists, (get_settings().model_dir / name for name in dict.fromkeys(names)))
    found = {folder.name: hub.find_damage(folder, thorough=True) for folder in folders}
    if (yamnet := get_settings().model_dir / YAMNET_FILE).exists():
        found[YAMNET_FILE] = _yamnet_damage(yamnet)
    return {name: problem for name, problem in found.items() if problem}
