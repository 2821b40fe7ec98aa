"""Polling and listing: on a full database against an empty one, and against a bare Flask route.

python -m benchmarks.service.reading [--jobs 100000]
"""

import re
import socket
import statistics
import tempfile
import time
from pathlib import Path

import click

from benchmarks.service.caller import Caller
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.servers import running_servers
from matchreel_local.process import LOOPBACK

_PAGE = 50
_ROUNDS, _ROUND_S = 9, 0.3
# All the jobs are one tenant's, which is the worst case for that tenant's calls.
_FILL_JOBS = """
    INSERT INTO jobs (id, tenant_id, upload_id, filename, options, priority, user_metadata, state, percent,
        stage_s, started_at, finished_at, summary, highlight_count)
    SELECT 'job_' || lpad(to_hex(n), 26, '0'), :tenant, :upload, 'match.mp4', '{"sport": "football"}', 0,
        '{"match": 1}', 'succeeded', 100, '{"prepare": 20, "transcribe": 400, "fuse": 1}', now(), now(),
        '{"duration_s": 5400, "sport": "football", "model": "built-in", "signals": {}}', 10
    FROM generate_series(1, :jobs) n"""
_FILL_HIGHLIGHTS = """
    INSERT INTO highlights SELECT id, n, n * 500, n * 500 + 30, n * 500 + 15, 0.5, 'goal',
        'He shoots, and it is in the top corner!', '{"loudness": 0.5}' FROM jobs, generate_series(0, 9) n"""
_JOB = f"job_{7:026x}"
_CALLS = {
    "poll a job": f"/v1/jobs/{_JOB}",
    "list jobs": "/v1/jobs",
    "list jobs by state": "/v1/jobs?state=failed",
    "list new jobs": "/v1/jobs?created_after=2999-01-01T00:00:00Z",
    "get highlights": f"/v1/jobs/{_JOB}/highlights",
}


def _fill(service: Deployment, jobs: int) -> Caller:
    tenant = service.new_tenant()
    service.sql(_FILL_JOBS, tenant=tenant.tenant_id, upload=tenant.upload(b"a match"), jobs=jobs)
    service.sql(_FILL_HIGHLIGHTS)
    service.sql("ANALYZE")
    return tenant


def _rate(port: int, path: str, key: str) -> float:
    """Requests a second on one connection. An HTTP library's own time would blur the ratios."""
    request = f"GET {path} HTTP/1.1\r\nHost: {LOOPBACK}\r\nAuthorization: Bearer {key}\r\n\r\n".encode()
    with socket.create_connection((LOOPBACK, port)) as connection, connection.makefile("rb") as answers:
        count, started = 0, time.perf_counter()
        while (elapsed_s := time.perf_counter() - started) < _ROUND_S:
            connection.sendall(request)
            head = b"".join(iter(answers.readline, b"\r\n"))
            length = re.search(rb"Content-Length: (\d+)", head)
            assert length and head.startswith(b"HTTP/1.1 200"), head
            answers.read(int(length[1]))
            count += 1
    return count / elapsed_s


@click.command()
@click.option("--jobs", default=100_000, show_default=True, help="Each has 10 highlights.")
def main(jobs: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        deployed(servers, requests_per_minute=10**6) as empty,
        deployed(servers, requests_per_minute=10**6) as full,
    ):
        # "Empty" holds the one page that is listed.
        keys = {empty: _fill(empty, _PAGE + 1).key, full: _fill(full, jobs).key}
        targets = {("bare", full): (full.start_bare_route(), f"/jobs/{_JOB}", "")}
        targets |= {
            (call, where): (where.port, _CALLS[call], keys[where]) for call in _CALLS for where in keys
        }
        # In turns, so that a change in the machine's load falls on all alike.
        rounds = [{name: _rate(*target) for name, target in targets.items()} for _ in range(_ROUNDS)]
    rate = {name: statistics.median(rates[name] for rates in rounds) for name in targets}
    click.echo(
        f"Requests a second, one API process, one connection; full is {jobs:,} jobs, {10 * jobs:,} highlights"
    )
    for call in _CALLS:
        slower = rate[call, empty] / rate[call, full]
        click.echo(
            f"{call:20} empty {rate[call, empty]:6.0f}  full {rate[call, full]:6.0f}  {slower:.2f}x as slow"
        )
    share = rate["poll a job", full] / rate["bare", full]
    click.echo(f"{'bare Flask route':20} {rate['bare', full]:6.0f}: polling serves {share:.2f} of that rate")


if __name__ == "__main__":
    main()
