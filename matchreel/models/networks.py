"""What the two CNNs share: their weights as safetensors, and running them."""

import numpy as np
import torch
from safetensors.torch import save
from torch import nn

from matchreel.core.batching import in_batches
from matchreel.core.series import Floats
from matchreel.errors import InvalidInput
from matchreel.models.devices import torch_device
from matchreel.models.trees import load_arrays


def weights_of(network: nn.Module) -> bytes:
    return save({name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()})


def with_weights(network: nn.Module, content: bytes) -> nn.Module:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in load_arrays(content).items()})
    except (RuntimeError, TypeError) as error:
        raise InvalidInput("the model has a damaged part: its weights do not fit the network") from error
    return network.to(torch_device()).eval()


def forward(network: nn.Module, inputs: torch.Tensor, batch_size: int | None = None) -> Floats:
    """In half precision on CUDA. By default, all the inputs are one batch for as long as memory lasts."""
    device, precision = torch_device(), next(network.parameters()).dtype

    def run(places: list[int]) -> list[Floats]:
        batch = inputs[places[0] : places[-1] + 1].to(device, precision)
        with torch.inference_mode(), torch.autocast(device, torch.float16, enabled=device == "cuda"):
            return list(np.asarray(network(batch).float().cpu()))

    return np.array(in_batches(run, list(range(len(inputs))), batch_size or len(inputs)))
