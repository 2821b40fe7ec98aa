"""A line-up and a feed through the API and the workers."""

from tests.service.publishing import CAPTIONS, downloaded, rendered, write_match

PLAYERS = [{"team": "Bayern", "name": "Thomas Müller"}, {"team": "Köln", "name": "Jonas Hector"}]
FEED = "time;event;player\n0:25;Goal;T. Muller\n1:05;Yellow card;Hector\n45:00;Goal;Hector\n"


def test_a_feed_titles_a_jobs_highlights_and_those_of_its_rerun(tenant, tmp_path):
    def told(job_id):
        highlights = tenant.result(job_id)["highlights"]
        return [(it["event"], it["players"], it["team"]) for it in highlights if "feed" in it["evidence"]]

    captions_id = tenant.upload(CAPTIONS, "captions.vtt")
    first = tenant.submit(
        write_match(tmp_path / "cup.mp4"), captions_id=captions_id, players=PLAYERS, feed=FEED
    )
    assert told(first) == [("goal", ["Thomas Müller"], "Bayern"), ("yellow_card", ["Jonas Hector"], "Köln")]
    assert "45:00 goal (Jonas Hector)" in tenant.result(first)["warnings"][-1]
    assert told(tenant.ok("POST", f"/jobs/{first}/rerun", feed=None)["id"]) == []
    again = tenant.ok("POST", f"/jobs/{first}/rerun", model_id="default")["id"]
    assert told(again) == told(first)

    goal, card = (it["title"] for it in tenant.result(again)["highlights"][:2])
    assert goal.startswith("Müller at 0:2") and card.startswith("Yellow card: Hector at 1:0")
    chapters = downloaded(rendered(tenant, again, "exports", format="vtt")["files"][0], tmp_path).read_text()
    assert goal in chapters and card in chapters
    clip = rendered(tenant, again, "clips")["files"][0]
    assert clip["download_name"].startswith("cup-01-goal-Müller")
