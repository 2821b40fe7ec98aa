"""The API keeps to its OpenAPI document, and the migrations to the tables."""

import json
import subprocess
import sys
from pathlib import Path

import click
import pytest
import schemathesis
from alembic.autogenerate import compare_metadata
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text
from sqlalchemy.orm import Session

from benchmarks.service.routes import documented_routes
from matchreel_store.feedback import verdicts_of
from matchreel_store.job_view import JobView
from matchreel_store.results import read_result
from matchreel_store.schema import alembic_config
from matchreel_store.tables.base import Table
from matchreel_store.tables.jobs import Job
from tests.service.staged_matches import staged_job

_SHAPE = """
    SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
    WHERE connamespace = current_schema()::regnamespace
    UNION SELECT indexname, replace(indexdef, current_schema() || '.', '') FROM pg_indexes
    WHERE schemaname = current_schema()"""
_REVIEWED_JOB = """
    INSERT INTO tenants (id, name) VALUES ('ten', 'rovers');
    INSERT INTO uploads (id, tenant_id, filename) VALUES ('upl', 'ten', 'match.mp4');
    INSERT INTO jobs (id, tenant_id, upload_id, filename, options, priority, user_metadata, state, percent,
                      stage_s, finished_at, summary)
    VALUES ('job', 'ten', 'upl', 'match.mp4', '{}', 0, '{}', 'succeeded', 100,
            '{}', now(), '{"duration_s": 90, "sport": "football", "model": "built-in", "signals": {}}');
    INSERT INTO highlights (job_id, number, start_s, end_s, peak_s, score, event, commentary, evidence)
    VALUES ('job', 0, 10, 30, 20, 0.9, 'goal', '', '{}');
    INSERT INTO feedback (id, tenant_id, job_id, highlight, verdict, start_s, end_s, event)
    VALUES ('fbk', 'ten', 'job', 1, 'rejected', 12, 30, 'near_miss');
    INSERT INTO keys (id, tenant_id, digest, hint, label) VALUES ('key', 'ten', '', '', '');
    INSERT INTO steps (id, tenant_id, subject_id, task, stage, phase, queue, priority, cost, state, attempts,
                       faults, outages, progress, finished_at)
    VALUES (1, 'ten', 'rnd', 'render', 'reel', 0, 'cpu', 0, 1, 'done', 1, 0, 0, 1, now());
    INSERT INTO renders (id, tenant_id, job_id, step_id, kind, "order", made)
    VALUES ('rnd', 'ten', 'job', 1, 'reel', '{}', '{"cuts": [{"start_s": 12, "end_s": 30}],
        "files": [{"name": "\\u0000", "key": "renders/rnd/1/reel.mp4", "size_bytes": 7}]}')"""


def test_the_migrations_make_what_the_tables_describe(idle_service):
    with idle_service.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, Table.metadata) == []

        # Alembic compares neither checks nor the conditions of indexes, so Postgres is asked as well.
        migrated = {row for row in connection.execute(text(_SHAPE)) if "alembic" not in row[0]}
        connection.execute(text("CREATE SCHEMA described; SET LOCAL search_path = described"))
        Table.metadata.create_all(connection, checkfirst=False)
        assert set(connection.execute(text(_SHAPE))) == migrated


def test_a_reviewed_job_stored_at_revision_0004_is_read_whole(idle_service):
    revisions = reversed(list(ScriptDirectory.from_config(alembic_config()).walk_revisions()))
    with (
        idle_service.engine.connect() as connection,
        Operations.context(MigrationContext.configure(connection)),
    ):
        connection.execute(text("CREATE SCHEMA released; SET LOCAL search_path = released"))
        for revision in revisions:
            revision.module.upgrade()
            if revision.revision == "0004":
                connection.exec_driver_sql(_REVIEWED_JOB)
        session = Session(connection)
        job = session.get_one(Job, "job")
        (highlight,), (verdict,) = read_result(session, job).highlights, verdicts_of(session, job)

        assert (JobView.of(job).player_count, JobView.of(job).duration_s) == (0, 90)
        assert (highlight.id, highlight.event, highlight.title) == ("h20000", "goal", None)
        assert (verdict.verdict, verdict.start_s, verdict.event) == ("rejected", 12, "near_miss")
        assert job.index_due_at
        assert connection.execute(text("SELECT analysed_s, rendered_s FROM usage")).all() == [(90, 18)]
        assert connection.execute(text("SELECT size_bytes FROM renders")).all() == [(7,)]
        assert connection.execute(text("SELECT scopes FROM keys")).all() == [(["admin"],)]


def test_an_esports_job_or_grant_of_the_first_release_gets_no_crowd(idle_service, idle_tenant):
    sport = {"name": "esports", "highlights": ["a kill"], "events": {"triple": "three kills", "ace": "five"}}
    job = idle_tenant.ok("POST", "/jobs", upload_id=idle_tenant.upload(b"a match"))
    idle_service.run("tenants", "grant", idle_tenant.name, "s3://first-release/")
    for table in ("jobs", "grants"):
        idle_service.sql(
            f"UPDATE {table} SET options = :old WHERE tenant_id = :id",
            old=json.dumps({"sport": sport}),
            id=idle_tenant.tenant_id,
        )
    with (
        idle_service.engine.begin() as connection,
        Operations.context(MigrationContext.configure(connection)),
    ):
        ScriptDirectory.from_config(alembic_config()).get_revision("0004").module.upgrade()
    ((of_grant,),) = idle_service.sql("SELECT options FROM grants WHERE bucket = 'first-release'")
    for options in (of_grant, idle_tenant.ok("GET", f"/jobs/{job['id']}")["options"]):
        assert options["sport"]["crowd"] is False
        assert list(options["sport"]["events"]) == ["triple", "ace"]


def test_schemathesis_finds_no_departure_from_the_document(idle_service, idle_tenant, tmp_path):
    """No worker runs here, so the webhooks that it makes up are never dialled."""
    job = idle_tenant.ok("POST", "/jobs", upload_id=idle_tenant.upload(b"a match"))
    real_ids = {"path.job_id": job["id"], "path.upload_id": job["upload_id"]}
    real_ids["path.brand_id"] = idle_tenant.ok("POST", "/brands", name="Rovers")["id"]
    parameters = "".join(f'"{name}" = "{value}"\n' for name, value in real_ids.items())
    # By default it does not take 414, for an overlong query, as a refusal.
    refusals = '[checks.negative_data_rejection]\nexpected-statuses = ["4xx"]\n'
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}{refusals}")
    arguments = [
        *("run", f"{idle_service.url}/v1/openapi.json", f"--header=Authorization: Bearer {idle_tenant.key}"),
        *("--checks=all", "--phases=coverage,fuzzing", "--max-examples=5", "--seed=1", "--no-shrink"),
        # A request that fits the schema can still name an unknown sport, or an upload that is not whole.
        "--exclude-checks=positive_data_acceptance",
        # It would delete the one real job early on. Deletion has tests of its own.
        "--exclude-operation-id=delete_job",
    ]
    program = Path(sys.executable).with_name("schemathesis")
    done = subprocess.run(
        [program, *arguments], cwd=tmp_path, env=idle_service.env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout[-20_000:] + done.stderr


def test_answers_that_take_a_finished_job_keep_to_the_document(idle_service, idle_tenant, configure):
    configure(**idle_service.settings)
    schema = schemathesis.openapi.from_dict(idle_tenant.ok("GET", "/openapi.json"))
    brand = {"name": "Rovers", "logo_id": idle_tenant.upload(b"\x89PNG")}
    ids = {"job_id": staged_job(idle_service, idle_tenant, filename="match.mp4")}
    ids["brand_id"] = idle_tenant.ok("POST", "/brands", name="Spare")["id"]
    for method, path, body in [
        ("POST", "/brands", brand),
        ("GET", "/brands", None),
        ("GET", "/brands/{brand_id}", None),
        ("DELETE", "/brands/{brand_id}", None),
        ("POST", "/roundups", {"seconds": 20, "matches": [{"job_id": ids["job_id"]}]}),
        ("GET", "/roundups", None),
        ("PATCH", "/jobs/{job_id}/transcript", {"cues": [{"number": 1, "text": "Goal"}]}),
    ]:
        response = idle_tenant.request(method, path.format(**ids), json=body).raise_for_status()
        operation = schema[f"/v1{path}"][method]
        assert str(response.status_code) in operation.definition.raw["responses"]
        operation.validate_response(response)


def test_the_api_imports_no_framework():
    frameworks = (
        "{'torch', 'tensorflow', 'sklearn', 'scipy', 'transformers', 'ctranslate2', 'huggingface_hub', 'PIL'}"
    )
    check = f"import sys, matchreel_api.app as a; a.create_app(); print(*{frameworks} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", check], capture_output=True, check=True).stdout.split() == []


def test_the_benchmark_of_routes_knows_every_operation(idle_tenant):
    document = idle_tenant.ok("GET", "/openapi.json")
    assert documented_routes(document)["get_job"] == ("GET", "/v1/jobs/{job_id}")
    document["paths"]["/v1/new"] = {"get": {"operationId": "get_new"}}
    with pytest.raises(click.ClickException, match="get_new"):
        documented_routes(document)
