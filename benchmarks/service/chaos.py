"""Runs jobs through a seeded plan of faults, and checks that nothing is lost, stuck, doubled or changed.

python -m benchmarks.service.chaos            200 jobs, each fault twice
python -m benchmarks.service.chaos --short    18 cheap jobs, each fault once, short leases
"""

import random
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import click
from standardwebhooks import Webhook

from benchmarks.service.caller import CHEAP, Receiver, eventually, listening_receiver
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.faults import FAULTS, Fault
from benchmarks.service.recordings import write_crowd, write_short_match
from benchmarks.service.servers import running_servers
from matchreel.choices import SignalName
from matchreel.results import Analysis
from matchreel_cli.client import Client

RESUME_LIMIT_S = 60
_STUCK_AFTER_S = 600
_ALL_SIGNALS = {"sport": "football", "whisper": "tiny", "signals": get_args(SignalName)}
_PROGRESS = """SELECT job_id, sum(attempts) + count(*) FILTER (WHERE steps.state = 'done') FROM steps
    JOIN jobs ON jobs.id = job_id WHERE jobs.finished_at IS NULL GROUP BY job_id"""


@dataclass(frozen=True)
class Plan:
    jobs: int = 200
    jobs_with_all_signals: int = 8
    times_each_fault: int = 2
    fault_s: tuple[float, float] = (5, 15)
    settings: dict[str, Any] = field(default_factory=dict)


SHORT = Plan(18, 0, 1, (1, 2), {"lease_s": 5})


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


@dataclass(frozen=True)
class Outcome:
    defects: dict[str, int]
    """All of these must be 0."""
    facts: dict[str, Any]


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

    with (
        running_servers(folder) as servers,
        deployed(servers, cpu=1, gpu=bool(plan.jobs_with_all_signals), **plan.settings) as service,
        listening_receiver() as receiver,
    ):
        service.start_worker("cpu").wait_until_ready()
        tenant = service.new_tenant()
        client = Client(service.url, tenant.key)
        undisturbed = {}
        for match in matches:
            tenant.result(job_id := match.submit(client))
            undisturbed[match.recording] = client.analysis(job_id)
        secret = tenant.ok("POST", "/webhooks", url=receiver.url)["secret"]
        receiver.statuses = [500] * (plan.jobs // 10)

        expected: dict[str, Analysis] = {}
        resumed_s = []
        for number, fault in enumerate(faults):
            batch = queue[number :: len(faults)]
            job_ids = _submit_through(
                fault, chance.uniform(*plan.fault_s), batch, service, client, chance, resumed_s
            )
            expected |= {
                job_id: undisturbed[match.recording] for job_id, match in zip(job_ids, batch, strict=True)
            }
            click.echo(f"{fault.__name__}: every job moved again within {resumed_s[-1]:.0f} s", err=True)
        with suppress(TimeoutError):
            eventually(lambda: not service.sql(_PROGRESS), _STUCK_AFTER_S)
            eventually(lambda: not service.sql("SELECT 1 FROM deliveries WHERE state = 'pending'"), 120)
        return _judge(service, client, expected, receiver, secret, resumed_s, len(matches))


def _submit_through(
    fault: Fault,
    fault_s: float,
    batch: list[Match],
    service: Deployment,
    client: Client,
    chance: random.Random,
    resumed_s: list[float],
) -> list[str]:
    """Most jobs are under way when the fault strikes. The rest are submitted while it lasts."""
    before = len(batch) * 2 // 3
    with ThreadPoolExecutor(4) as pool:
        job_ids = list(pool.map(lambda match: match.submit(client), batch[:before]))
        with suppress(TimeoutError):
            eventually(lambda: service.sql("SELECT 1 FROM steps WHERE state = 'running'"), 5, pause_s=0.01)
        with fault(service, chance):
            late = [pool.submit(match.submit, client) for match in batch[before:]]
            time.sleep(fault_s)
        ended, waiting = time.monotonic(), set(service.sql(_PROGRESS))
        with suppress(TimeoutError):
            eventually(lambda: not waiting & set(service.sql(_PROGRESS)), _STUCK_AFTER_S, pause_s=0.25)
        resumed_s.append(time.monotonic() - ended)
        return job_ids + [future.result() for future in late]


def _judge(
    service: Deployment,
    client: Client,
    expected: dict[str, Analysis],
    receiver: Receiver,
    secret: str,
    resumed_s: list[float],
    undisturbed_jobs: int,
) -> Outcome:
    states = {row.id: row.state for row in service.sql("SELECT id, state FROM jobs")}
    found = {job_id: client.analysis(job_id) for job_id in expected if states.get(job_id) == "succeeded"}
    peaks = Counter((job_id, clip.peak_s) for job_id in found for clip in found[job_id].highlights)
    events = {
        headers["webhook-id"]: Webhook(secret).verify(body, headers) for _, headers, body in receiver.requests
    }
    delivered = {row.id for row in service.sql("SELECT id FROM deliveries WHERE state = 'delivered'")}
    announced = Counter(
        event["data"]["id"] for message_id, event in events.items() if message_id in delivered
    )
    (steps,) = service.sql("SELECT count(*), count(*) FILTER (WHERE attempts > 1), max(faults) FROM steps")
    with suppress(TimeoutError):
        eventually(lambda: not list(service.folder.glob("scratch/*/*")), 60)
    return Outcome(
        defects={
            "jobs lost": len(expected.keys() - states.keys()),
            "jobs doubled": len(states.keys() - expected.keys()) - undisturbed_jobs,
            "jobs stuck": sum(state in ("queued", "processing") for state in states.values()),
            "jobs failed": sum(state == "failed" for state in states.values()),
            "highlights doubled": sum(count - 1 for count in peaks.values()),
            "results unlike the undisturbed run's": sum(
                found[job_id] != expected[job_id] for job_id in found
            ),
            "jobs without exactly one delivered webhook": sum(announced[job_id] != 1 for job_id in expected),
            "scratch files left": len(list(service.folder.glob("scratch/*/*"))),
        },
        facts={
            "jobs succeeded": len(found),
            "jobs in which every signal ran": sum(
                all(report.status == "ran" for report in analysis.result.signals.values())
                for analysis in found.values()
            ),
            "highlights": peaks.total(),
            "steps": steps[0],
            "steps that ran more than once": steps[1],
            "most faults of one step": steps[2],
            "slowest resumption, s": round(max(resumed_s), 1),
        },
    )


@click.command()
@click.option("--short", is_flag=True)
@click.option("--seed", default=1, show_default=True)
@click.option("--keep", type=click.Path(path_type=Path), help="A new folder in which to leave the logs.")
def main(short: bool, seed: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = (keep or Path(scratch)).resolve()
        folder.mkdir(mode=0o700, exist_ok=not keep)
        outcome = run_chaos(SHORT if short else Plan(), seed, folder)
    for name, value in (outcome.facts | outcome.defects).items():
        click.echo(f"{name:45} {value}")
    sys.exit(any(outcome.defects.values()) or outcome.facts["slowest resumption, s"] > RESUME_LIMIT_S)


if __name__ == "__main__":
    main()
