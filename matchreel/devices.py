"""Which processor the gpu queue's frameworks use. Import it only in that queue's processes."""

from functools import cache

from matchreel.errors import InvalidInput
from matchreel.settings import Settings


def choose_device(has_cuda: bool) -> str:
    wanted = Settings().device
    if wanted == "cuda" and not has_cuda:
        raise InvalidInput("MATCHREEL_DEVICE is cuda, but no CUDA device can be used")
    return "cuda" if has_cuda and wanted != "cpu" else "cpu"


@cache
def torch_device() -> str:
    import torch

    torch.set_num_threads(Settings().threads)
    return choose_device(torch.cuda.is_available())
