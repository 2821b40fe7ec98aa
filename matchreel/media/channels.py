"""From any set of channels to two, with no channel's sound lost."""

from typing import Any

import numpy as np

from matchreel.core.series import Floats

# Stereo is mostly what its channels share. When their difference is this much stronger, one is inverted.
_INVERTED_POWER = 2
HALF_POWER = 0.5**0.5


def as_stereo(stream: Any, track: dict[str, Any], sample_rate: int) -> Any:
    if "side" in track:
        stream = stream.filter("pan", args=f"stereo|c{int(track['side'] == 'right')}=c0")
    elif track["channels"] > 2 and track.get("channel_layout", "unknown") == "unknown":
        # ffmpeg would guess a layout and drop the channel that it takes for the subwoofer, or give up.
        others = "".join(f"+{HALF_POWER:.4f}*c{place}" for place in range(2, track["channels"]))
        stream = stream.filter("aformat", sample_fmts="fltp").filter(
            "pan", args=f"stereo|c0=c0{others}|c1=c1{others}"
        )
    return stream.filter("aformat", sample_fmts="flt", sample_rates=sample_rate, channel_layouts="stereo")


def in_phase(stereo: Floats) -> Floats:
    """[samples, 2]. A miswired cable inverts one channel, and a mono mix would then cancel the sound."""
    left, right = stereo.T
    inverted = (left - right).var() > _INVERTED_POWER * (left + right).var()
    return stereo * np.array([1, -1], np.float32) if inverted else stereo
