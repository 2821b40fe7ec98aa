"""What an operator sets for a machine, through MATCHREEL_* variables."""

import os
from functools import lru_cache
from pathlib import Path
from typing import Literal

from platformdirs import user_cache_path, user_config_path, user_data_path
from pydantic import Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        frozen=True, env_prefix="MATCHREEL_", env_ignore_empty=True, protected_namespaces=()
    )

    model_dir: Path = Field(default_factory=lambda: user_cache_path("matchreel") / "models")
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("matchreel") / "stages")
    cache_limit_gb: PositiveFloat = 10
    sports_dir: Path = Field(default_factory=lambda: user_config_path("matchreel") / "sports")
    data_dir: Path = Field(default_factory=lambda: user_data_path("matchreel"))
    device: Literal["auto", "cpu", "cuda"] = "auto"
    threads: PositiveInt = Field(default_factory=_usable_cores)
    max_duration_s: PositiveFloat = 24 * 3600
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
