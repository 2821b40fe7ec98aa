"""Della Santa and Lalli's video model: five grey frames as the channels of a frozen image network."""

from functools import cache

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from torch import nn
from torch.nn.utils.fusion import fuse_conv_bn_weights

from matchreel.core.series import Floats, sigmoid
from matchreel.models.catalog import BACKBONE
from matchreel.models.devices import cpu_has_bfloat16, torch_device
from matchreel.models.files import Models
from matchreel.models.hub import hub_file
from matchreel.models.networks import forward, with_weights
from matchreel.models.windows import WINDOW_S

PART = "video_cnn.safetensors"
EMBEDDING_SIZE = 512
_IMAGENET_GREY, _IMAGENET_SPREAD = 114.5, 57.6
# The maps of more stacks would spill out of a CPU's cache.
_BATCH_STACKS = {"cpu": 8, "cuda": 256}

Weights = dict[str, torch.Tensor]


def for_grey_stack(kernels: torch.Tensor) -> torch.Tensor:
    """The paper's equation 3: each frame's kernel is the mean of the red, green and blue ones."""
    return kernels.mean(dim=1, keepdim=True).repeat(1, WINDOW_S, 1, 1)


def _convolution(weights: Weights, name: str, norm: str, stride: int = 1) -> nn.Conv2d:
    """A frozen convolution with its batch norm folded in."""
    outputs, inputs, size, _ = weights[f"{name}.weight"].shape
    mean, variance, scale, shift = (
        weights[f"{norm}.{field}"] for field in ("running_mean", "running_var", "weight", "bias")
    )
    layer = nn.Conv2d(inputs, outputs, size, stride, size // 2, device="meta")
    layer.weight, layer.bias = fuse_conv_bn_weights(
        weights[f"{name}.weight"], None, mean, variance, 1e-5, scale, shift
    )
    return layer.requires_grad_(False)


class _Block(nn.Module):
    def __init__(self, weights: Weights, name: str) -> None:
        super().__init__()
        shrinks = f"{name}.downsample.0.weight" in weights
        self.first = _convolution(weights, f"{name}.conv1", f"{name}.bn1", 2 if shrinks else 1)
        self.second = _convolution(weights, f"{name}.conv2", f"{name}.bn2")
        self.shortcut = (
            _convolution(weights, f"{name}.downsample.0", f"{name}.downsample.1", 2)
            if shrinks
            else nn.Identity()
        )

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        return self.second(self.first(maps).relu_()).add_(self.shortcut(maps)).relu_()


@cache
def _backbone() -> nn.Module:
    """ResNet-18 without its last layer."""
    weights = load_file(hub_file(BACKBONE, "model.safetensors"))
    weights["conv1.weight"] = for_grey_stack(weights["conv1.weight"])
    network = nn.Sequential(
        _convolution(weights, "conv1", "bn1", 2),
        nn.MaxPool2d(3, 2, 1),
        nn.ReLU(),
        *(_Block(weights, f"layer{layer}.{block}") for layer in (1, 2, 3, 4) for block in (0, 1)),
        nn.AdaptiveAvgPool2d(1),
        nn.Flatten(),
    )
    device = torch_device()
    precision = torch.bfloat16 if device == "cpu" and cpu_has_bfloat16() else torch.float32
    return network.to(device, precision, memory_format=torch.channels_last).eval()


def embed(stacks: NDArray[np.uint8]) -> Floats:
    """From [stacks, 5, height, width] to [stacks, 512]."""
    # Five channels now add up where three did, so the scale keeps the sums as the backbone learnt them.
    scaled = (torch.tensor(stacks).float() - _IMAGENET_GREY) * (3 / WINDOW_S / _IMAGENET_SPREAD)
    return forward(_backbone(), scaled, _BATCH_STACKS[torch_device()])


def new_head() -> nn.Module:
    return nn.Sequential(
        nn.BatchNorm1d(EMBEDDING_SIZE, 1e-2, affine=False), nn.Linear(EMBEDDING_SIZE, 1), nn.Flatten(0)
    )


def score_embeddings(embeddings: Floats, models: Models) -> Floats:
    return sigmoid(forward(with_weights(new_head(), models.read(PART)), torch.tensor(embeddings)))
