"""Downloads that happen once: under a lock, checked, and put in place whole or not at all."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx
from filelock import FileLock

from matchreel.core.files import scratch_in
from matchreel.errors import NO_ROOM, DiskFull, WeightsUnavailable
from matchreel.media.source import content_digest
from matchreel.models import integrity
from matchreel.settings import get_settings

_MODEL_FILES = ["*.json", "*.txt", "model.safetensors"]


class Pin(NamedTuple):
    revision: str
    sha256: str


# The releases that matchreel was measured with, and the SHA-256 of each one's model.safetensors.
PINS = {
    "sentence-transformers/all-MiniLM-L6-v2": Pin(
        "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ),
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": Pin(
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
    ),
    "MoritzLaurer/deberta-v3-base-zeroshot-v2.0": Pin(
        "8e7e5af5983a0ddb1a5b45a38b129ab69e2258e8",
        "6e8f2af78c828dcbd5243aac40fb87430376f0b8a9c288f4993df3ea3558d557",
    ),
    "timm/resnet18.a1_in1k": Pin(
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
    ),
    "MoritzLaurer/deberta-v3-large-zeroshot-v2.0": Pin(
        "cf44676c28ba7312e5c5f8f8d2c22b3e0c9cdae2",
        "2031ec34340911b2cecf4f95f5e24db91b2a5d7ea0fa1e704e9cd6d61585e477",
    ),
    "openai/whisper-tiny": Pin(
        "169d4a4341b33bc18d8881c4b69c2e104e1cc0af",
        "7ebd0e69e78190ffe1438491fa05cc1f5c1aa3a4c4db3bc1723adbb551ea2395",
    ),
    "openai/whisper-tiny.en": Pin(
        "87c7102498dcde7456f24cfd30239ca606ed9063",
        "db59695928ded6043adaef491a53ef4e12da9611184d77c53baa691a60b958ad",
    ),
    "openai/whisper-small.en": Pin(
        "e8727524f962ee844a7319d92be39ac1bd25655a",
        "6014ac49b506df900f66f4aca6b0801eed7245594ace97bcaf73e0ae5b863066",
    ),
    "openai/whisper-large-v3-turbo": Pin(
        "41f01f3fe87f28c78e2fbf8b568835947dd65ed9",
        "542566a422ae4f3fd23f1ba11add198fca01bbf82e66e6a2857b3f608b1eb9d1",
    ),
    "openai/whisper-base": Pin(
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
    ),
    "openai/whisper-small": Pin(
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
    ),
}


def find_damage(path: Path, *, thorough: bool = False) -> str | None:
    """What is wrong with a folder of weights. Only a thorough check reads them, and sees changed bytes."""
    pin = {folder_name(repository): pin for repository, pin in PINS.items()}.get(path.name)
    # Whisper's pins are of the files that it is converted from.
    published = {"model.safetensors": pin.sha256} if pin and (path / "model.safetensors").exists() else {}
    return integrity.broken_file(path) or (integrity.changed_file(path, published) if thorough else None)


def obtain(
    name: str, make: Callable[[Path], None], origin: str, damage: Callable[[Path], str | None]
) -> Path:
    """`name` in the model folder. If it is absent or damaged, `make` writes it at a path that it is given."""
    path = get_settings().model_dir / name
    problem = None
    try:
        if path.exists() and not (problem := damage(path)):
            return path
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists() or damage(path):
                _fetch(path, make)
    except OSError as error:
        if error.errno in NO_ROOM:
            raise DiskFull.at(path.parent) from error
        state = (
            f"is damaged ({problem}), and could not be fetched again" if problem else "could not be fetched"
        )
        raise WeightsUnavailable(
            f"{name} {state} from {origin} ({str(error).partition(chr(10))[0][:160]}). Run "
            f"`matchreel models pull` with network access, or put {name} in the folder that "
            "MATCHREEL_MODEL_DIR names."
        ) from error
    return path


def _fetch(path: Path, make: Callable[[Path], None]) -> None:
    shutil.rmtree(f"{path}.draft", ignore_errors=True)  # Where a killed run of 0.2.0 left its download.
    with scratch_in(path.parent) as scratch:
        make(draft := scratch / path.name)
        if draft.is_dir():
            integrity.write_checksums(draft)
        if path.exists():
            path.rename(scratch / "damaged")
        draft.rename(path)


def download_repository(repository: str, folder: Path) -> None:
    from huggingface_hub import constants, snapshot_download

    # A wait of years, which people set to mean for ever, overflows the client's poll().
    constants.HF_HUB_ETAG_TIMEOUT = min(constants.HF_HUB_ETAG_TIMEOUT, 86_400)
    pin = PINS.get(repository)
    try:
        snapshot_download(
            repository,
            revision=pin.revision if pin else None,
            local_dir=folder,
            allow_patterns=_MODEL_FILES,
            ignore_patterns=["*/*", "*.index*"],
        )
    except OSError:
        raise
    except Exception as error:  # The hub's client lets its HTTP library's own errors through.
        raise ConnectionError(str(error)) from error
    if pin:
        verify(folder / "model.safetensors", pin.sha256)


def download_url(url: str, path: Path) -> None:
    from tqdm import tqdm

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=20) as response, path.open("wb") as file:
            response.raise_for_status()
            size = int(response.headers.get("content-length", 0))
            with tqdm(desc=path.name, total=size, unit="B", unit_scale=True) as bar:
                for piece in response.iter_bytes():
                    bar.update(file.write(piece))
    except httpx.HTTPError as error:
        raise ConnectionError(str(error)) from error


def verify(path: Path, sha256: str) -> None:
    if content_digest(path) != sha256:
        raise OSError(f"{path.name} does not have the expected SHA-256")


def folder_name(repository: str) -> str:
    return repository.partition("/")[2]


def hub_folder(repository: str, *, thorough: bool = False) -> Path:
    download, damage = partial(download_repository, repository), partial(find_damage, thorough=thorough)
    return obtain(folder_name(repository), download, "Hugging Face", damage)


def hub_file(repository: str, filename: str) -> Path:
    return hub_folder(repository) / filename
