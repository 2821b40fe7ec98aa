"""The compose files, as far as they can be checked with no Docker engine."""

import json
import shutil
import subprocess
from pathlib import Path

import click
import pytest

from matchreel.settings import Settings
from matchreel.signals.registry import STAGES
from matchreel_cli.main import main
from matchreel_store.settings import ServiceSettings
from matchreel_store.tables.steps import QUEUES

ROOT = Path(__file__).parents[2]
CHOSEN = {"MAX_LIVE_STREAMS": "9", "STREAM_SILENCE_S": "30", "EVENTS_QUEUE_URL": "http://queue.test/events"}


def compose_config(env_file):
    if not (
        program := shutil.which("docker-compose") or shutil.which("docker-compose", path=ROOT / ".tools/bin")
    ):
        pytest.skip("docker-compose is not installed")
    command = [program, "--env-file", env_file, "config", "--format=json"]
    return subprocess.run(command, capture_output=True, text=True, cwd=ROOT, env={"HOME": env_file.parent})


@pytest.fixture(scope="module")
def containers(tmp_path_factory):
    env_file = tmp_path_factory.mktemp("compose") / ".env"
    subprocess.run([ROOT / "infra" / "make-env.sh", env_file], check=True)
    with env_file.open("a") as variables:
        variables.write("COMPOSE_FILE=docker-compose.yml:infra/compose.gpu.yml\n")
        variables.writelines(f"{name}={value}\n" for name, value in CHOSEN.items())
    done = compose_config(env_file)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["services"]


def parsed(arguments):
    name, *rest = arguments
    return main.get_command(click.Context(main), name).make_context(name, rest).params


def test_there_is_no_default_password(tmp_path):
    (tmp_path / ".env").touch()
    done = compose_config(tmp_path / ".env")
    assert done.returncode and "make-env.sh" in done.stderr


def test_only_the_api_and_s3_are_published_beyond_loopback(containers):
    ports = [(name, port) for name, container in containers.items() for port in container.get("ports", ())]
    assert {name for name, port in ports if port.get("host_ip") != "127.0.0.1"} == {"api", "s3"}
    assert {name for name, container in containers.items() if "healthcheck" not in container} == {"migrate"}


def test_the_line_in_env_gives_the_gpu_worker_an_image_of_its_own(containers):
    worker = containers["gpu-worker"]
    assert (worker["build"]["target"], worker["environment"]["MATCHREEL_DEVICE"]) == ("cuda-worker", "cuda")
    assert worker["image"] not in {f"matchreel-{name}" for name in containers}


def test_our_containers_name_real_commands_settings_and_targets(containers):
    known = {f"MATCHREEL_{name.upper()}" for name in (*ServiceSettings.model_fields, *Settings.model_fields)}
    for container in filter(lambda container: "build" in container, containers.values()):
        parsed(container["command"])
        assert {name for name in container["environment"] if name.startswith("MATCHREEL_")} <= known
        assert (
            f" AS {container['build']['target']}\n" in (ROOT / container["build"]["dockerfile"]).read_text()
        )


def test_settings_in_env_reach_the_api_and_the_workers(containers):
    for name in ("api", "cpu-worker", "gpu-worker", "live-worker"):
        assert {it: containers[name]["environment"][f"MATCHREEL_{it}"] for it in CHOSEN} == CHOSEN


def test_the_workers_cover_every_routed_queue_and_their_health_checks_run(containers, service, idle_service):
    workers = [container for container in containers.values() if "worker" in (container["command"] or ())]
    assert {parsed(worker["command"])["queue"] for worker in workers} == set(QUEUES)
    assert {stage.queue for stage in STAGES.values()} <= set(QUEUES)
    check = workers[0]["healthcheck"]["test"][2:]
    assert [where.run(*check, check=False).returncode for where in (service, idle_service)] == [0, 1]


def test_s3_takes_the_bucket_s_set_up_files(servers):
    s3, bucket = servers.s3.client, {"Bucket": "set-up"}
    s3.create_bucket(**bucket)
    files = {file.stem: json.loads(file.read_text()) for file in ROOT.glob("infra/s3/*.json")}
    s3.put_bucket_cors(**bucket, CORSConfiguration=files["cors"])
    s3.put_bucket_lifecycle_configuration(**bucket, LifecycleConfiguration=files["lifecycle"])
    assert "PUT" in s3.get_bucket_cors(**bucket)["CORSRules"][0]["AllowedMethods"]
