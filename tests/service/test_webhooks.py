"""Webhooks, against listeners of the tests' own on loopback."""

import socket
import threading
from ipaddress import ip_address

import pytest
from hypothesis import given
from hypothesis import strategies as st
from standardwebhooks import Webhook

from benchmarks.service.caller import eventually
from matchreel_store.address_guard import InternalAddress, is_allowed
from matchreel_workers import webhooks
from matchreel_workers.webhooks import post_signed

SECRET = "whsec_" + "A" * 32


def deliveries(tenant, webhook, state):
    return tenant.ok("GET", f"/webhooks/{webhook['id']}/deliveries?state={state}")["data"]


def resolving_to(*answers):
    """A stand-in for DNS, which gives each answer once."""
    left = list(answers)
    return lambda _host, port, **_: [(0, 0, 0, "", (address, port)) for address in left.pop(0)]


def test_a_delivery_is_signed_retried_logged_and_replayed(service, tenant, receiver, crowd):
    webhook = tenant.ok("POST", "/webhooks", url=receiver.url)
    assert "secret" not in tenant.ok("GET", f"/webhooks/{webhook['id']}")
    receiver.statuses = [307]
    job = tenant.wait(tenant.submit(crowd))

    (delivery,) = eventually(lambda: deliveries(tenant, webhook, "delivered"))
    assert [attempt["status"] for attempt in delivery["attempts"]] == [307, 204]
    tenant.ok("POST", f"/deliveries/{delivery['id']}/replay")
    eventually(lambda: len(receiver.requests) == 3)
    for path, headers, body in receiver.requests:
        event = Webhook(webhook["secret"]).verify(body, headers)
        assert (path, headers["webhook-id"]) == ("/hook", delivery["id"])
        assert (event["type"], event["data"]) == ("job.succeeded", job)
    assert webhook["secret"] not in service.logs()


def test_a_delivery_is_given_up_after_its_last_retry(service, tenant, receiver):
    webhook = tenant.ok("POST", "/webhooks", url=receiver.url)
    receiver.statuses = [500] * 5
    tenant.ok("POST", "/jobs", upload_id=tenant.upload(b"not a match"))
    eventually(lambda: [row for row in deliveries(tenant, webhook, "pending") if row["attempts"]])
    service.sql(
        "UPDATE deliveries SET failures = 10, due_at = now() WHERE webhook_id = :id", id=webhook["id"]
    )
    (delivery,) = eventually(lambda: deliveries(tenant, webhook, "failed"))
    assert (delivery["event"], delivery["due_at"]) == ("job.failed", None)


def test_the_outbox_is_written_with_the_change_of_state(idle_tenant, receiver):
    wanted = idle_tenant.ok("POST", "/webhooks", url=receiver.url)
    other = idle_tenant.ok("POST", "/webhooks", url=receiver.url, events=["job.succeeded"])
    job = idle_tenant.ok("POST", "/jobs", upload_id=idle_tenant.upload(b"a match"))
    idle_tenant.ok("POST", f"/jobs/{job['id']}/cancel")
    assert [row["event"] for row in deliveries(idle_tenant, wanted, "pending")] == ["job.canceled"]
    assert deliveries(idle_tenant, other, "pending") == []


@pytest.mark.parametrize(
    "url", ["http://[::1]/", "http://127.0.0.2/", "http://a:b@127.0.0.1/", "ftp://127.0.0.1/"]
)
def test_an_unfit_address_is_refused_when_it_is_given(idle_tenant, url):
    assert idle_tenant.post("/webhooks", json={"url": url}).status_code == 422


def test_a_name_that_leads_inside_is_not_dialled(configure, receiver):
    configure(MATCHREEL_WEBHOOK_NETWORKS="")
    url = receiver.url.replace("127.0.0.1", "hooks.test")
    for address in ("127.0.0.1", "::ffff:127.0.0.1"):
        with pytest.raises(InternalAddress):
            post_signed(url, SECRET, "msg_1", "{}", resolving_to([address]))
    assert receiver.requests == []


def test_the_address_that_was_checked_is_the_one_dialled(configure, receiver):
    configure(MATCHREEL_WEBHOOK_NETWORKS="127.0.0.1/32")
    url = receiver.url.replace("127.0.0.1", "hooks.test")
    rebinding = resolving_to(["127.0.0.1"], ["127.0.0.2"])
    assert post_signed(url, SECRET, "msg_1", "{}", rebinding) == 204
    assert receiver.requests[0][1]["host"].startswith("hooks.test:")
    with pytest.raises(InternalAddress):
        post_signed(url, SECRET, "msg_1", "{}", rebinding)


def test_a_receiver_that_drips_its_answer_is_cut_off(configure, monkeypatch):
    configure(MATCHREEL_WEBHOOK_NETWORKS="127.0.0.1/32")
    monkeypatch.setattr(webhooks, "_TIMEOUT_S", 0.5)

    def drip():
        with listener.accept()[0] as connection, pytest.raises(OSError):
            while not threading.Event().wait(0.05):
                connection.sendall(b"H")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=drip, daemon=True)).start()
        with pytest.raises((OSError, webhooks.http.client.HTTPException)):
            post_signed(f"http://127.0.0.1:{listener.getsockname()[1]}/", SECRET, "msg_1", "{}")
        thread.join()


INTERNAL = ["0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12"]
INTERNAL += ["192.168.0.0/16", "224.0.0.0/4"]


@given(st.one_of(*(st.ip_addresses(network=network) for network in INTERNAL)))
def test_no_spelling_of_an_internal_address_is_allowed(address):
    """Only the rule is asked: nothing is dialled."""
    as_6to4 = ip_address((0x2002 << 112) | (int(address) << 80))
    spellings = [
        address,
        as_6to4,
        *(ip_address(f"{form}{address}") for form in ("::ffff:", "64:ff9b::", "::")),
    ]
    assert not any(map(is_allowed, spellings))


def test_the_rule_allows_public_addresses_only():
    assert all(is_allowed(ip_address(text)) for text in ("93.184.215.14", "2606:2800:21f::1"))
    assert not any(
        is_allowed(ip_address(text)) for text in ("::1", "fe80::1", "fd00::1", "fec0::1", "ff0e::1")
    )
