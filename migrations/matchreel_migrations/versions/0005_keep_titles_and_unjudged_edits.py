"""Keep titles, line-ups, feeds, chats, edits with no verdict, and when an upload was last active"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.alter_column("feedback", "verdict", nullable=True)
    op.add_column("feedback", sa.Column("event_name", sa.Text()))
    op.add_column("feedback", sa.Column("title", sa.Text()))
    op.add_column("highlights", sa.Column("details", sa.JSON(), server_default="{}", nullable=False))
    op.add_column("jobs", sa.Column("players", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("jobs", sa.Column("feed", sa.JSON(), server_default="[]", nullable=False))
    op.add_column("jobs", sa.Column("chat_id", sa.Text()))
    op.create_foreign_key(op.f("jobs_chat_id_fkey"), "jobs", "uploads", ["chat_id"], ["id"])
    op.create_index(op.f("jobs_chat_id_idx"), "jobs", ["chat_id"])
    op.add_column("jobs", sa.Column("plan_version", sa.Text()))
    op.add_column(
        "uploads",
        sa.Column("linked_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
    )
    op.create_index("uploads_linked_at_idx", "uploads", ["linked_at"], postgresql_where="object_key IS NULL")
