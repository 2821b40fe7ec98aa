"""Finds the system's Postgres and Redis."""

import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from matchreel.errors import MissingProgram

_POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def postgres_folder(major: str | None = None) -> Path:
    """The folder of `postgres` and `initdb`. Data opens only with the major version that made it."""
    for folder in _candidates():
        if (folder / "initdb").exists() and (major is None or _major(folder) == major):
            return folder
    wanted = f"Postgres {major}, which made this data folder," if major else "Postgres"
    raise MissingProgram(f"{wanted} is not installed: `apt install postgresql` or `brew install postgresql`")


def redis_program() -> str:
    if program := shutil.which("redis-server") or shutil.which("valkey-server"):
        return program
    raise MissingProgram("Redis is not installed: `apt install redis-server` or `brew install redis`")


def _candidates() -> Iterator[Path]:
    if on_path := shutil.which("initdb"):
        yield Path(on_path).resolve().parent
    if pg_config := shutil.which("pg_config"):
        yield Path(
            subprocess.run([pg_config, "--bindir"], capture_output=True, text=True).stdout.strip() or "/"
        )
    for pattern in _POSTGRES_FOLDERS:
        yield from sorted(Path("/").glob(pattern), reverse=True)


def _major(folder: Path) -> str:
    banner = subprocess.run([folder / "postgres", "--version"], capture_output=True, text=True).stdout
    return banner.partition(") ")[2].partition(".")[0]
