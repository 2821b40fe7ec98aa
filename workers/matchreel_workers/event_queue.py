"""Reads S3's events from an SQS queue."""

import re
from urllib.parse import urlsplit

import boto3
from pydantic import BaseModel, ValidationError

from matchreel.errors import MatchreelError, describe_invalid
from matchreel_store.arrivals import S3Event, start_jobs
from matchreel_store.database import transaction
from matchreel_store.logs import log
from matchreel_store.objects.s3 import configured_region


class _SnsEnvelope(BaseModel):
    """An event that came by way of SNS is a string in this field."""

    Message: str | None = None


class EventQueue:
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        region = re.search(r"\bsqs(?:-fips)?\.([a-z0-9-]+)\.(?:vpce\.)?amazonaws\.com", address.netloc)
        self._url = url
        self._sqs = boto3.Session().client(
            "sqs",
            endpoint_url=f"{address.scheme}://{address.netloc}",
            region_name=region[1] if region else configured_region(),
        )

    def poll(self) -> None:
        """A message is deleted only once its jobs are committed.

        SQS brings any other back, and in the end moves it to the dead-letter queue.
        """
        received = self._sqs.receive_message(QueueUrl=self._url, MaxNumberOfMessages=10, WaitTimeSeconds=10)
        for message in received.get("Messages", ()):
            if problems := _start_jobs(message["Body"]):
                log.warning("event left on its queue", message_id=message["MessageId"], reasons=problems)
            else:
                self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=message["ReceiptHandle"])


def _start_jobs(body: str) -> list[str]:
    """Returns what went wrong. One object's trouble does not hold up the others in its message."""
    try:
        event = S3Event.model_validate_json(_SnsEnvelope.model_validate_json(body).Message or body)
    except ValidationError as error:
        return [describe_invalid(error)]
    problems = []
    for new in event.new_objects():
        try:
            with transaction() as session:
                start_jobs(session, new)
        except (MatchreelError, ValidationError) as error:
            problems.append(str(error))
    return problems
