"""Della Santa and Lalli's audio model: a small CNN on the mel-spectrogram of 5 s of sound."""

from functools import cache, lru_cache

import numpy as np
import torch
from torch import nn

from matchreel.core.series import Floats, sigmoid
from matchreel.media.audio import SAMPLE_RATE
from matchreel.models.files import Models
from matchreel.models.networks import forward, with_weights
from matchreel.models.windows import QUIET_DB

PART = "audio_cnn.safetensors"
MEL_BANDS = 64
FRAMES_PER_S = 25
_FFT_LENGTH = 1024


class AudioCnn(nn.Module):
    """From mel power [batch, bands, frames] to log-odds [batch]."""

    def __init__(self) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        for inputs, outputs in ((1, 16), (16, 24), (24, 32), (32, 48)):
            convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
            layers += [convolution, nn.MaxPool2d(2), nn.BatchNorm2d(outputs), nn.ReLU()]
        self.encoder = nn.Sequential(*layers).to(memory_format=torch.channels_last)
        self.head = nn.Sequential(nn.Dropout(0.3), nn.Linear(48 * 4, 32), nn.ReLU(), nn.Linear(32, 1))

    def forward(self, power: torch.Tensor) -> torch.Tensor:
        # Relative to the window's own mean, so that gain changes nothing: loudness is another signal.
        relative = power / (power.mean(dim=(1, 2), keepdim=True) + 1e-12)
        maps = self.encoder(torch.log(relative + 1e-4)[:, None] / 4 + 1)
        return self.head(maps.mean(dim=3).flatten(1))[:, 0]


def mel_power(samples: Floats) -> torch.Tensor:
    """[..., bands, frames]"""
    hop, window = SAMPLE_RATE // FRAMES_PER_S, torch.hann_window(_FFT_LENGTH)
    spectrum = torch.stft(torch.tensor(samples).float(), _FFT_LENGTH, hop, window=window, return_complex=True)
    return _mel_filters() @ (spectrum.real**2 + spectrum.imag**2)[..., : samples.shape[-1] // hop]


@cache
def _mel_filters() -> torch.Tensor:
    mels = np.log1p(np.fft.rfftfreq(_FFT_LENGTH, 1 / SAMPLE_RATE) / 700)
    centres, step = np.linspace(np.log1p(100 / 700), np.log1p(7000 / 700), MEL_BANDS, retstep=True)
    return torch.tensor(np.maximum(0, 1 - abs(mels - centres[:, None]) / step)).float()


@lru_cache(maxsize=2)
def _network(weights: bytes) -> nn.Module:
    return with_weights(AudioCnn(), weights)


def score_sounds(sounds: Floats, models: Models) -> Floats:
    """0 to 1 for each row of 5 s of levelled samples."""
    scores = sigmoid(forward(_network(models.read(PART)), mel_power(sounds)))
    return np.where(sounds.var(axis=1) > 10 ** (QUIET_DB / 10), scores, 0)
