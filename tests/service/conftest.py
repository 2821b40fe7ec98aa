import pytest

from benchmarks.service.caller import listening_receiver
from benchmarks.service.deployment import deployed
from benchmarks.service.recordings import write_crowd
from benchmarks.service.servers import running_servers
from matchreel_store.broker import celery_app, redis
from matchreel_store.database import engine
from matchreel_store.objects import objects
from matchreel_store.objects.s3 import s3_client
from matchreel_store.settings import service_settings


@pytest.fixture(scope="session")
def servers(tmp_path_factory):
    with running_servers(tmp_path_factory.mktemp("servers")) as servers:
        yield servers


@pytest.fixture(scope="session")
def service(servers):
    """The API and both workers, on S3."""
    with deployed(servers, cpu=2, gpu=1) as deployment:
        yield deployment


@pytest.fixture(scope="session")
def idle_service(servers):
    """The API with no worker: jobs stay queued, and no webhook is ever dialled."""
    with deployed(servers, requests_per_minute=10**6) as deployment:
        yield deployment


@pytest.fixture
def tenant(service):
    with service.new_tenant() as caller:
        yield caller


@pytest.fixture
def idle_tenant(idle_service):
    with idle_service.new_tenant() as caller:
        yield caller


@pytest.fixture
def receiver():
    with listening_receiver() as receiver:
        yield receiver


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """Two chunks of sound, with a roar in each."""
    return write_crowd(tmp_path_factory.mktemp("recordings") / "crowd.wav", 300, [70, 265])


@pytest.fixture(scope="session")
def folder_service(servers):
    """The API alone, with a folder in place of S3, and tight limits."""
    limits = {"max_queued_jobs": 3, "max_upload_bytes": 50_000_000, "requests_per_minute": 100}
    with deployed(servers, s3_bucket="", **limits) as deployment:
        yield deployment


@pytest.fixture
def configure(monkeypatch):
    """Sets the service's settings for code that runs in the test's own process."""

    def forget():
        for cached in (service_settings, engine, objects, s3_client, celery_app, redis):
            cached.cache_clear()

    def configure(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        forget()

    yield configure
    forget()
