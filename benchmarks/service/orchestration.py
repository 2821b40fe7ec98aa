"""What the orchestration costs for a task and for a job, what a second worker gains, and fairness.

python -m benchmarks.service.orchestration [--backlog 1000]
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import psutil

from benchmarks.service.caller import CHEAP, Caller, eventually
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.recordings import write_crowd
from benchmarks.service.servers import running_servers
from matchreel_local.process import Process

_TASKS = 100
_JOBS = 16
# A fetch of an upload that needs none does nothing, yet is sent, leased and recorded like any step.
_EMPTY_STEPS = """
    INSERT INTO steps (tenant_id, job_id, subject_id, task, stage, chunk, phase, queue, priority, cost, state,
        attempts, faults, outages, progress)
    SELECT tenant_id, id, id, 'fetch', 'fetch', n, 0, 'cpu', 0, 1, 'ready', 0, 0, 0, 0
    FROM jobs, generate_series(1, :tasks) n WHERE id = :job"""


def _cpu_s(process: Process) -> float:
    """With its children's, living and dead."""
    root = psutil.Process(process.pid)
    return sum(sum(member.cpu_times()[:4]) for member in (root, *root.children(recursive=True)))


def _measure(service: Deployment, start: Callable[[], object], count: int) -> tuple[float, str]:
    """Seconds for each of `count` units, from the first step's start to the last one's end; and CPU times."""
    parts = {"Postgres": [service.servers.postgres], "Redis": [service.servers.redis]}
    parts |= {"API": service.processes[:1], "workers": service.processes[1:]}
    before = {name: sum(map(_cpu_s, processes)) for name, processes in parts.items()}
    ((since,),) = service.sql("SELECT now()")
    start()
    eventually(
        lambda: not service.sql("SELECT 1 FROM steps WHERE state IN ('ready', 'running')"), pause_s=0.5
    )
    ((span,),) = service.sql(
        "SELECT max(finished_at) - min(started_at) FROM steps WHERE started_at > :since", since=since
    )
    cpu_ms = {name: (sum(map(_cpu_s, parts[name])) - before[name]) / count * 1000 for name in parts}
    return span.total_seconds() / count, ", ".join(f"{name} {ms:.1f}" for name, ms in cpu_ms.items())


def _batch(tenant: Caller, recording: Path, count: int) -> Callable[[], object]:
    upload_ids = [tenant.upload(recording) for _ in range(count)]
    return lambda: [
        tenant.ok("POST", "/jobs", upload_id=upload_id, options=CHEAP) for upload_id in upload_ids
    ]


def _turnaround_s(tenant: Caller, recording: Path) -> float:
    timings = tenant.wait(tenant.submit(recording))["timings"]
    return timings["queued_s"] + timings["processing_s"]


@click.command()
@click.option("--backlog", default=1000, show_default=True, help="One tenant's queued jobs, for fairness.")
def main(backlog: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        deployed(servers, cpu=1, requests_per_minute=10**6) as service,
    ):
        tenant = service.new_tenant()
        short = write_crowd(Path(folder) / "short.wav", 5, [2])
        long = write_crowd(Path(folder) / "long.wav", 1200, [300, 900])
        tenant.result(job_id := tenant.submit(short))  # Loads the worker's libraries.

        task_s, cpu = _measure(service, lambda: service.sql(_EMPTY_STEPS, job=job_id, tasks=_TASKS), _TASKS)
        click.echo(
            f"An empty task, in a chord of {_TASKS}: {task_s * 1000:.1f} ms of a worker. CPU ms: {cpu}"
        )
        job_s, cpu = _measure(service, _batch(tenant, short, _JOBS), _JOBS)
        click.echo(f"A job of 5 s of sound, ffmpeg and S3 included: {job_s * 1000:.0f} ms. CPU ms: {cpu}")

        one_s, _ = _measure(service, _batch(tenant, long, _JOBS // 2), _JOBS // 2)
        service.start_worker("cpu").wait_until_ready()
        _measure(service, _batch(tenant, short, 6), 6)
        two_s, _ = _measure(service, _batch(tenant, long, _JOBS // 2), _JOBS // 2)
        click.echo(
            f"Jobs of 20 minutes of sound: {one_s:.2f} s each with one worker, {two_s:.2f} s with two,"
        )
        click.echo(f"  a gain of {one_s / two_s:.2f}x on {psutil.cpu_count()} cores that the servers share")

        other = service.new_tenant()
        alone_s = _turnaround_s(other, short)
        workers = [psutil.Process(worker.pid) for worker in service.processes[1:]]
        for worker in workers:  # So that the whole backlog is still there when the other tenant comes.
            worker.suspend()
        upload_id, started = tenant.upload(short), time.perf_counter()
        for _ in range(backlog):
            tenant.ok("POST", "/jobs", upload_id=upload_id, options=CHEAP)
        click.echo(f"Creating a job: {(time.perf_counter() - started) / backlog * 1000:.1f} ms")
        for worker in workers:
            worker.resume()
        behind_s = _turnaround_s(other, short)
        ((left,),) = service.sql("SELECT count(*) FROM jobs WHERE finished_at IS NULL")
        click.echo(f"Another tenant's job: {alone_s:.2f} s alone, {behind_s:.2f} s behind {backlog:,} jobs,")
        click.echo(f"  of which {left:,} were still unfinished after it")


if __name__ == "__main__":
    main()
