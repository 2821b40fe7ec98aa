"""A Postgres and a Redis of our own: on loopback, and behind passwords that only this user can read."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg

from matchreel.errors import MissingProgram
from matchreel_local.process import LOOPBACK, Process, StartFailed, free_port, is_listening, write_private

_POSTGRES_FOLDERS = (
    "usr/lib/postgresql/*/bin",
    "usr/pgsql-*/bin",
    "opt/homebrew/opt/postgresql*/bin",
    "usr/local/opt/postgresql*/bin",
)


def kept_secret(path: Path) -> str:
    if not path.exists() or not path.stat().st_size:
        write_private(path, secrets.token_hex(24))
    return path.read_text()


def own_postgres(data_dir: Path) -> tuple[Process, str]:
    """The server, not yet started, and its address."""
    home = data_dir / "postgres"
    home.mkdir(mode=0o700, exist_ok=True)
    password = kept_secret(home / "password")
    seen_home, as_user = _as_unprivileged(home)
    if not (home / "data").exists():
        _initialise(home, seen_home, as_user)
    programs = postgres_folder((home / "data" / "PG_VERSION").read_text().strip())
    port = free_port()
    url = f"postgresql://matchreel:{password}@{LOOPBACK}:{port}/postgres"

    def is_ready() -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(url, connect_timeout=2):
            return True
        return False

    arguments: list[Any] = [
        programs / "postgres",
        "-D",
        seen_home / "data",
        "-h",
        LOOPBACK,
        "-p",
        str(port),
        "-k",
        "",
    ]
    # A statement that fails would otherwise be logged with its values.
    arguments += ["-c", "log_error_verbosity=terse", "-c", "max_connections=200"]
    log_file = data_dir / "logs" / "postgres.log"
    return Process("postgres", arguments, log_file, is_ready, signal.SIGINT, as_user), url


def own_redis(data_dir: Path) -> tuple[Process, str]:
    """It saves nothing: Postgres knows every message that matters."""
    password, port, config = secrets.token_hex(24), free_port(), data_dir / "redis.conf"
    write_private(config, f'bind {LOOPBACK}\nport {port}\nrequirepass {password}\nsave ""\ndatabases 64\n')
    process = Process(
        "redis",
        [redis_program(), config],
        data_dir / "logs" / "redis.log",
        lambda: is_listening(port),
        popen_options={"cwd": data_dir},
    )
    return process, f"redis://:{password}@{LOOPBACK}:{port}/0"


def _as_unprivileged(home: Path) -> tuple[Path, dict[str, Any]]:
    """Postgres will not run as root. Returns the path by which it reaches `home`, and Popen's options."""
    options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "LC_ALL": "C"}}
    if os.geteuid() != 0:
        return home, options
    try:
        user = pwd.getpwnam("postgres")
    except KeyError:
        user = pwd.getpwnam("nobody")
    for path in (home, home / "password"):
        os.chown(path, user.pw_uid, user.pw_gid, follow_symlinks=False)
    # That user may not pass through the folders above, such as /root. An open descriptor leads straight in.
    descriptor = os.open(home, os.O_RDONLY)
    options |= {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": [], "pass_fds": [descriptor]}
    return Path(f"/proc/self/fd/{descriptor}"), options


def _initialise(home: Path, seen_home: Path, as_user: dict[str, Any]) -> None:
    """In a folder of another name, so that an interrupted start leaves no half-made database."""
    shutil.rmtree(home / "draft", ignore_errors=True)
    initdb: list[Any] = [
        postgres_folder() / "initdb",
        "-D",
        seen_home / "draft",
        "--pwfile",
        seen_home / "password",
    ]
    flags = ["--username=matchreel", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
    done = subprocess.run([*initdb, *flags], capture_output=True, text=True, **as_user)
    if done.returncode:
        raise StartFailed(f"initdb failed: {done.stderr.strip()}")
    (home / "draft").rename(home / "data")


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
