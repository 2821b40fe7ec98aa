"""What an operator sets for the service, through MATCHREEL_* variables."""

import os
import tempfile
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, IPvAnyNetwork, NonNegativeFloat, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from matchreel.choices import WhisperSize
from matchreel.errors import InvalidInput
from matchreel.options import Options
from matchreel.settings import comma_separated, get_settings

_HttpAddress = Annotated[str, Field(pattern=r"^https?://")]
_SMALL_WHISPER_SIZES: tuple[WhisperSize, ...] = ("tiny", "base", "small")


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="MATCHREEL_", env_ignore_empty=True, extra="ignore", hide_input_in_errors=True
    )

    database_url: str | None = Field(default=None, repr=False, pattern=r"^postgres(ql)?(\+\w+)?://")
    redis_url: str | None = Field(default=None, repr=False, pattern=r"^rediss?://")
    s3_bucket: str | None = None
    s3_endpoint: _HttpAddress | None = None
    s3_public_endpoint: _HttpAddress | None = None
    objects_dir: Path | None = None
    events_queue_url: _HttpAddress | None = None
    flower_password: str | None = Field(default=None, repr=False)
    metrics_token: str | None = Field(default=None, repr=False)
    scratch_dir: Path = Path(tempfile.gettempdir())

    max_upload_bytes: PositiveInt = 10**12
    max_queued_jobs: PositiveInt = 10_000
    max_live_streams: PositiveInt = 4
    requests_per_minute: PositiveInt = 12_000
    jobs_at_once: PositiveInt = 64
    retention_days: PositiveFloat | None = None
    webhook_networks: Annotated[list[IPvAnyNetwork], NoDecode, BeforeValidator(comma_separated)] = []

    lease_s: PositiveFloat = 20
    step_timeout_s: PositiveFloat = 3 * 3600
    max_faults: PositiveInt = 5
    stop_grace_s: NonNegativeFloat = 20

    def required(self, name: str) -> str:
        if value := getattr(self, name):
            return value
        raise InvalidInput(f"MATCHREEL_{name.upper()} is not set: set it, or start `matchreel serve`")


@cache
def service_settings() -> ServiceSettings:
    """From the environment or, where that names no database, from a running `matchreel serve`."""
    if os.environ.get("MATCHREEL_DATABASE_URL"):
        return ServiceSettings()
    return ServiceSettings(_env_file=get_settings().data_dir / "service.env")


def offered_whisper_sizes() -> tuple[WhisperSize, ...]:
    return get_settings().whisper_sizes or _SMALL_WHISPER_SIZES


def check_whisper_size(options: Options) -> None:
    """Workers are shared, and fetch whichever size a job names."""
    allowed = offered_whisper_sizes()
    if options.whisper and options.whisper not in allowed:
        raise InvalidInput(
            f"this service does not offer Whisper {options.whisper}: choose among {', '.join(allowed)}, "
            "or ask its operator to add it to MATCHREEL_WHISPER_SIZES"
        )
