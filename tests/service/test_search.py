import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matchreel.transcripts.cues import Cue
from matchreel_store import feedback
from matchreel_store.database import transaction
from matchreel_store.objects import objects
from matchreel_store.search import finding
from matchreel_store.search.entries import passages_of
from matchreel_store.search.indexing import index_earlier_jobs
from matchreel_store.search.words import indexed_words, typed_words
from tests.publish.test_commands import matchreel as run
from tests.service.staged_matches import staged_analysis, staged_job, succeed

GOAL = {
    "title": "Goal: Ødegaard",
    "players": ["Martin Ødegaard", "Saka"],
    "team": "Arsenal",
    "commentary": "A volley",
}
ABROAD = [
    "Quel arrêt, l'arbitre n'en revient pas",
    "Какой удар наносит Месси",
    "梅西进球了",
    "素晴らしいゴールです",
    "يا له من هدف رائع",
    "क्या शानदार गोल है",
    "O'Neill & <b>N'Golo</b> \0 100% !(",
]


def saying(*lines, apart_s=4, **first_highlight):
    cues = [Cue(start_s=apart_s * at, end_s=apart_s * at + 4, text=text) for at, text in enumerate(lines)]
    return staged_analysis(**first_highlight).model_copy(update={"transcript": cues})


@pytest.fixture
def stage(idle_service, idle_tenant, configure):
    configure(**idle_service.settings)
    return lambda analysis=None, **more: staged_job(idle_service, idle_tenant, analysis, **more)


def found(tenant, *fields, **query):
    results = tenant.get("/search", params=query).raise_for_status().json()["data"]
    return [tuple(it[name] for name in fields) if fields[1:] else it[fields[0]] for it in results]


def test_words_are_found_at_their_moment_however_they_are_spelled(stage, idle_tenant):
    stage(staged_analysis(**GOAL))
    assert found(idle_tenant, "kind", "start_s", "end_s", "title", q="odegaard") == [
        ("highlight", 15, 35, "Goal: Ødegaard"),
        ("speech", 30, 34, None),
    ]
    for typed in (
        "MÜLLER",
        "muller",
        "Mueller",
        "Mulelr",
        "nuller",
        "mul",
        "mu\u0308ller's",
        "shoots, Müller!",
    ):
        assert found(idle_tenant, "start_s", "text", q=typed) == [(22, "Müller shoots and it’s in")], typed  # noqa: RUF001
    assert found(idle_tenant, "start_s", "end_s", q="keeper is furious") == [(26, 34)]
    assert found(idle_tenant, "highlight", "highlight_id", q="volleys") == [(1, "h25000")]
    assert idle_tenant.ok("GET", "/search?q=Odegard")["spellings"] == {"odegard": ["odegaard"]}
    assert found(idle_tenant, "kind", q="keeper volley") == found(idle_tenant, "kind", q="banana") == []


def test_any_language_is_found_and_no_text_is_syntax(stage, idle_tenant):
    stage(saying(*ABROAD, apart_s=40))
    typed = [
        ["arret", "arbitre", "l\u2019arbitre"],
        ["УДАР", "messi"],
        ["进球", "球"],
        ["ゴール", "ｺﾞｰﾙ"],
        ["هَدَف"],
        ["शानदार"],
    ]
    for line, words in zip(ABROAD, [*typed, ["oneill", "ngolo", "' | !(N'Golo:*) & \\"]], strict=True):
        for word in words:
            assert found(idle_tenant, "text", q=word) == [line], word
    assert found(idle_tenant, "text", q="球进") == []
    for query in ("q=!!", "cursor=abc", "metadata=round", "q=" + "+".join(map(str, range(31)))):
        assert idle_tenant.get(f"/search?{query}").status_code == 422


def test_a_phrase_is_found_once_where_one_passage_meets_the_next(stage, idle_tenant):
    stage(saying(*["play on"] * 6, "he gets a yellow", "card for that", "play on"))
    assert found(idle_tenant, "start_s", "end_s", q="yellow card") == [(24, 32)]
    assert found(idle_tenant, "start_s", q="card") == found(idle_tenant, "start_s", q="card that") == [28]


def test_filters(stage, idle_tenant):
    first = stage(staged_analysis(**GOAL), metadata={"round": 3, "tags": ["derby"], "league": {"id": "a=b"}})
    other = staged_analysis(event="red_card", players=["Mane"], team="Bayern München")
    other.result.sport = "futsal"
    second = stage(other, metadata={"round": "3", "a.b": True})
    for query, jobs in [
        ({"player": "martin odegard"}, [first]),
        ({"player": "Kane"}, []),
        ({"team": "munchen"}, [second]),
        ({"team": "Arsenal", "player": "Mane"}, []),
        ({"event": ["Red card", "goal"]}, [second, first]),
        ({"event": "goal", "q": "furious"}, []),
        ({"q": "furious", "sport": "Futsal"}, [second]),
        ({"q": "furious", "job_id": first}, [first]),
        ({"q": "odegaard", "kind": "highlight"}, [first]),
        ({"sport": "football"}, [first] * 3),
    ]:
        assert found(idle_tenant, "job_id", **query) == jobs, query
    for query, jobs in [
        ({"metadata": "round=3"}, [second, first]),
        ({"metadata": ["round=3", "tags=derby"]}, [first]),
        ({"metadata": "league.id=a=b"}, [first]),
        ({"metadata": "a.b=true"}, [second]),
        ({"metadata": "round=4"}, []),
        ({"created_after": "2001-01-01", "created_before": idle_tenant.job(second)["created_at"]}, [first]),
        ({"created_after": "2999-01-01"}, []),
    ]:
        assert found(idle_tenant, "job_id", q="furious", **query) == jobs, query
        assert [job["id"] for job in idle_tenant.get("/jobs", params=query).json()["data"]] == jobs, query


def test_a_team_is_found_by_its_name_or_its_code(stage, idle_service, idle_tenant):
    for team in ("ARS", "Arsenal FC", "Nigeria"):
        stage(staged_analysis(team=team))
    for typed in ("Arsenal", "ars", "Arsenl"):
        assert found(idle_tenant, "team", team=typed) == ["Arsenal FC", "ARS"], typed
    assert found(idle_tenant, "team", team="Niger") == []

    asked = ("search", "--url", idle_service.url, "--key", idle_tenant.key)
    lines = run(*asked, "--team", "Arsenal", "--event", "goal", "--since", "2001-01-01", "--json").output
    assert [json.loads(line)["team"] for line in lines.splitlines()] == ["Arsenal FC", "ARS"]
    assert run(*asked, "furious", "--limit", 2).output.count("0:30") == 2


def test_the_index_follows_editors(stage, idle_tenant):
    tenant, job_id = idle_tenant, stage(staged_analysis(**GOAL))
    tenant.ok("PATCH", f"/jobs/{job_id}/highlights/2", title="Off the crossbar", start_s=55)
    assert found(tenant, "title", "start_s", q="crossbar") == [("Off the crossbar", 55)]
    rejection = tenant.ok("POST", f"/jobs/{job_id}/feedback", highlight=1, verdict="rejected")
    assert found(tenant, "highlight") == [2, 3]
    assert found(tenant, "kind", q="odegaard") == ["speech"]
    tenant.ok("DELETE", f"/feedback/{rejection['id']}")
    assert found(tenant, "highlight", player="Saka") == [1]
    added = tenant.ok("POST", f"/jobs/{job_id}/feedback", start_s=1, end_s=6, event="Corner")
    tenant.ok("PATCH", f"/feedback/{added['id']}", event="VAR check")
    assert found(tenant, "feedback_id", "title", event="var_check") == [(added["id"], "VAR check")]
    assert found(tenant, "kind", q="corner") == []


def test_the_index_follows_edits_that_were_made_before_the_job_ended(stage, idle_tenant):
    def edit(session, job):
        feedback.edit_highlight(session, job, 1, {"verdict": "rejected"})
        feedback.edit_highlight(session, job, 2, {"start_s": 55})

    job = idle_tenant.ok("POST", "/jobs", upload_id=idle_tenant.upload(b"a match"))
    succeed(job["id"], staged_analysis(), edit)
    assert found(idle_tenant, "highlight", "start_s") == [(2, 55), (3, 88)]


def test_a_correction_reaches_the_highlight_in_which_it_is_said(stage, idle_tenant):
    job_id = stage(staged_analysis(commentary="Müller shoots"))
    idle_tenant.ok("PATCH", f"/jobs/{job_id}/transcript", cues=[{"number": 1, "text": "Havertz shoots"}])
    assert found(idle_tenant, "kind", q="havertz") == ["highlight", "speech"]
    assert found(idle_tenant, "kind", q="muller") == []


def test_pages_and_both_ways_of_reading_agree(stage, idle_tenant, monkeypatch):
    lines = [["a shot", "wide"], ["calm"], ["shot wide"], ["calm"], ["a shot"]]
    jobs = [stage(saying(*said, apart_s=40, commentary="a shot")) for said in lines]
    whole = found(idle_tenant, "kind", "job_id", "start_s", q="shot")
    assert whole == [
        *(("highlight", job_id, at_s) for job_id in reversed(jobs) for at_s in (50, 88)),
        *(("highlight", job_id, 15) for job_id in reversed(jobs)),
        *(("speech", job_id, 0) for job_id in jobs[::-2]),
    ]
    paged, query = [], {"q": "shot", "limit": 3}
    while query.get("cursor", True):
        page = idle_tenant.get("/search", params=query).json()
        paged += [(it["kind"], it["job_id"], it["start_s"]) for it in page["data"]]
        query["cursor"] = page["next_cursor"]
    assert paged == whole

    wanted = finding.Wanted(idle_tenant.tenant_id, "shot")
    with transaction() as session:
        by_index = finding.find(session, wanted, 100).hits
        monkeypatch.setattr(finding, "_FEW_ENTRIES", 0)
        for latest in ((1, 2), (2, 9)):
            monkeypatch.setattr(finding, "_LATEST", {"highlight": latest, "speech": latest})
            for place, after in enumerate([None, *(hit.place for hit in by_index)]):
                assert finding.find(session, wanted, 2, after).hits == by_index[place : place + 2]


def test_no_word_reaches_another_tenant_or_outlasts_its_job(stage, idle_service, idle_tenant):
    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(lambda _: stage(staged_analysis(**GOAL)), range(4)))
        with idle_service.new_tenant() as other:
            own = staged_job(idle_service, other)
            assert found(other, "job_id", q="odegaard") == [own]
            assert found(other, "job_id", job_id=jobs[0]) == found(other, "job_id", player="Saka") == []
            assert other.ok("GET", "/search?q=voley")["spellings"] == {"voley": []}
        list(pool.map(lambda job_id: idle_tenant.ok("DELETE", f"/jobs/{job_id}"), jobs[1:]))
    assert found(idle_tenant, "job_id", q="odegaard") == [jobs[0]] * 2
    idle_tenant.ok("DELETE", f"/jobs/{jobs[0]}")
    assert found(idle_tenant, "job_id", q="odegaard") == []
    assert (
        idle_service.sql("SELECT * FROM search_words WHERE tenant_id = :id", id=idle_tenant.tenant_id) == []
    )


def test_migrate_indexes_earlier_jobs_and_comes_back_for_a_missing_transcript(
    stage, idle_service, idle_tenant
):
    whole, lacking, tenant_id = stage(), stage(), idle_tenant.tenant_id
    idle_tenant.ok("PATCH", f"/jobs/{whole}/highlights/1", verdict="rejected")
    fall_due = "UPDATE jobs SET index_due_at = now() WHERE tenant_id = :id"
    unindex = "DELETE FROM search_entries USING jobs WHERE jobs.id = job_id AND tenant_id = :id"
    for statement in (fall_due, unindex, "DELETE FROM search_words WHERE tenant_id = :id"):
        idle_service.sql(statement, id=tenant_id)
    transcript = objects().get(key := f"tenants/{tenant_id}/jobs/{lacking}/transcript.v1.json")
    objects().delete(key)

    assert "not yet searchable: 1" in idle_service.run("migrate").stdout
    assert found(idle_tenant, "job_id", q="furious") == [whole]
    assert found(idle_tenant, "job_id", event="goal") == [lacking]
    objects().put(key, transcript)
    idle_service.sql(fall_due, id=tenant_id)
    assert index_earlier_jobs(seconds=600) == 0
    assert found(idle_tenant, "job_id", q="furious") == [lacking, whole]


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.text())
def test_any_text_finds_itself_by_words_that_are_no_syntax(text):
    assert set(typed_words(text)) <= (words := indexed_words(text))
    assert all(word and (word.isalnum() or not any(map(str.isascii, word))) for word in words)


def test_a_whole_match_in_one_cue_becomes_short_passages():
    passages = passages_of([Cue(start_s=0, end_s=5400, text="and he scores " * 5000)])
    assert all(passage.lines[-1].end_s - passage.start_s <= 30 for passage in passages)
    assert sum(len(line.text.split()) for passage in passages for line in passage.lines) == 15_000
