"""Times every operation of the API, on a small job and a large one, against a bare Flask route.

Small is a 10-minute recording and lists of a few rows. Large is 10 hours (180 highlights, 12,000 cues,
750 steps), a 14 GB upload, 100 S3 events in a call, and lists of 200 rows, or 20 of renders, trainings and
webhooks. The results are staged, and no worker runs.
"""

import json
import os
import statistics
import tempfile
from http.client import HTTPConnection
from pathlib import Path
from time import perf_counter
from typing import Any

import click

from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.holdings import LARGE, SMALL, Holdings
from benchmarks.service.operations import OPERATIONS
from benchmarks.service.servers import running_servers
from matchreel_local.process import LOOPBACK

Route = tuple[str, str]
"""A method, and a path with its parameters in braces."""


def documented_routes(document: dict[str, Any]) -> dict[str, Route]:
    routes = {
        operation["operationId"]: (method.upper(), path)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }
    if differing := routes.keys() ^ OPERATIONS.keys():
        raise click.ClickException(f"the document and OPERATIONS differ in {', '.join(sorted(differing))}")
    return routes


def milliseconds(
    connection: HTTPConnection, method: str, path: str, key: str = "", body: Any = None
) -> float:
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    content = None if body is None else json.dumps(body).encode()
    started = perf_counter()
    connection.request(method, path, content, headers)
    response = connection.getresponse()
    answer = response.read()
    elapsed_s = perf_counter() - started
    if response.status >= 300:
        raise click.ClickException(f"{method} {path}: {response.status} {answer.decode()}")
    return 1000 * elapsed_s


def _time_operations(service: Deployment, names: tuple[str, ...], rounds: int) -> None:
    os.environ.update(service.settings)
    routes = documented_routes(service.new_tenant().ok("GET", "/openapi.json"))
    tenants = [Holdings(service, size) for size in (SMALL, LARGE)]
    api, bare = (HTTPConnection(LOOPBACK, port) for port in (service.port, service.start_bare_route()))

    def call(name: str, held: Holdings) -> float:
        (method, path), arguments = routes[name], OPERATIONS[name](held)
        address = path.format_map(held.ids | arguments) + arguments.get("query", "")
        return milliseconds(api, method, address, held.tenant.key, arguments.get("body"))

    def bare_ms() -> float:
        path = f"/jobs/{tenants[0].ids['job_id']}"
        return statistics.median(milliseconds(bare, "GET", path) for _ in range(21))

    click.echo(f"{'median of ' + str(rounds):46}{'small ms':>9}{'x bare':>7}{'large ms':>10}{'x bare':>7}")
    yardsticks = []
    for name in names:
        yardsticks.append(bare_ms())
        # The first call fills caches of statements and connections, and is left out.
        times = ([call(name, held) for _ in range(1 + rounds)][1:] for held in tenants)
        cells = (f"{ms:10.1f}{ms / yardsticks[-1]:7.1f}" for ms in map(statistics.median, times))
        method, path = routes[name]
        click.echo(f"{method:7}{path:38}{''.join(cells)}")
    click.echo(f"The bare route, timed again before each row: {statistics.median(yardsticks):.2f} ms")


@click.command(help=__doc__)
@click.argument("operations", nargs=-1, type=click.Choice(list(OPERATIONS)), metavar="[OPERATION_ID]...")
@click.option("--rounds", type=click.IntRange(1, 25), default=7, show_default=True)
def main(operations: tuple[str, ...], rounds: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        deployed(servers, requests_per_minute=10**6, max_live_streams=100) as service,
    ):
        _time_operations(service, operations or tuple(OPERATIONS), rounds)


if __name__ == "__main__":
    main()
