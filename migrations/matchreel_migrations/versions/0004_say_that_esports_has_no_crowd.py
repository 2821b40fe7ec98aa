"""Say that esports has no crowd"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    """The command line stores a sport's whole definition, and one without this key would have a crowd."""
    connection = op.get_bind()
    for name in ("jobs", "grants"):
        table = sa.table(name, sa.column("id"), sa.column("options", sa.JSON))
        is_esports = table.c.options["sport", "name"].as_string() == "esports"
        # Row by row, since jsonb_set would reorder the sport's events.
        for row_id, options in connection.execute(sa.select(table).where(is_esports)).all():
            options["sport"].setdefault("crowd", False)
            connection.execute(table.update().where(table.c.id == row_id).values(options=options))
