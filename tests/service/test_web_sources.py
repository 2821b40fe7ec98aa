"""Jobs from addresses. The service may dial only 127.0.0.1, so 127.0.0.2 stands for a private network."""

import subprocess

import pytest

from tests.media.web_server import web_server

CHEAP = {"signals": ["loudness"]}


@pytest.fixture(scope="module")
def site(crowd, tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    hls = ["-ar", "16000", "-f", "hls", "-hls_time", "60", "-hls_playlist_type", "vod", "final.m3u8"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", crowd, *hls], cwd=folder, check=True)
    with web_server(folder) as site:
        yield site


def test_a_job_takes_a_playlist_by_its_address(service, tenant, site, tmp_path):
    options = ("--url", service.url, "--key", tenant.key, "--signals", "loudness", "--out", tmp_path)
    service.run("submit", f"{site.url}/final.m3u8?token=secret", *options)
    (job,) = tenant.ok("GET", "/jobs")["data"]
    origin = (tmp_path / "final" / "source.json").read_text()
    assert job["source"] == f"{site.url}/final.m3u8"
    assert "secret" not in origin and "127.0.0.1" not in origin
    peaks = [highlight["peak_s"] for highlight in tenant.result(job["id"])["highlights"]]
    assert peaks == pytest.approx([70, 265], abs=5)
    assert tenant.job(job["id"])["filename"] == "final.mp4"


@pytest.mark.parametrize(
    "lines",
    [
        "#EXT-X-STREAM-INF:BANDWIDTH=1\n{inside}/final.m3u8",
        "#EXTINF:60,\n{inside}/final0.ts",
        "#EXTINF:60,\nmoved",
        '#EXT-X-KEY:METHOD=AES-128,URI="{inside}/key"\n#EXTINF:60,\nfinal0.ts',
        '#EXT-X-MAP:URI="{inside}/init.mp4"\n#EXTINF:60,\nfinal0.ts',
    ],
)
def test_every_address_that_a_source_leads_to_passes_the_guard(tenant, site, lines):
    with web_server(site.folder, "127.0.0.2") as inside:
        site.redirects["moved"] = f"{inside.url}/final0.ts"
        (site.folder / "list.m3u8").write_text(
            f"#EXTM3U\n{lines.format(inside=inside.url)}\n#EXT-X-ENDLIST\n"
        )
        job = tenant.ok("POST", "/jobs", source=f"{site.url}/list.m3u8", options=CHEAP)
        assert tenant.wait(job["id"])["error"]["code"] == "internal_address"
        assert tenant.post("/jobs", json={"source": f"{inside.url}/final.m3u8"}).status_code == 422
        assert inside.asked == []
