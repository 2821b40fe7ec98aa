"""How both CNNs are trained: balanced sampling, and early stopping on examples kept back."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits

from matchreel.devices import torch_device
from matchreel.pipeline.context import OnProgress
from matchreel.signals.networks import forward, weights_of
from matchreel.training.examples import Example, balancing_weights, labels_of

MOST_EPOCHS = 40
PATIENCE = 8
_BATCH = 32

Draw = Callable[[NDArray[np.intp]], torch.Tensor]
"""From examples' positions to a batch of inputs, varied at random."""


def descend(
    network: nn.Module,
    examples: Sequence[Example],
    validating: NDArray[np.bool_],
    draw: Draw,
    *,
    learning_rate: float,
    random: np.random.Generator,
    on_progress: OnProgress,
) -> bytes:
    """The weights of the epoch with the least validation loss."""
    device = torch_device()
    labels, weights = labels_of(examples), balancing_weights(examples)

    def balanced(among: NDArray[np.bool_], count: int) -> tuple[torch.Tensor, torch.Tensor]:
        shares = [weights * (among & (labels == label)) for label in (False, True)]
        places = np.concatenate([random.choice(len(labels), count // 2, p=it / it.sum()) for it in shares])
        return draw(places), torch.tensor(labels[places]).float()

    checks = [balanced(validating, _BATCH) for _ in range(min(16, 2 + validating.sum() // 16))]
    optimiser = torch.optim.AdamW(network.to(device).parameters(), learning_rate, weight_decay=0.1)
    best_loss, best_epoch, best = np.inf, 0, b""
    for epoch in range(MOST_EPOCHS):
        on_progress(epoch / MOST_EPOCHS)
        network.train()
        for _ in range(max(4, len(examples) // _BATCH)):
            inputs, targets = balanced(~validating, _BATCH)
            optimiser.zero_grad()
            # Soft targets: a clip's label is not true of every window in it.
            binary_cross_entropy_with_logits(
                network(inputs.to(device)), 0.05 + 0.9 * targets.to(device)
            ).backward()
            optimiser.step()
        network.eval()
        loss = sum(
            float(binary_cross_entropy_with_logits(torch.tensor(forward(network, inputs)), targets))
            for inputs, targets in checks
        )
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, weights_of(network)
        elif epoch - best_epoch >= PATIENCE:
            break
    return best
