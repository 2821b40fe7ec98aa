"""Which processor the gpu queue's frameworks use. Import it only in that queue's processes."""

from functools import cache

from matchreel.errors import InvalidInput
from matchreel.settings import get_settings


def choose_device(has_cuda: bool) -> str:
    wanted = get_settings().device
    if wanted == "cuda" and not has_cuda:
        raise InvalidInput("MATCHREEL_DEVICE is cuda, but no CUDA device can be used")
    return "cuda" if has_cuda and wanted != "cpu" else "cpu"


@cache
def torch_device() -> str:
    import torch

    torch.set_num_threads(get_settings().threads)
    return choose_device(torch.cuda.is_available())


def cpu_has_bfloat16() -> bool:
    """Other CPUs emulate it, more slowly than they compute in float32."""
    import torch

    return torch.cpu._is_avx512_bf16_supported()
