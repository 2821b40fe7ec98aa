"""The main path in Firefox: upload to S3, review, play, and download a reel."""

import shutil

import pytest
from selenium.webdriver import ActionChains, Firefox, FirefoxOptions, FirefoxService, Keys
from selenium.webdriver.common.by import By

from benchmarks.service.caller import eventually
from benchmarks.service.servers import _TOOLS
from tests.publish.staging import described
from tests.service.staged_matches import staged_job


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    driver = shutil.which("geckodriver") or shutil.which("geckodriver", path=_TOOLS)
    if not (program and driver):
        pytest.skip("Firefox or geckodriver is not on the PATH")
    options = FirefoxOptions()
    options.binary_location = program
    options.add_argument("-headless")
    # It looks up no name, so it reaches nothing but loopback.
    options.set_preference("network.dns.disabled", True)
    options.set_preference("network.proxy.type", 0)
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(tmp_path))
    with Firefox(options, FirefoxService(driver)) as firefox:
        firefox.set_window_size(1366, 860)
        firefox.implicitly_wait(90)
        yield firefox


def test_the_main_path(firefox, service, tenant, configure, match, tmp_path):
    def find(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def press(*keys):
        ActionChains(firefox).send_keys(*keys).perform()

    configure(**service.settings)
    job_id = staged_job(service, tenant, content=match.read_bytes(), filename="staged.mkv")
    (transcript := tmp_path / "words.srt").write_text("1\n00:00:01,000 --> 00:00:03,000\nA goal\n")
    firefox.get(service.url)
    find("input").send_keys(tenant.key, Keys.ENTER)
    find("[data-ref=files]").send_keys(str(transcript))
    (uploaded, _) = eventually(lambda: len(jobs := tenant.ok("GET", "/jobs")["data"]) == 2 and jobs)
    tenant.ok("DELETE", f"/jobs/{uploaded['id']}")
    assert uploaded["filename"] == "words.srt"

    find(f"[href$={job_id}]").click()
    video = find(".screen video[src]")
    eventually(lambda: video.get_property("readyState") >= 2)
    find("[data-ref=title]").click()
    press(Keys.END, " by Özil")
    find(".card:nth-child(2) .reject").click()
    press(" ")
    eventually(lambda: video.get_property("currentTime") > 15.3)
    press(" ", "j", "r", "k", "k", Keys.ARROW_RIGHT, "i")
    ActionChains(firefox).double_click(find(".card .accept")).perform()
    press("b")
    find(".render .primary")
    press("d")

    rows = tenant.ok("GET", f"/jobs/{job_id}/feedback")["data"]
    assert [(row["verdict"], row["start_s"], row["title"]) for row in rows] == [
        ("accepted", 20, "Goal by Özil"),
        ("rejected", 50, None),
        ("rejected", 88, None),
    ]
    reel = eventually(lambda: next((path for path in tmp_path.glob("*.mp4") if path.stat().st_size), None))
    assert float(described(reel)["format"]["duration"]) == pytest.approx(15, abs=0.1)
