"""Shared by the tests of renders, feedback and the review page."""

from benchmarks.service.caller import eventually, storage
from benchmarks.service.recordings import write_crowd
from tests.publish.staging import FAST, ffmpeg, generated

MARKUP = "<img src=x onerror=alert(1)>"
CAPTIONS = f"""WEBVTT

00:22.000 --> 00:28.000
Müller shoots and scores {MARKUP.replace("<", "&lt;")}

01:35.000 --> 01:41.000
A fine save
""".encode()


def write_match(path):
    """Two minutes with two roars, at 25 s and 98 s."""
    sound = write_crowd(path.with_suffix(".wav"), 120, [25, 98])
    ffmpeg(*generated("testsrc=128x72:r=10:d=120"), "-i", sound, *FAST, "-g", 20, "-c:a", "aac", path)
    return path


def ended(tenant, collection, work):
    eventually(lambda: tenant.ok("GET", f"/{collection}/{work['id']}")["finished_at"])
    return tenant.ok("GET", f"/{collection}/{work['id']}")


def rendered(tenant, job_id, kind, **options):
    render = ended(
        tenant, "renders", tenant.post(f"/jobs/{job_id}/{kind}", json=options).raise_for_status().json()
    )
    assert render["state"] == "succeeded", render["error"]
    return render


def downloaded(file, folder):
    (folder / file["name"]).write_bytes(storage.get(file["url"]).raise_for_status().content)
    return folder / file["name"]
