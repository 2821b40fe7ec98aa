"""Reads S3's event notifications from an SQS queue."""

import re
from urllib.parse import urlsplit

import boto3
from pydantic import BaseModel, ValidationError

from matchreel_store.arrivals import S3Event, start_jobs
from matchreel_store.database import transaction
from matchreel_store.errors import QueueFull
from matchreel_store.logs import log


class _SnsEnvelope(BaseModel):
    """An event that came by way of SNS is a string in this field."""

    Message: str | None = None


class EventQueue:
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        region = re.fullmatch(r"sqs\.([\w-]+)\.amazonaws\.com", address.netloc)
        session = boto3.Session(region_name=region and region[1])
        self._url = url
        self._sqs = session.client(
            "sqs",
            endpoint_url=f"{address.scheme}://{address.netloc}",
            region_name=session.region_name or "us-east-1",
        )

    def poll(self) -> None:
        """A message is deleted only once its jobs are committed, so SQS brings back what was not."""
        received = self._sqs.receive_message(QueueUrl=self._url, MaxNumberOfMessages=10, WaitTimeSeconds=10)
        for message in received.get("Messages", ()):
            try:
                body = _SnsEnvelope.model_validate_json(message["Body"]).Message or message["Body"]
                with transaction() as session:
                    start_jobs(session, S3Event.model_validate_json(body))
            except (ValidationError, QueueFull) as error:
                log.warning("event left on its queue", message_id=message["MessageId"], reason=str(error))
            else:
                self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=message["ReceiptHandle"])
