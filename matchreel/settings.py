"""What an operator sets for a machine, through MATCHREEL_* variables."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path, user_config_path, user_data_path
from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from matchreel.choices import WhisperSize


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that this process may run on, or fewer if its container has a CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *map(math.ceil, _cpu_quotas(root))])


def _cpu_quotas(root: Path) -> Iterator[float]:
    """In cores, of this process's control group and each one above it, by cgroup v2 and v1."""
    memberships = root / "proc/self/cgroup"
    for line in memberships.read_text().splitlines() if memberships.exists() else ():
        _, controllers, group = line.split(":", 2)
        for level in (Path(group.lstrip("/")), *Path(group.lstrip("/")).parents):
            folder = root / "sys/fs/cgroup" / controllers / level
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            with suppress(OSError, ValueError):  # No limit is no file, "max" or -1.
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield quota / period


def comma_separated(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        frozen=True, env_prefix="MATCHREEL_", env_ignore_empty=True, protected_namespaces=()
    )

    model_dir: Path = Field(default_factory=lambda: user_cache_path("matchreel") / "models")
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("matchreel") / "stages")
    cache_limit_gb: PositiveFloat = 10
    cut_cache_gb: NonNegativeFloat = 2
    sports_dir: Path = Field(default_factory=lambda: user_config_path("matchreel") / "sports")
    data_dir: Path = Field(default_factory=lambda: user_data_path("matchreel"))
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = Field(default_factory=usable_cores)
    whisper_sizes: Annotated[tuple[WhisperSize, ...], NoDecode, BeforeValidator(comma_separated)] = ()
    max_duration_s: PositiveFloat = 24 * 3600
    stream_silence_s: PositiveFloat = 60
    max_pixels: PositiveInt = 8192 * 4320
    max_streams: PositiveInt = 100
    ffmpeg_timeout_s: PositiveFloat = 6 * 3600


def get_settings() -> Settings:
    """Parsed once, and again only if a program changes the variables between its calls."""
    names = [name for name in os.environ if name.upper().startswith(("MATCHREEL_", "XDG_", "HOME"))]
    return _parse(tuple((name, os.environ[name]) for name in names))


@lru_cache(maxsize=1)
def _parse(_variables: tuple[tuple[str, str], ...]) -> Settings:
    return Settings()
