"""The Celery workers: thin tasks over the library, and the chores that keep work moving."""
