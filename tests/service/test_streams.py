"""Live streams, from a playlist that the test serves and lengthens."""

import subprocess
from functools import partial

import psutil
import pytest

from benchmarks.service.caller import eventually, storage
from matchreel.errors import InvalidInput
from matchreel_store.address_guard import pinned
from tests.live.staging import plays_for_s, publish, roars_in, staged_match, write_hls
from tests.media.web_server import web_server

OPTIONS = {"signals": ["loudness", "chat"]}
EVENTS = [f"highlight.{kind}" for kind in ("found", "updated", "final", "retracted")]


def saved(url, path):
    path.write_bytes(storage.get(url).raise_for_status().content)
    return path


def made(tenant, render, path):
    eventually(lambda: tenant.ok("GET", f"/renders/{render['id']}")["state"] in ("succeeded", "failed"))
    render = tenant.ok("GET", f"/renders/{render['id']}")
    assert render["state"] == "succeeded", render["error"]
    return saved(render["files"][0]["url"], path)


def test_a_stream_is_edited_survives_its_worker_and_ends_as_a_job(service, tenant, receiver, tmp_path):
    subprocess.run([*staged_match(84, [50]), tmp_path / "match.mp4"], check=True)
    segments = write_hls("match.mp4", tmp_path, "play", "-hls_time", "12")
    publish(tmp_path / "live.m3u8", segments[:6])
    receiver.secret = tenant.ok("POST", "/webhooks", url=receiver.url, events=EVENTS)["secret"]
    worker = service.start_worker("live")
    with web_server(tmp_path) as site:
        stream = tenant.ok("POST", "/streams", source=f"{site.url}/live.m3u8?key=secret", options=OPTIONS)
        path, job_id = f"/streams/{stream['id']}", stream["job_id"]
        changes = partial(tenant.ok, "GET", f"{path}/changes")
        eventually(lambda: tenant.ok("GET", path)["heard_until_s"] >= 71)
        found = changes()["data"][0]
        card = f"{path}/highlights/{found['highlight']['id']}"
        assert (
            found["type"] == "highlight.found" and plays_for_s(saved(found["clip"], tmp_path / "a.mp4")) > 15
        )
        assert "secret" not in tenant.get(path).text + tenant.get(f"/jobs/{job_id}").text
        assert tenant.post(f"/jobs/{job_id}/rerun", json={}).status_code == 409
        assert tenant.patch(card, json={"end_s": 80}).status_code == 422

        tenant.ok("PATCH", card, verdict="accepted", start_s=47, end_s=59, title="The winner")
        tenant.ok("POST", f"{path}/chat", messages=[{"seconds": 58, "user": "fan", "text": "WOW"}])
        clip, reel = (
            tenant.post(f"{card}/clips", json={}).json(),
            tenant.ok("POST", f"{path}/reels", seconds=20),
        )
        assert plays_for_s(made(tenant, clip, tmp_path / "clip.mp4")) == pytest.approx(12, abs=0.2)
        assert roars_in(made(tenant, reel, tmp_path / "reel.mp4")) == [pytest.approx(3, abs=1)]

        for process in psutil.Process(worker.pid).children():
            process.kill()
        publish(tmp_path / "live.m3u8", segments[5:], first=5)
        tenant.ok("POST", f"{path}/events", events=[{"time": 50, "event": "goal", "player": "Ana Souza"}])
        service.sql(
            "UPDATE steps SET leased_until = now() WHERE job_id = :job AND state = 'running'", job=job_id
        )
        eventually(lambda: tenant.ok("GET", path)["heard_until_s"] >= 83)
        assert "matchreel_stream_delay_seconds" in service_metrics(service)
        tenant.ok("POST", f"{path}/stop")
        result = tenant.result(job_id)
    worker.ask_to_stop()

    told = changes()
    assert told["is_over"] and [it["number"] for it in told["data"]] == list(
        range(1, told["next_cursor"] + 1)
    )
    assert [it["type"] for it in told["data"] if it["type"] != "highlight.updated"] == EVENTS[::2]
    assert (
        tenant.ok("GET", f"{path}/changes?cursor={told['next_cursor'] - 1}")["data"][0]["type"] == EVENTS[2]
    )
    eventually(lambda: len(receiver.verified) == len(told["data"]))
    assert sorted((it["data"]["number"], it["type"]) for it in receiver.verified.values()) == [
        (it["number"], it["type"]) for it in told["data"]
    ]
    (highlight,) = result["highlights"]
    assert (highlight["id"], highlight["players"]) == (found["highlight"]["id"], ["Ana Souza"])
    assert result["duration_s"] == pytest.approx(84, abs=0.2) and result["signals"]["chat"]["status"] == "ran"
    assert not result["warnings"] or all("fell behind" in it for it in result["warnings"])
    assert tenant.steps(job_id)[0]["attempts"] == 2 and site.asked.count(("play5.ts", 0)) == 1
    (kept,) = tenant.ok("GET", f"/jobs/{job_id}/feedback")["data"]
    assert (kept["highlight"], kept["verdict"], kept["start_s"], kept["title"]) == (
        1,
        "accepted",
        47,
        "The winner",
    )
    after = made(tenant, tenant.ok("POST", f"/jobs/{job_id}/reels", seconds=20), tmp_path / "after.mp4")
    assert roars_in(after) == [pytest.approx(3, abs=1)]
    assert tenant.patch(card, json={"title": "Late"}).json()["code"] == "stream_ended"
    assert not [key for key in service.object_keys(f"tenants/{tenant.tenant_id}/") if "/segments/" in key]


def service_metrics(service):
    token = service.settings["MATCHREEL_METRICS_TOKEN"]
    return storage.get(f"{service.url}/metrics", headers={"Authorization": f"Bearer {token}"}).text


def test_a_tenant_has_only_so_many_streams(idle_tenant, tmp_path):
    with web_server(tmp_path) as site:
        answers = [idle_tenant.post("/streams", json={"source": f"{site.url}/a.m3u8"}) for _ in range(5)]
        assert [it.status_code for it in answers] == [202] * 4 + [429]
        for stream in idle_tenant.ok("GET", "/streams?running=true")["data"]:
            assert idle_tenant.ok("POST", f"/streams/{stream['id']}/stop")["state"] == "canceled"
        assert not idle_tenant.ok("GET", "/streams?running=true")["data"]


def test_a_stream_passes_the_guard(idle_tenant, configure, tmp_path):
    """No worker runs, so nothing is dialled. Only 127.0.0.1 is allowed."""
    with web_server(tmp_path, "127.0.0.2") as site:
        place = site.url.removeprefix("http://")
        for source, code in [
            *((f"{scheme}://{place}/live", "internal_address") for scheme in ("http", "srt", "rtmp")),
            (f"srt://127.0.0.1:{site.server_port}?mode=listener", "invalid_input"),
        ]:
            assert idle_tenant.post("/streams", json={"source": source}).json()["code"] == code

    def resolving_to(address):
        return lambda *_, **__: [(None, None, None, "", (address, 0))]

    configure(MATCHREEL_DATABASE_URL="postgresql://unused", MATCHREEL_WEBHOOK_NETWORKS="127.0.0.1/32")
    assert (
        pinned("rtmp://sender.test/live/key", resolving_to("127.0.0.1")) == "rtmp://127.0.0.1:1935/live/key"
    )
    with pytest.raises(InvalidInput, match="internal"):
        pinned("srt://sender.test:9000", resolving_to("127.0.0.2"))
