"""Runs jobs and reels through a seeded plan of faults: nothing may be lost, stuck, doubled or changed.

python -m benchmarks.service.chaos            200 jobs and a live stream, each fault twice
python -m benchmarks.service.chaos --short    18 cheap jobs, each fault once, short leases
"""

import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from benchmarks.service.caller import CHEAP, eventually, listening_receiver
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.faults import FAULTS
from benchmarks.service.recordings import write_crowd, write_short_match
from benchmarks.service.servers import running_servers
from benchmarks.service.small_disk import small_disk
from benchmarks.service.streams import followed_stream
from benchmarks.service.verdict import Outcome, judge, judge_reels
from matchreel.results import Analysis
from matchreel.signals.registry import SIGNALS
from matchreel_cli.client import Client

RESUME_LIMIT_S = 60
_STUCK_AFTER_S = 600
_ALL_SIGNALS = {"sport": "football", "whisper": "tiny", "signals": list(SIGNALS)}
_PROGRESS = """SELECT subject_id, sum(attempts) + count(*) FILTER (WHERE state = 'done') FROM steps
    WHERE queue != 'live' GROUP BY subject_id HAVING bool_or(state IN ('waiting', 'ready', 'running'))"""


@dataclass(frozen=True)
class Plan:
    jobs: int = 200
    jobs_with_all_signals: int = 8
    times_each_fault: int = 2
    fault_s: tuple[float, float] = (5, 15)
    settings: dict[str, Any] = field(default_factory=dict)
    has_stream: bool = True


SHORT = Plan(18, 0, 1, (1, 2), {"lease_s": 5}, has_stream=False)


@dataclass(frozen=True)
class Match:
    recording: Path
    options: dict[str, Any]

    def submit(self, client: Client) -> str:
        """As an upload of its own, so that no stored signal spares it any work."""
        content = self.recording.read_bytes()
        upload = client.call("POST", "/uploads", {"filename": self.recording.name})
        client.put(upload["url"], len(content), lambda: iter([content]))
        return client.call("POST", "/jobs", {"upload_id": upload["id"], "options": self.options})["id"]


def run_chaos(plan: Plan, seed: int, folder: Path) -> Outcome:
    chance = random.Random(seed)
    matches = [
        Match(
            write_crowd(folder / f"crowd-{seconds}.wav", seconds, list(range(30, seconds, 110)), seed), CHEAP
        )
        for seconds in (60, 150, 300, 500)
    ]
    queue = chance.choices(matches, k=plan.jobs - plan.jobs_with_all_signals)
    if plan.jobs_with_all_signals:
        matches.append(Match(write_short_match(folder / "match.mp4"), _ALL_SIGNALS))
        queue += matches[-1:] * plan.jobs_with_all_signals
    faults = FAULTS * plan.times_each_fault
    chance.shuffle(queue)
    chance.shuffle(faults)
    settings = plan.settings | {"cut_cache_gb": 0}  # Or the later reels would encode nothing.

    with (
        running_servers(folder) as servers,
        small_disk(folder / "disk", megabytes=256) as disk,
        deployed(servers, disk=disk, cpu=1, gpu=min(plan.jobs_with_all_signals, 1), **settings) as service,
        listening_receiver() as receiver,
        followed_stream(service, folder) if plan.has_stream else nullcontext() as judge_stream,
    ):
        service.start_worker("cpu").wait_until_ready()
        tenant = service.new_tenant()
        client = Client(service.url, tenant.key)
        undisturbed = {}
        for match in matches:
            tenant.result(job_id := match.submit(client))
            undisturbed[match.recording] = client.analysis(job_id)
            tenant.ok("DELETE", f"/jobs/{job_id}")
        # Another tenant's, so that the first one's webhooks are of its jobs alone.
        editor = service.new_tenant()
        editor.result(reviewed := editor.submit(write_short_match(folder / "edited.mp4", 90, 40)))
        order_reel = partial(editor.ok, "POST", f"/jobs/{reviewed}/reels", seconds=15)
        reels = [order_reel()["id"]]
        eventually(lambda: not service.sql(_PROGRESS))
        receiver.secret = tenant.ok("POST", "/webhooks", url=receiver.url)["secret"]
        receiver.statuses = [500] * (plan.jobs // 10)

        expected: dict[str, Analysis] = {}
        slowest_s = 0.0
        for number, fault in enumerate(faults):
            batch, fault_s = queue[number :: len(faults)], chance.uniform(*plan.fault_s)
            strike = _with_a_reel(order_reel, reels, fault(service, chance))
            job_ids, resumed_s = _submit_through(strike, fault_s, batch, service, client)
            slowest_s = max(slowest_s, resumed_s)
            expected |= {
                job_id: undisturbed[match.recording] for job_id, match in zip(job_ids, batch, strict=True)
            }
            click.echo(f"{fault.__name__}: all work moved again within {resumed_s:.0f} s", err=True)
        with suppress(TimeoutError):
            eventually(lambda: not service.sql(_PROGRESS), _STUCK_AFTER_S)
            eventually(lambda: not service.sql("SELECT 1 FROM deliveries WHERE state = 'pending'"), 120)
        live = judge_stream() if judge_stream else Outcome({}, {})
        jobs, renders = (
            judge(service, tenant, expected, receiver, slowest_s),
            judge_reels(service, editor, reels),
        )
        return Outcome(jobs.defects | renders.defects | live.defects, jobs.facts | renders.facts | live.facts)


@contextmanager
def _with_a_reel(
    order_reel: Callable[[], Any], reels: list[str], fault: AbstractContextManager[None]
) -> Iterator[None]:
    """Orders a reel just before the fault, so that every fault meets one."""
    reels.append(order_reel()["id"])
    with fault:
        yield


def _submit_through(
    fault: AbstractContextManager[None],
    fault_s: float,
    batch: list[Match],
    service: Deployment,
    client: Client,
) -> tuple[list[str], float]:
    """The jobs' ids, and the seconds from the fault's end until all unfinished work had moved again.

    Most jobs are under way when the fault strikes. The rest are submitted while it lasts.
    """
    before = len(batch) * 2 // 3
    with ThreadPoolExecutor(4) as pool:
        job_ids = list(pool.map(lambda match: match.submit(client), batch[:before]))
        with suppress(TimeoutError):
            eventually(
                lambda: service.sql("SELECT 1 FROM steps WHERE state = 'running' AND queue != 'live'"),
                5,
                pause_s=0.01,
            )
        with fault:
            late = [pool.submit(match.submit, client) for match in batch[before:]]
            time.sleep(fault_s)
        ended, waiting = time.monotonic(), set(service.sql(_PROGRESS))
        with suppress(TimeoutError):
            eventually(lambda: not waiting & set(service.sql(_PROGRESS)), _STUCK_AFTER_S, pause_s=0.25)
        resumed_s = time.monotonic() - ended
        return job_ids + [future.result() for future in late], resumed_s


@click.command()
@click.option("--short", is_flag=True)
@click.option("--stream", is_flag=True, help="A live stream in the short run too.")
@click.option("--seed", default=1, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder in which to leave the logs.")
def main(short: bool, stream: bool, seed: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        folder.mkdir(mode=0o700, exist_ok=not keep)
        outcome = run_chaos(replace(SHORT, has_stream=stream) if short else Plan(), seed, folder)
    for name, value in (outcome.facts | outcome.defects).items():
        click.echo(f"{name:45} {value}")
    sys.exit(any(outcome.defects.values()) or outcome.facts["slowest resumption, s"] > RESUME_LIMIT_S)


if __name__ == "__main__":
    main()
