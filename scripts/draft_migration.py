"""Drafts the next migration from the tables: `python scripts/draft_migration.py "Add the reels"`."""

import os
import sys
import tempfile
from pathlib import Path

from alembic import command
from alembic.script import ScriptDirectory

from matchreel_local.servers import own_postgres
from matchreel_store.database import transaction
from matchreel_store.schema import alembic_config, migrate
from matchreel_store.tables.base import Table


def draft(message: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        postgres, os.environ["MATCHREEL_DATABASE_URL"] = own_postgres(Path(folder))
        postgres.start()
        try:
            postgres.wait_until_ready()
            migrate()
            config = alembic_config()
            number = 1 + len(list(ScriptDirectory.from_config(config).walk_revisions()))
            with transaction() as session:
                config.attributes |= {"connection": session.connection(), "metadata": Table.metadata}
                command.revision(config, message, autogenerate=True, rev_id=f"{number:04}")
        finally:
            postgres.stop()


if __name__ == "__main__":
    draft(sys.argv[1])
