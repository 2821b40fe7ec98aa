"""The faults of the chaos run. Each is a block: the fault holds inside it, and has ended after it."""

import json
import random
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

import psutil
from redis import Redis, RedisError

from benchmarks.service.caller import eventually
from benchmarks.service.deployment import Deployment
from matchreel_local.process import Process

Fault = Callable[[Deployment, random.Random], AbstractContextManager[None]]


def _busy_worker(service: Deployment, chance: random.Random) -> Process:
    """One that holds a lease, if any does."""
    workers = [process for process in service.processes if process.name.startswith("worker")]
    holders = {name for (name,) in service.sql("SELECT worker FROM steps WHERE state = 'running'")}
    busy = [worker for worker in workers if any(name.endswith(f"-{worker.pid}") for name in holders)]
    return (busy or workers)[chance.randrange(60) % len(busy or workers)]


def _kill_children(process: Process) -> None:
    for child in psutil.Process(process.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            child.kill()


@contextmanager
def _killed(process: Process) -> Iterator[None]:
    """With SIGKILL, children and all; and then started again, as a supervisor would."""
    psutil.Process(process.pid).suspend()
    _kill_children(process)
    process.finish(timeout_s=0)
    yield
    process.start()
    process.wait_until_ready()


def kill_worker(service: Deployment, chance: random.Random) -> AbstractContextManager[None]:
    return _killed(_busy_worker(service, chance))


@contextmanager
def kill_worker_children(service: Deployment, chance: random.Random) -> Iterator[None]:
    _kill_children(_busy_worker(service, chance))
    yield


def _rendering(service: Deployment) -> tuple[Process, psutil.Process]:
    """A worker in the middle of a render, and its ffmpeg, frozen so that it cannot finish first."""

    def find() -> tuple[Process, psutil.Process] | None:
        for (name,) in service.sql("SELECT worker FROM steps WHERE state = 'running' AND task = 'render'"):
            pid = int(name.rpartition("-")[2])
            with suppress(psutil.Error):  # A worker that was killed holds its lease for a while.
                for child in psutil.Process(pid).children(recursive=True):
                    if "libx264" in child.cmdline():
                        child.suspend()
                        return next(process for process in service.processes if process.pid == pid), child
        return None

    return eventually(find, pause_s=0.01)


@contextmanager
def kill_worker_in_render(service: Deployment, _: random.Random) -> Iterator[None]:
    with _killed(_rendering(service)[0]):
        yield


@contextmanager
def kill_ffmpeg_in_render(service: Deployment, _: random.Random) -> Iterator[None]:
    _rendering(service)[1].kill()
    yield


@contextmanager
def fill_scratch_disk(service: Deployment, _: random.Random) -> Iterator[None]:
    """Under a render's ffmpeg, and until some step has failed for it."""
    assert service.disk
    failed = "SELECT 1 FROM steps WHERE state != 'done' AND error->>'code' = 'disk_full'"
    ffmpeg = _rendering(service)[1]
    with service.disk.full():
        ffmpeg.resume()
        yield
        eventually(lambda: service.sql(failed))


def restart_redis_empty(service: Deployment, _: random.Random) -> AbstractContextManager[None]:
    return _killed(service.servers.redis)


@contextmanager
def restart_postgres(service: Deployment, _: random.Random) -> Iterator[None]:
    postgres = service.servers.postgres
    # An immediate shutdown, from which it recovers as from a crash.
    psutil.Process(postgres.pid).send_signal(signal.SIGQUIT)
    postgres.finish()
    yield
    postgres.start()
    postgres.wait_until_ready()


@contextmanager
def stop_s3(service: Deployment, _: random.Random) -> Iterator[None]:
    s3 = service.servers.s3
    if s3.is_seaweed:
        with _killed(s3.process):
            yield
    else:  # moto keeps its objects in memory, so it is frozen instead.
        psutil.Process(s3.process.pid).suspend()
        yield
        psutil.Process(s3.process.pid).resume()


@contextmanager
def deliver_twice(service: Deployment, _: random.Random) -> Iterator[None]:
    """Every message that is seen waiting in Redis is put there again, to be taken next."""
    redis = Redis.from_url(service.settings["MATCHREEL_REDIS_URL"])
    over, doubled = threading.Event(), set()

    def double() -> None:
        while not over.wait(0.02):
            with suppress(RedisError):
                for queue in redis.scan_iter("?pu*", count=10_000, _type="list"):
                    for message in redis.lrange(queue, 0, -1):
                        if (task_id := json.loads(message)["headers"]["id"]) not in doubled:
                            doubled.add(task_id)
                            redis.rpush(queue, message)

    thread = threading.Thread(target=double, daemon=True)
    thread.start()
    yield
    over.set()
    thread.join()
    if not doubled:
        raise RuntimeError("no message was caught waiting, so none was delivered twice")


FAULTS: list[Fault] = [
    kill_worker,
    kill_worker_children,
    kill_worker_in_render,
    kill_ffmpeg_in_render,
    fill_scratch_disk,
    restart_redis_empty,
    restart_postgres,
    stop_s3,
    deliver_twice,
]
