from pydantic import BaseModel, Field

from matchreel.errors import DiskFull, MatchreelError


class NotFound(MatchreelError):
    code = "not_found"


class NotGranted(MatchreelError):
    code = "not_granted"


class Conflict(MatchreelError):
    code = "conflict"


class UploadIncomplete(Conflict):
    code = "upload_incomplete"


class QueueFull(MatchreelError):
    code = "queue_full"
    retryable = True


class SourceChanged(MatchreelError):
    code = "source_changed"


class SourceDenied(MatchreelError):
    """S3 does not let the service read or copy a granted object. The operator can mend that."""

    code = "source_denied"
    retryable = True


class WorkerLost(MatchreelError):
    code = "worker_lost"
    retryable = True


class StorageUnavailable(MatchreelError):
    code = "storage_unavailable"
    retryable = True


class StorageFull(DiskFull):
    """The service's own storage, as against a worker's scratch space."""


class DatabaseUnavailable(MatchreelError):
    code = "database_unavailable"
    retryable = True


class Failure(BaseModel):
    """Why a step or a job failed."""

    code: str = Field(description="Stable: programs may match on it.")
    stage: str
    message: str = Field(description="For a person.")
    retryable: bool = Field(description="Whether a retry can help.")
