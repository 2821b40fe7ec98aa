"""Which processor the gpu queue's frameworks use. Call it only in that queue's processes.

A framework that can see a card may still be unable to use it, so each one runs something there first.
"""

import ctypes
import logging
import os
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path

from matchreel.errors import MatchreelError
from matchreel.settings import get_settings

# Apart from site-packages, where torch would load CUDA 12's libraries in place of its own.
CUDA_12_FOLDER = Path(sys.prefix) / "cuda12"
NO_CARD = "this machine has no NVIDIA card"


class DeviceUnavailable(MatchreelError):
    code = "device_unavailable"
    retryable = True


@cache
def whisper_device() -> str:
    return _choose("Whisper", why_whisper_cannot_use_cuda)


@cache
def torch_device() -> str:
    import torch

    torch.set_num_threads(get_settings().threads)
    return _choose("torch", why_torch_cannot_use_cuda)


def _choose(framework: str, find_obstacle: Callable[[], str | None]) -> str:
    wanted = get_settings().device
    if wanted == "cpu":
        return "cpu"
    if (obstacle := find_obstacle()) is None:
        return "cuda"
    if wanted == "cuda":
        raise DeviceUnavailable(f"MATCHREEL_DEVICE is cuda, but {framework} cannot use CUDA: {obstacle}")
    if obstacle != NO_CARD:
        logging.getLogger(__name__).warning("%s runs on the CPU: %s", framework, obstacle)
    return "cpu"


def has_card() -> bool:
    """Without loading CUDA. The second path is WSL's."""
    is_hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    return not is_hidden and any(map(os.path.exists, ("/dev/nvidiactl", "/usr/lib/wsl/lib/libcuda.so.1")))


def why_whisper_cannot_use_cuda() -> str | None:
    import ctranslate2
    import numpy as np

    if not ctranslate2.get_cuda_device_count():
        return "CTranslate2 finds no card: it needs a driver for CUDA 12 or later" if has_card() else NO_CARD
    try:
        cublas = _load_cublas()
    except OSError:
        return (
            "CUDA 12's cuBLAS is not installed: run `make install`, or "
            f'`pip install --target {CUDA_12_FOLDER} "nvidia-cublas-cu12==12.9.*"`'
        )
    handle = ctypes.c_void_p()
    if status := cublas.cublasCreate_v2(ctypes.byref(handle)):
        return f"cuBLAS does not start on the card (status {status}): is it full, or its driver too old?"
    cublas.cublasDestroy_v2(handle)
    try:
        if "float16" not in ctranslate2.get_supported_compute_types("cuda"):
            return "the card is too old to compute in float16"
        on_card = ctranslate2.StorageView.from_array(np.ones(8, np.float32)).to_device(
            ctranslate2.Device.cuda
        )
        on_card.to(ctranslate2.DataType.float16).to_device(ctranslate2.Device.cpu)
    except (RuntimeError, ValueError) as error:
        return _first_line(error)
    return None


def why_torch_cannot_use_cuda() -> str | None:
    import torch

    if not torch.cuda.is_available():
        if not has_card():
            return NO_CARD
        needed = torch.version.cuda
        return f"it needs a driver for CUDA {needed}" if needed else "its CPU build is installed"
    try:
        ones = torch.ones(1, 1, 8, 8, device="cuda")
        torch.conv2d(ones @ ones, ones).item()  # cuBLAS, then cuDNN.
    except RuntimeError as error:
        return _first_line(error)
    return None


def _load_cublas() -> ctypes.CDLL:
    """CTranslate2 asks for it by name at its first product, and then gets the one that is loaded."""
    for folder in (CUDA_12_FOLDER, *map(Path, sys.path)):
        if (library := folder / "nvidia" / "cublas" / "lib" / "libcublas.so.12").exists():
            return ctypes.CDLL(str(library))
    return ctypes.CDLL("libcublas.so.12")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]


def cpu_has_bfloat16() -> bool:
    """Other CPUs emulate it, more slowly than they compute in float32."""
    import torch

    return torch.cpu._is_avx512_bf16_supported()
