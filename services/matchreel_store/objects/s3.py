import base64
import hashlib
import mimetypes
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

import boto3
from boto3.exceptions import Boto3Error, S3UploadFailedError
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from matchreel_store.errors import NotFound, StorageFull, StorageUnavailable, UploadIncomplete
from matchreel_store.objects.protocol import LINK_LIFE_S, PartSlot, ReceivedPart
from matchreel_store.settings import service_settings

_PART_LINK_LIFE_S = 24 * 3600
# Any page may use a presigned URL that it holds: the signature is the permission, and no cookie is sent.
_CORS = {"AllowedOrigins": ["*"], "AllowedMethods": ["GET", "HEAD", "PUT"], "AllowedHeaders": ["*"]}


def configured_region() -> str:
    """boto3 alone of AWS's libraries ignores AWS_REGION, which is what ECS, EKS and Lambda set."""
    return os.environ.get("AWS_REGION") or boto3.Session().region_name or "us-east-1"


@cache
def s3_client(endpoint: str | None, region: str | None = None) -> Any:
    config = Config(
        signature_version="s3v4",
        s3={"addressing_style": "path" if endpoint else "virtual"},
        # Stores other than Amazon's reject the checksums that boto3 adds by default.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        connect_timeout=3,
        read_timeout=30,
        retries={"mode": "standard", "total_max_attempts": 2},
    )
    client = boto3.Session().client("s3", region or configured_region(), endpoint_url=endpoint, config=config)
    client.meta.events.register("before-call.s3.DeleteObjects", _add_content_md5)
    return client


def _add_content_md5(params: dict[str, Any], **_: object) -> None:
    """boto3 now sends a CRC32 in its place, which not every store accepts."""
    digest = hashlib.md5(params["body"], usedforsecurity=False).digest()
    params["headers"]["Content-MD5"] = base64.b64encode(digest).decode()


def status_of(error: ClientError) -> int:
    return error.response["ResponseMetadata"]["HTTPStatusCode"]


def cause_of(error: ClientError) -> str:
    """S3's own name for it. The answer to a HEAD has no body, and so only a status."""
    code = error.response.get("Error", {}).get("Code", "")
    return f"{status_of(error)} {code}" if code and not code.isdecimal() else str(status_of(error))


@contextmanager
def s3(region: str | None = None) -> Iterator[Any]:
    """The client. What the block does not handle is an outage."""
    try:
        yield s3_client(service_settings().s3_endpoint, region)
    except (BotoCoreError, Boto3Error, ClientError) as error:
        # upload_file wraps S3's answer in an error of its own.
        answer = error.__context__ if isinstance(error, S3UploadFailedError) else error
        if not isinstance(answer, ClientError):
            raise StorageUnavailable(f"S3 does not answer ({type(error).__name__})") from error
        if status_of(answer) == 507 or "QuotaExceeded" in cause_of(answer):
            raise StorageFull(f"the service's bucket is full ({cause_of(answer)})") from error
        raise StorageUnavailable(f"S3 answered {answer.operation_name} with {cause_of(answer)}") from error


class S3Objects:
    def __init__(self, bucket: str) -> None:
        self.bucket = bucket

    @cached_property
    def region(self) -> str | None:
        """The bucket's own. boto3 follows a redirect to it, but a URL signed for another is refused."""
        with s3() as client:
            answer = client.head_bucket(Bucket=self.bucket)
        return answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region")

    def prepare(self) -> None:
        with s3() as client:
            try:
                client.head_bucket(Bucket=self.bucket)
            except ClientError as error:
                if status_of(error) != 404:
                    raise
                region = client.meta.region_name
                where = {"CreateBucketConfiguration": {"LocationConstraint": region}}
                client.create_bucket(Bucket=self.bucket, **({} if region == "us-east-1" else where))
                client.put_bucket_cors(Bucket=self.bucket, CORSConfiguration={"CORSRules": [_CORS]})

    def check(self) -> None:
        with s3(self.region) as client:
            client.head_bucket(Bucket=self.bucket)

    def size(self, key: str) -> int | None:
        with s3(self.region) as client:
            try:
                return client.head_object(Bucket=self.bucket, Key=key)["ContentLength"]
            except ClientError as error:
                if status_of(error) != 404:
                    raise
                return None

    def has(self, key: str) -> bool:
        return self.size(key) is not None

    def sizes_under(self, prefix: str) -> Iterator[tuple[str, int]]:
        with s3(self.region) as client:
            for page in client.get_paginator("list_objects_v2").paginate(Bucket=self.bucket, Prefix=prefix):
                yield from ((it["Key"].removeprefix(prefix), it["Size"]) for it in page.get("Contents", ()))

    def get(self, key: str) -> bytes:
        with s3(self.region) as client:
            try:
                return client.get_object(Bucket=self.bucket, Key=key)["Body"].read()
            except client.exceptions.NoSuchKey as error:
                raise NotFound(f"no object {key}") from error

    def put(self, key: str, content: bytes) -> None:
        with s3(self.region) as client:
            client.put_object(Bucket=self.bucket, Key=key, Body=content)

    def put_file(self, key: str, path: Path) -> None:
        with s3(self.region) as client:
            client.upload_file(str(path), self.bucket, key)

    def delete(self, key: str) -> None:
        with s3(self.region) as client:
            client.delete_object(Bucket=self.bucket, Key=key)

    def delete_under(self, prefix: str) -> None:
        under = {"Bucket": self.bucket, "Prefix": prefix}
        with s3(self.region) as client:
            for page in client.get_paginator("list_multipart_uploads").paginate(**under):
                for open_one in page.get("Uploads", ()):
                    client.abort_multipart_upload(
                        Bucket=self.bucket, Key=open_one["Key"], UploadId=open_one["UploadId"]
                    )
            for page in client.get_paginator("list_objects_v2").paginate(**under):
                keys = [{"Key": found["Key"]} for found in page.get("Contents", ())]
                answer = client.delete_objects(Bucket=self.bucket, Delete={"Objects": keys}) if keys else {}
                if kept := answer.get("Errors"):
                    raise StorageUnavailable(f"S3 answered DeleteObjects with {kept[0].get('Code')}")

    def location(self, key: str) -> str:
        life_s = min(int(service_settings().step_timeout_s) + LINK_LIFE_S, 7 * 24 * 3600)
        with s3(self.region) as client:
            return client.generate_presigned_url("get_object", {"Bucket": self.bucket, "Key": key}, life_s)

    def download_url(self, key: str, filename: str, life_s: int = LINK_LIFE_S) -> str:
        return self._public_url(
            "get_object",
            life_s,
            Key=key,
            ResponseContentType=mimetypes.guess_type(filename)[0] or "application/octet-stream",
            ResponseContentDisposition=f"attachment; filename*=UTF-8''{quote(filename, safe='')}",
        )

    def start_multipart(self, key: str) -> str:
        with s3(self.region) as client:
            return client.create_multipart_upload(Bucket=self.bucket, Key=key)["UploadId"]

    def part_url(self, key: str, multipart_id: str, slot: PartSlot) -> str:
        size = {} if slot.size is None else {"ContentLength": slot.size}
        return self._public_url(
            "upload_part", _PART_LINK_LIFE_S, Key=key, UploadId=multipart_id, PartNumber=slot.number, **size
        )

    def received_parts(self, key: str, multipart_id: str) -> list[ReceivedPart]:
        with s3(self.region) as client:
            pages = client.get_paginator("list_parts").paginate(
                Bucket=self.bucket, Key=key, UploadId=multipart_id
            )
            try:
                return _latest_copies(list(filter(None, pages.search("Parts"))))
            except client.exceptions.NoSuchUpload as error:
                raise UploadIncomplete("the upload was given up by storage: start another") from error

    def join_parts(self, key: str, multipart_id: str, parts: list[ReceivedPart]) -> None:
        listed = {"Parts": [{"PartNumber": part.number, "ETag": part.etag} for part in parts]}
        with s3(self.region) as client:
            try:
                client.complete_multipart_upload(
                    Bucket=self.bucket, Key=key, UploadId=multipart_id, MultipartUpload=listed
                )
            except ClientError as error:
                if status_of(error) != 400:
                    raise
                raise UploadIncomplete("a part changed while the upload was completed: try again") from error

    def _public_url(self, operation: str, life_s: int, **parameters: Any) -> str:
        # The signature covers the host, so it is made for the address that users reach.
        settings = service_settings()
        with s3():
            client = s3_client(settings.s3_public_endpoint or settings.s3_endpoint, self.region)
            return client.generate_presigned_url(operation, {"Bucket": self.bucket, **parameters}, life_s)


def _latest_copies(listed: list[dict[str, Any]]) -> list[ReceivedPart]:
    """SeaweedFS lists every copy of a part that was sent again, timed only to the second.

    Where that cannot tell which of two contents came last, the part counts as missing.
    """
    copies: dict[int, dict[datetime, set[ReceivedPart]]] = defaultdict(lambda: defaultdict(set))
    for part in listed:
        number = part["PartNumber"]
        copies[number][part["LastModified"]].add(ReceivedPart(number, part["Size"], part["ETag"]))
    latest = (by_time[max(by_time)] for _, by_time in sorted(copies.items()))
    return [contents.pop() for contents in latest if len(contents) == 1]
