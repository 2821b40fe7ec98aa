"""Downloads that happen once: under a lock, checked, and put in place whole or not at all."""

import shutil
from collections.abc import Callable
from pathlib import Path

import httpx
from filelock import FileLock

from matchreel.errors import WeightsUnavailable
from matchreel.media.source import content_digest
from matchreel.models.pins import PINS
from matchreel.settings import get_settings

_MODEL_FILES = ["*.json", "*.txt", "model.safetensors"]


def obtain(name: str, make: Callable[[Path], None], origin: str) -> Path:
    """`name` in the model folder. If it is not there, `make` writes it at the path that it is given."""
    path = get_settings().model_dir / name
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{path}.lock"):
            if not path.exists():
                drafts = path.with_name(f"{name}.draft")
                shutil.rmtree(drafts, ignore_errors=True)
                drafts.mkdir()
                try:
                    make(drafts / name)
                    (drafts / name).rename(path)
                finally:
                    shutil.rmtree(drafts)
    except OSError as error:
        raise WeightsUnavailable(
            f"{name} could not be fetched from {origin} ({str(error).partition(chr(10))[0][:160]}). Run "
            f"`matchreel models pull` with network access, or put {name} in the folder that "
            "MATCHREEL_MODEL_DIR names."
        ) from error
    return path


def download_repository(repository: str, folder: Path) -> None:
    from huggingface_hub import snapshot_download

    pin = PINS.get(repository)
    try:
        snapshot_download(
            repository,
            revision=pin.revision if pin else None,
            local_dir=folder,
            allow_patterns=_MODEL_FILES,
            ignore_patterns=["*/*", "*.index*"],
        )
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


def hub_folder(repository: str) -> Path:
    return obtain(folder_name(repository), lambda path: download_repository(repository, path), "Hugging Face")


def hub_file(repository: str, filename: str) -> Path:
    return hub_folder(repository) / filename
