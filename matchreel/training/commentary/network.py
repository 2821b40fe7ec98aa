"""Trains one network on random excerpts of commentary, with a transcriber's errors added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats, log_odds
from matchreel.models.commentary.curves import CURVES
from matchreel.models.commentary.network import BIN_S, Network
from matchreel.models.commentary.words import Words
from matchreel.models.devices import cpu_has_bfloat16, torch_device
from matchreel.training.commentary.asr_noise import AsrNoise
from matchreel.training.commentary.targets import ALL_CURVES

_BATCH_S = 3072
# Mostly long enough to reach the kick-off after a goal; sometimes as short as a user's clip.
_EXCERPTS_S = (384, 384, 192, 384, 384, 96, 384, 48)
# This share of them ends seconds after a goal, as a stream's latest words do.
_CUT_SHORT, _LOOK_AHEAD_S = 0.03, (3, 20)
_MOST_ERRORS = 0.6
_RATE, _DECAY = 5e-3, 0.1
_WARM_UP_STEPS = 60


@dataclass(frozen=True)
class EncodedTranscript:
    """One recording, ready to learn from."""

    words: Words
    targets: Floats
    """[bin, curve]"""
    weights: Floats
    """[curve]"""
    goals_s: tuple[float, ...]


def train_network(
    transcripts: Sequence[EncodedTranscript],
    vectors: Floats,
    add_noise: AsrNoise,
    *,
    passes: float,
    seed: int,
    on_progress: OnProgress,
) -> dict[str, torch.Tensor]:
    """Returns its weights. It runs on CUDA where there is a card."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    device = torch_device()
    in_bfloat16 = device == "cuda" or cpu_has_bfloat16()
    table = torch.from_numpy(vectors).to(device, torch.bfloat16 if in_bfloat16 else torch.float32)
    network = Network(table, ALL_CURVES).to(device)
    bins = sum(len(transcript.targets) for transcript in transcripts)
    with torch.no_grad():
        base_rates = sum(transcript.targets.sum(axis=0) for transcript in transcripts) / bins
        network.curves.bias.copy_(torch.from_numpy(log_odds(base_rates)))
        network.curves.weight.mul_(0.3)
    steps = max(1, round(passes * bins * BIN_S / _BATCH_S))
    optimizers = _optimizers(network)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / 0.7)
        )
        for optimizer in optimizers
    ]
    for step in range(steps):
        length_s = _EXCERPTS_S[step % len(_EXCERPTS_S)]
        chosen = random.integers(len(transcripts), size=_BATCH_S // length_s)
        batch = [_excerpt(transcripts[place], length_s, random) for place in chosen.tolist()]
        heard = [add_noise(it.words, random.uniform(0, _MOST_ERRORS), random) for it in batch]
        with torch.autocast(device, torch.bfloat16, enabled=in_bfloat16):
            predicted = network([it.excerpt(0, length_s) for it in heard], length_s)
        wanted, weights = (
            torch.from_numpy(np.stack(rows)).to(device, non_blocking=True)
            for rows in ([it.targets for it in batch], [it.weights for it in batch])
        )
        losses = functional.binary_cross_entropy_with_logits(predicted, wanted, reduction="none")
        network.zero_grad()
        (losses.mean(dim=1) * weights).sum(dim=1).mean().backward()
        for stepper in (*optimizers, *schedules):
            stepper.step()
        if step % 20 == 0:
            on_progress(step / steps)
    learnt = network.cpu().state_dict()
    return learnt | {name: learnt[name][:CURVES].clone() for name in ("curves.weight", "curves.bias")}


def _optimizers(network: Network) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices: it gets as far as Adam does in a fraction of the passes."""
    hidden: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for name, weights in network.named_parameters():
        is_hidden = weights.ndim == 2 and not name.startswith(("manner", "curves"))
        (hidden if is_hidden else others).append(weights)
    return [
        torch.optim.Muon(hidden, _RATE, _DECAY, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, _RATE, betas=(0.9, 0.99), weight_decay=_DECAY, fused=True),
    ]


def _excerpt(transcript: EncodedTranscript, length_s: int, random: np.random.Generator) -> EncodedTranscript:
    bins, available = length_s // BIN_S, len(transcript.targets)
    # Drawn past both ends and pulled back, so that the first and last minutes are seen as often as the rest.
    first = max(0, min(int(random.integers(-bins // 2, max(available - bins // 2, 1))), available - bins))
    if transcript.goals_s and random.random() < _CUT_SHORT:
        end_s = random.choice(transcript.goals_s) + random.uniform(*_LOOK_AHEAD_S)
        first = max(0, int(end_s // BIN_S) - bins)
    words = transcript.words.excerpt(first * BIN_S, first * BIN_S + length_s)
    targets = transcript.targets[first : first + bins]
    if length_s == min(_EXCERPTS_S) or random.random() < 0.15:
        words = words.without_past()
    return replace(transcript, words=words, targets=np.pad(targets, ((0, bins - len(targets)), (0, 0))))
