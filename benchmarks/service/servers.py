"""Postgres, Redis and an S3 server, all on loopback."""

import itertools
import os
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import boto3
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from matchreel_local.process import LOOPBACK, Process, free_port
from matchreel_local.servers import own_postgres, own_redis

_TOOLS = Path(__file__).parents[2] / ".tools" / "bin"


@dataclass(frozen=True)
class S3Server:
    process: Process
    endpoint: str
    credentials: dict[str, str]
    """As environment variables."""
    client: Any
    is_seaweed: bool


@dataclass(frozen=True)
class Servers:
    folder: Path
    postgres: Process
    database_url: str
    redis: Process
    redis_url: str
    s3: S3Server
    numbers: Iterator[int] = field(default_factory=itertools.count)
    """Each deployment takes one, to name its own database, Redis database and bucket."""


def aws_client(service: str, endpoint: str, credentials: dict[str, str]) -> Any:
    return boto3.Session(
        credentials["AWS_ACCESS_KEY_ID"], credentials["AWS_SECRET_ACCESS_KEY"], region_name="us-east-1"
    ).client(  # type: ignore[call-overload]
        service,
        endpoint_url=endpoint,
        config=Config(
            retries={"total_max_attempts": 1}, request_checksum_calculation="when_required", proxies={}
        ),
    )


def s3_server(folder: Path, *, moto: bool = False) -> S3Server:
    """SeaweedFS where it is installed, and else moto's server. Not yet started."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    weed = None if moto else shutil.which("weed") or shutil.which("weed", path=_TOOLS)
    credentials = {
        "AWS_ACCESS_KEY_ID": secrets.token_hex(8),
        "AWS_SECRET_ACCESS_KEY": secrets.token_hex(16),
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    ports: set[int] = set()
    while len(ports) < 8:
        ports.add(free_port())
    port = ports.pop()
    endpoint = f"http://{LOOPBACK}:{port}"
    client = aws_client("s3", endpoint, credentials)
    if weed:
        (folder / "s3").mkdir(exist_ok=True)
        inner = ["s3.port.grpc"]
        inner += [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        arguments = [
            *(weed, "server", f"-dir={folder / 's3'}", f"-ip={LOOPBACK}", f"-ip.bind={LOOPBACK}"),
            *("-s3", f"-s3.port={port}", "-s3.port.iceberg=0", "-master.telemetry=false"),
            *("-master.volumeSizeLimitMB=256", "-volume.max=200", "-volume.minFreeSpace=0"),
            *(f"-{name}={ports.pop()}" for name in inner),
        ]
    else:
        arguments = [sys.executable, "-m", "moto.server", "-H", LOOPBACK, "-p", str(port)]

    def stores_objects() -> bool:
        with suppress(BotoCoreError, ClientError):
            if "probe" not in {bucket["Name"] for bucket in client.list_buckets()["Buckets"]}:
                client.create_bucket(Bucket="probe")
            return bool(client.put_object(Bucket="probe", Key="probe", Body=bytes(4096)))
        return False

    options = {"env": os.environ | credentials, "cwd": folder}
    # SeaweedFS lingers for many seconds after SIGTERM.
    process = Process("s3", arguments, folder / "logs" / "s3.log", stores_objects, signal.SIGKILL, options)
    return S3Server(process, endpoint, credentials, client, is_seaweed=bool(weed))


@contextmanager
def running(*processes: Process) -> Iterator[None]:
    with ExitStack() as cleanup:
        for process in processes:
            process.start()
            cleanup.callback(process.stop)
        for process in processes:
            process.wait_until_ready()
        yield


@contextmanager
def running_servers(folder: Path) -> Iterator[Servers]:
    s3 = s3_server(folder)
    postgres, database_url = own_postgres(folder)
    redis, redis_url = own_redis(folder)
    with running(s3.process, postgres, redis):
        yield Servers(folder, postgres, database_url, redis, redis_url, s3)
