"""Add search. Stored jobs fall due for indexing, which follows outside this transaction."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import TSVECTOR

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("index_due_at", sa.DateTime(timezone=True), server_default=sa.func.now()))
    op.create_index(
        "jobs_to_index", "jobs", ["id"], postgresql_where="state = 'succeeded' AND index_due_at IS NOT NULL"
    )
    op.create_index("jobs_metadata", "jobs", [sa.text("(user_metadata::jsonb)")], postgresql_using="gin")
    op.create_table(
        "search_entries",
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("terms", TSVECTOR(), nullable=False),
        sa.Column("content", sa.JSON(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("search_entries_job_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "kind", "key", name=op.f("search_entries_pkey")),
    )
    op.create_index(
        op.f("search_entries_terms_idx"),
        "search_entries",
        ["terms"],
        postgresql_using="gin",
        postgresql_with={"gin_pending_list_limit": 512},
    )
    op.create_table(
        "search_words",
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("word", sa.Text(collation="C"), nullable=False),
        sa.Column("field", sa.Text(), nullable=False),
        sa.Column("entries", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.id"], name=op.f("search_words_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("tenant_id", "word", "field", name=op.f("search_words_pkey")),
    )
