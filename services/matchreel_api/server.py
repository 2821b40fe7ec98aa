"""Runs a WSGI app under gunicorn."""

from collections.abc import Callable
from typing import Any

from gunicorn.app.base import BaseApplication
from gunicorn.glogging import Logger

from matchreel_store.logs import log_as_json


class _JsonLogger(Logger):
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True


class Server(BaseApplication):
    def __init__(self, create_app: Callable[[], Any], host: str, port: int, processes: int) -> None:
        self._create_app = create_app
        self._config = {
            "bind": f"[{host}]:{port}" if ":" in host else f"{host}:{port}",
            "workers": processes,
            "worker_class": "gthread",
            "threads": 8,
            # Nothing connects at import, so the forks share no socket.
            "preload_app": True,
            "graceful_timeout": 10,
            # Longer than pollers and load balancers keep theirs, or a request would race with the close.
            "keepalive": 75,
            # The most that gunicorn allows. A search in another alphabet takes nine bytes for a letter.
            "limit_request_line": 8190,
            "logger_class": _JsonLogger,
            "control_socket_disable": True,
        }
        log_as_json()
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._config.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        return self._create_app()
