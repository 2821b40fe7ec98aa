"""How both CNNs are trained: balanced sampling, and early stopping on examples kept back."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.datasets.examples import Example, balancing_weights, labels_of
from matchreel.evaluation.folds import fold_masks
from matchreel.models.devices import torch_device
from matchreel.models.networks import forward, weights_of

MOST_EPOCHS = 60
PATIENCE = 10
VALIDATE_ONE_IN = 6
_BATCH = 32

Draw = Callable[[NDArray[np.intp]], torch.Tensor]
"""From examples' positions to a batch of inputs, varied at random."""


def train_loop(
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
    labels, training_weights = labels_of(examples), balancing_weights(examples) * ~validating

    def balanced(weights: Floats) -> tuple[torch.Tensor, torch.Tensor]:
        shares = [weights * (labels == label) for label in (False, True)]
        places = np.concatenate([random.choice(len(labels), _BATCH // 2, p=it / it.sum()) for it in shares])
        return draw(places), torch.tensor(labels[places]).float()

    # Unweighted, or a small group's one or two examples would decide when to stop.
    checks = [balanced(validating * 1.0) for _ in range(min(16, 2 + int(validating.sum()) // 4))]
    optimiser = torch.optim.AdamW(network.to(device).parameters(), learning_rate, weight_decay=0.1)
    # On so few examples the weights swing from step to step; their moving average does not.
    averaged = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True).eval()
    best_loss, best_epoch, best = np.inf, 0, b""
    for epoch in range(MOST_EPOCHS):
        on_progress(epoch / MOST_EPOCHS)
        for _ in range(max(4, len(examples) // _BATCH)):
            inputs, targets = balanced(training_weights)
            optimiser.zero_grad()
            # Soft targets: a clip's label is not true of every window in it.
            binary_cross_entropy_with_logits(
                network(inputs.to(device)), 0.05 + 0.9 * targets.to(device)
            ).backward()
            optimiser.step()
            averaged.update_parameters(network)
        loss = sum(
            float(binary_cross_entropy_with_logits(torch.tensor(forward(averaged, inputs)), targets))
            for inputs, targets in checks
        )
        if loss < best_loss:
            best_loss, best_epoch, best = loss, epoch, weights_of(averaged.module)
        elif epoch - best_epoch >= PATIENCE:
            break
    return best


def validation_mask(examples: Sequence[Example]) -> NDArray[np.bool_]:
    """Those that decide when to stop: whole groups if there are enough, or else the last of each."""
    labels = labels_of(examples)
    folds = fold_masks([example.group for example in examples], VALIDATE_ONE_IN)
    if len(folds) == VALIDATE_ONE_IN and len(set(labels[folds[-1]])) == len(set(labels[~folds[-1]])) == 2:
        return folds[-1]
    runs = defaultdict(list)
    for place, example in enumerate(examples):
        runs[example.group, example.highlight].append(place)
    mask = np.zeros(len(examples), bool)
    for places in runs.values():
        mask[places[len(places) - len(places) // VALIDATE_ONE_IN :]] = True
    for label in {True, False} - set(labels[mask]):
        mask[np.flatnonzero(labels == label)[-1]] = True
    return mask
