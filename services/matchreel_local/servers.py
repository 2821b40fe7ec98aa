"""A Postgres and a Redis of our own: on loopback, and behind passwords that only this user can read."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import Any

import psycopg

from matchreel_local.process import LOOPBACK, Process, StartFailed, free_port, is_listening, write_private
from matchreel_local.programs import postgres_folder, redis_program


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
