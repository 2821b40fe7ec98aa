from celery import shared_task

from matchreel_store.broker import ADVANCE
from matchreel_store.dispatch import dispatch


@shared_task(name=ADVANCE)
def advance(subject: str, tenant: str) -> None:
    """A chord's callback. Sends the job's next phase or, after its last, the tenant's next job."""
    dispatch(tenant)
