"""Where uploads, stage outputs and results lie: a bucket, or a folder in its place."""

from dataclasses import dataclass
from functools import cache

from matchreel_store.objects.folder import FolderObjects
from matchreel_store.objects.protocol import Objects
from matchreel_store.objects.s3 import S3Objects
from matchreel_store.settings import service_settings


@cache
def objects() -> Objects:
    settings = service_settings()
    if settings.objects_dir and not settings.s3_bucket:
        return FolderObjects(settings.objects_dir)
    return S3Objects(settings.required("s3_bucket"))


@dataclass(frozen=True)
class PrefixStore:
    """The pipeline's Store, under one prefix."""

    prefix: str

    def has(self, key: str) -> bool:
        return objects().has(self.prefix + key)

    def get(self, key: str) -> bytes:
        return objects().get(self.prefix + key)

    def put(self, key: str, content: bytes) -> None:
        objects().put(self.prefix + key, content)

    def delete(self, key: str) -> None:
        objects().delete(self.prefix + key)
