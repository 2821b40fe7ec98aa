"""The releases that matchreel was measured with, and the SHA-256 of each one's model.safetensors."""

from typing import NamedTuple


class Pin(NamedTuple):
    revision: str
    sha256: str


PINS: dict[str, Pin] = {}
