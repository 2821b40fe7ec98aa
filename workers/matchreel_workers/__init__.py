"""The Celery workers: thin tasks over the library, and the maintenance that keeps work moving."""
