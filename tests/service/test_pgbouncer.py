import os
import shutil
from dataclasses import replace

import psycopg
import pytest
from sqlalchemy import make_url, text

from benchmarks.service.deployment import deployed
from benchmarks.service.servers import running
from matchreel_local.process import LOOPBACK, Process, free_port, is_listening
from matchreel_store.database import transaction
from tests.service.publishing import CAPTIONS


@pytest.fixture
def pooled(servers, tmp_path):
    """The servers, with Postgres behind a PgBouncer that shares three connections out by transaction.

    Its role is no superuser.
    """
    if not (program := shutil.which("pgbouncer") or shutil.which("pgbouncer", path="/usr/sbin")):
        pytest.skip("PgBouncer is not installed")
    url, port = make_url(servers.database_url).set(username="pooled"), free_port()
    with psycopg.connect(servers.database_url) as admin:
        admin.execute(f"CREATE ROLE pooled LOGIN CREATEDB PASSWORD '{url.password}'")
    (tmp_path / "users").write_text(f'"{url.username}" "{url.password}"\n')
    (tmp_path / "pgbouncer.ini").write_text(
        f"[databases]\n* = host={LOOPBACK} port={url.port} timezone=Asia/Tokyo\n"
        f"[pgbouncer]\nlisten_addr = {LOOPBACK}\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = scram-sha-256\nauth_file = {tmp_path / 'users'}\n"
        "pool_mode = transaction\ndefault_pool_size = 3\nserver_round_robin = 1\n"
    )
    arguments = [program, *(["--user=nobody"] if os.geteuid() == 0 else []), tmp_path / "pgbouncer.ini"]
    with running(Process("pgbouncer", arguments, tmp_path / "pgbouncer.log", lambda: is_listening(port))):
        yield replace(servers, database_url=url.set(port=port).render_as_string(hide_password=False))


def test_the_whole_service_runs_through_pgbouncer(pooled, crowd):
    with deployed(pooled, cpu=1) as service, service.new_tenant() as tenant:
        job_id = tenant.submit(crowd, captions_id=tenant.upload(CAPTIONS, "match.vtt"))
        assert tenant.result(job_id)["highlights"]
        assert {tenant.job(job_id)["finished_at"][-1] for _ in range(20)} == {"Z"}
        assert {step["attempts"] for step in tenant.steps(job_id)} == {1}
        assert tenant.ok("GET", "/search?q=mueler")["data"][0]["job_id"] == job_id
        assert "prepared statement" not in service.logs()


def test_an_address_keeps_its_own_options(servers, configure):
    def settings(query):
        configure(MATCHREEL_DATABASE_URL=servers.database_url + query)
        with transaction() as session:
            names = ("statement_timeout", "idle_in_transaction_session_timeout", "timezone")
            return [session.scalar(text(f"SHOW {name}")) for name in names]

    assert settings("") == ["0", "10min", "UTC"]
    own = "?options=-c%20statement_timeout=9s%20-c%20idle_in_transaction_session_timeout=1h"
    assert settings(own) == ["9s", "1h", "UTC"]
