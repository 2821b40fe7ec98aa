"""Brings the database up to date, with the migrations that ship in the package."""

from functools import cache

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from matchreel_store.database import OUT_OF_DATE, transaction
from matchreel_store.errors import DatabaseUnavailable


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", "matchreel_migrations:.")
    return config


def migrate() -> None:
    config = alembic_config()
    with transaction() as session:
        session.execute(select(func.pg_advisory_xact_lock(func.hashtext("matchreel migrate"))))
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "head")


def check_schema() -> None:
    """A revision that this release does not know is a newer one, which old processes may run beside."""
    with transaction() as session:
        current = MigrationContext.configure(session.connection()).get_current_revision()
    if current is None or current in _outdated_revisions():
        raise DatabaseUnavailable(OUT_OF_DATE)


@cache
def _outdated_revisions() -> set[str]:
    scripts = ScriptDirectory.from_config(alembic_config())
    return {script.revision for script in scripts.walk_revisions() if not script.is_head}
