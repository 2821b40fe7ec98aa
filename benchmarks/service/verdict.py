"""What a chaos run must leave behind."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from benchmarks.service.caller import Caller, Receiver, eventually, storage
from benchmarks.service.deployment import Deployment
from matchreel.results import Analysis
from matchreel_cli.client import Client

_STEPS = """SELECT count(*) AS made, count(*) FILTER (WHERE attempts > 1) AS repeated,
    max(faults) AS most_faults FROM steps"""


@dataclass(frozen=True)
class Outcome:
    defects: dict[str, int]
    """All of these must be 0."""
    facts: dict[str, Any]


def judge(
    service: Deployment,
    tenant: Caller,
    expected: dict[str, Analysis],
    receiver: Receiver,
    slowest_resumption_s: float,
) -> Outcome:
    client = Client(service.url, tenant.key)
    states = {
        row.id: row.state
        for row in service.sql("SELECT id, state FROM jobs WHERE tenant_id = :id", id=tenant.tenant_id)
    }
    found = {job_id: client.analysis(job_id) for job_id in expected if states.get(job_id) == "succeeded"}
    peaks = Counter((job_id, clip.peak_s) for job_id in found for clip in found[job_id].highlights)
    delivered = {row.id for row in service.sql("SELECT id FROM deliveries WHERE state = 'delivered'")}
    announced = Counter(
        event["data"]["id"] for message_id, event in receiver.verified.items() if message_id in delivered
    )
    (steps,) = service.sql(_STEPS)
    with suppress(TimeoutError):
        eventually(lambda: not list(service.scratch.glob("*/*")), 60)
    return Outcome(
        defects={
            "jobs lost": len(expected.keys() - states.keys()),
            "jobs doubled": len(states.keys() - expected.keys()),
            "jobs stuck": sum(state in ("queued", "processing") for state in states.values()),
            "jobs failed": sum(state == "failed" for state in states.values()),
            "highlights doubled": sum(count - 1 for count in peaks.values()),
            "results unlike the undisturbed run's": sum(
                found[job_id] != expected[job_id] for job_id in found
            ),
            "jobs without exactly one delivered webhook": sum(announced[job_id] != 1 for job_id in expected),
            "processes that died unbidden": sum(not process.is_running for process in service.processes),
            "scratch files left": len(list(service.scratch.glob("*/*"))),
        },
        facts={
            "jobs succeeded": len(found),
            "jobs in which every signal ran": sum(
                all(report.status == "ran" for report in analysis.result.signals.values())
                for analysis in found.values()
            ),
            "highlights": peaks.total(),
            "steps": steps.made,
            "steps that ran more than once": steps.repeated,
            "most faults of one step": steps.most_faults,
            "slowest resumption, s": round(slowest_resumption_s, 1),
        },
    )


def judge_reels(service: Deployment, editor: Caller, reel_ids: list[str]) -> Outcome:
    """All were ordered alike, and the first was made undisturbed."""
    reels = [editor.ok("GET", f"/renders/{reel_id}") for reel_id in reel_ids]
    undisturbed, *made = (
        (reel["cuts"], [storage.get(file["url"]).raise_for_status().content for file in reel["files"]])
        for reel in reels
        if reel["state"] == "succeeded"
    )
    return Outcome(
        defects={
            "reels stuck or failed": sum(reel["state"] != "succeeded" for reel in reels),
            "reels unlike the undisturbed one": sum(reel != undisturbed for reel in made),
        },
        facts={
            "reels made": len(made),
            "reels begun more than once": len(
                service.sql("SELECT 1 FROM steps WHERE task = 'render' AND attempts > 1")
            ),
        },
    )
