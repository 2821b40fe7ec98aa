"""The rules of leases, under any order of events, on real Postgres."""

from collections import Counter

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.service.deployment import Deployment
from matchreel_store import leases
from matchreel_store.database import transaction
from matchreel_store.errors import Failure
from matchreel_store.tables.steps import Step

FAULT = Failure(code="stage_failed", stage="render", message="it broke", retryable=True)
EVENTS = st.tuples(
    st.sampled_from(["claim", "claim", "complete", "fail", "hand_back", "lapse"]), st.integers(0, 3)
)


@pytest.fixture(scope="module")
def store(servers):
    deployment = Deployment(servers, max_faults=3, lease_s=0.001)
    yield deployment
    deployment.stop()


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(events=st.lists(EVENTS, min_size=4, max_size=16))
def test_only_the_latest_holder_records_and_only_once(store, configured_tenant, events):
    with transaction() as session:
        work = {"task": "render", "stage": "render", "queue": "cpu", "priority": 0}
        session.add(step := Step(tenant_id=configured_tenant, subject_id="subject", **work))
    holders, state, faults, recorded = [], "ready", 0, Counter()

    for event, age in events:
        holder = holders[-1 - age % len(holders)] if holders else None
        holds = state == "running" and holder is holders[-1]
        if event == "claim":
            store.sql("UPDATE steps SET due_at = now()")
            claimed = leases.claim(step.id, "worker")
            assert (claimed is not None) == (state == "ready")
            holders, state = ([*holders, claimed], "running") if claimed else (holders, state)
        elif event == "lapse":
            leases.expire_leases()
            state, faults = ("ready", faults + 1) if state == "running" else (state, faults)
        elif holder and event == "complete":
            assert leases.complete(holder, lambda _: recorded.update(["result"])) == holds
            state = "done" if holds else state
        elif holder:
            leases.fail(holder, FAULT) if event == "fail" else leases.hand_back(holder)
            state, faults = ("ready", faults + (event == "fail")) if holds else (state, faults)
        state = "failed" if faults == 3 else state
        assert store.sql("SELECT state FROM steps WHERE id = :id", id=step.id) == [(state,)]
    assert recorded["result"] == (state == "done")


@pytest.fixture
def configured_tenant(store, configure):
    configure(**store.settings)
    return store.new_tenant().tenant_id
