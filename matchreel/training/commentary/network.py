"""Trains one network on random excerpts of commentary, with a transcriber's errors added."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch.nn import functional

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats, log_odds
from matchreel.models.commentary.network import BIN_S, FOOTBALL, Network, Shape
from matchreel.models.commentary.words import Words
from matchreel.models.devices import cpu_has_bfloat16, torch_device
from matchreel.training.commentary.asr_noise import AsrNoise

_WARM_UP_STEPS = 60
_CUT_SHORT_S = (3, 20)


@dataclass(frozen=True)
class Regime:
    """How a network is trained."""

    batch_s: int = 3072
    excerpts_s: tuple[int, ...] = (384, 384, 384, 384, 384, 384, 384, 48)
    """Mostly long enough to reach the kick-off after a goal; sometimes as short as a user's clip."""
    most_errors: float = 0.45
    rate: float = 5e-3
    decay: float = 0.1
    dropout: float = 0.1
    cut_short: float = 0
    """The share of excerpts that end seconds after a key moment, as a stream's latest words do."""
    stretch: float = 0
    teaching: float = 0


PLAIN = Regime()


@dataclass(frozen=True)
class EncodedTranscript:
    """One recording, ready to learn from."""

    words: Words
    targets: Floats
    """[bin, curve]"""
    weights: Floats
    """[curve]"""
    key_moments_s: tuple[float, ...] = ()


def train_network(
    transcripts: Sequence[EncodedTranscript],
    vectors: Floats,
    add_noise: AsrNoise,
    *,
    passes: float,
    seed: int,
    on_progress: OnProgress,
    shape: Shape = FOOTBALL,
    regime: Regime = PLAIN,
) -> dict[str, torch.Tensor]:
    """Returns its weights. It runs on CUDA where there is a card."""
    random = np.random.default_rng(seed)
    torch.manual_seed(seed)
    device = torch_device()
    in_bfloat16 = device == "cuda" or cpu_has_bfloat16()
    table = torch.from_numpy(vectors).to(device, torch.bfloat16 if in_bfloat16 else torch.float32)
    network = Network(table, shape, regime.dropout).to(device)
    bins = sum(len(transcript.targets) for transcript in transcripts)
    with torch.no_grad():
        base_rates = sum(transcript.targets.sum(axis=0) for transcript in transcripts) / bins
        network.curves.bias.copy_(torch.from_numpy(log_odds(base_rates)))
        network.curves.weight.mul_(0.3)
    steps = max(1, round(passes * bins * BIN_S / regime.batch_s))
    optimizers = _optimizers(network, regime.rate, regime.decay)
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / _WARM_UP_STEPS, 1, (1 - step / steps) / 0.7)
        )
        for optimizer in optimizers
    ]
    if regime.teaching:
        teacher = Network(table, shape).to(device).eval().requires_grad_(False)
        teacher.load_state_dict(network.state_dict())
    for step in range(steps):
        length_s = regime.excerpts_s[step % len(regime.excerpts_s)]
        chosen = random.integers(len(transcripts), size=regime.batch_s // length_s)
        batch = [_excerpt(transcripts[place], length_s, regime, random) for place in chosen.tolist()]
        heard = [add_noise(it.words, random.uniform(0, regime.most_errors), random) for it in batch]
        with torch.autocast(device, torch.bfloat16, enabled=in_bfloat16):
            predicted = network([it.excerpt(0, length_s) for it in heard], length_s)
        wanted, weights = (
            torch.from_numpy(np.stack(rows)).to(device, non_blocking=True)
            for rows in ([it.targets for it in batch], [it.weights for it in batch])
        )
        if regime.teaching:
            torch._foreach_lerp_(
                list(teacher.parameters()), [it.detach() for it in network.parameters()], 0.01
            )
            with torch.autocast(device, torch.bfloat16, enabled=in_bfloat16):
                taught = teacher([it.words for it in batch], length_s).sigmoid()
            wanted = wanted.lerp(taught, regime.teaching * min(1, 4 * step / steps))
        losses = functional.binary_cross_entropy_with_logits(predicted, wanted, reduction="none")
        network.zero_grad()
        (losses.mean(dim=1) * weights).sum(dim=1).mean().backward()
        for stepper in (*optimizers, *schedules):
            stepper.step()
        if step % 20 == 0:
            on_progress(step / steps)
    return network.cpu().state_dict()


def _optimizers(network: Network, rate: float, decay: float) -> list[torch.optim.Optimizer]:
    """Muon for the hidden matrices: it gets as far as Adam does in a fraction of the passes."""
    hidden: list[torch.Tensor] = []
    others: list[torch.Tensor] = []
    for name, weights in network.named_parameters():
        is_hidden = weights.ndim == 2 and not name.startswith(("manner", "curves"))
        (hidden if is_hidden else others).append(weights)
    return [
        torch.optim.Muon(hidden, rate, decay, momentum=0.9, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, rate, betas=(0.9, 0.99), weight_decay=decay, fused=True),
    ]


def _excerpt(
    transcript: EncodedTranscript, length_s: int, regime: Regime, random: np.random.Generator
) -> EncodedTranscript:
    bins, available = length_s // BIN_S, len(transcript.targets)
    # Drawn past both ends and pulled back, so that the first and last minutes are seen as often as the rest.
    first = max(0, min(int(random.integers(-bins // 2, max(available - bins // 2, 1))), available - bins))
    if transcript.key_moments_s and random.random() < regime.cut_short:
        end_s = random.choice(transcript.key_moments_s) + random.uniform(*_CUT_SHORT_S)
        first = max(0, int(end_s // BIN_S) - bins)
    if regime.stretch:
        k = np.exp(random.uniform(-regime.stretch, regime.stretch))
        words = transcript.words.excerpt(first * BIN_S, first * BIN_S + length_s * k)
        words = replace(words, time_s=words.time_s / k).excerpt(0, length_s)
        at = first + ((np.arange(bins) + 0.5) * k).astype(int)
        targets = transcript.targets[at[at < available]]
    else:
        words = transcript.words.excerpt(first * BIN_S, first * BIN_S + length_s)
        targets = transcript.targets[first : first + bins]
    if length_s == min(regime.excerpts_s) or random.random() < 0.15:
        words = words.without_past()
    return replace(transcript, words=words, targets=np.pad(targets, ((0, bins - len(targets)), (0, 0))))
