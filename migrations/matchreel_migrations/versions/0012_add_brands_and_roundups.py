"""Add brands, round-ups and the cache of encoded cuts"""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("renders", sa.Column("job_ids", sa.ARRAY(sa.Text()), server_default="{}", nullable=False))
    op.create_index(op.f("renders_job_ids_idx"), "renders", ["job_ids"], postgresql_using="gin")
    op.create_table(
        "brands",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column(
            "tenant_id", sa.Text(), sa.ForeignKey("tenants.id", name="brands_tenant_id_fkey"), nullable=False
        ),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("look", sa.JSON(), nullable=False),
        sa.Column("files", sa.JSON(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
    )
    op.create_index(op.f("brands_tenant_id_id_idx"), "brands", ["tenant_id", "id"])
    op.create_table(
        "cached_cuts",
        sa.Column(
            "job_id",
            sa.Text(),
            sa.ForeignKey("jobs.id", name="cached_cuts_job_id_fkey", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("key", sa.Text(), primary_key=True),
        sa.Column(
            "tenant_id",
            sa.Text(),
            sa.ForeignKey("tenants.id", name="cached_cuts_tenant_id_fkey"),
            nullable=False,
        ),
        sa.Column("size_bytes", sa.BigInteger(), nullable=False),
        sa.Column("used_at", sa.DateTime(timezone=True), server_default=sa.func.now(), nullable=False),
    )
    op.create_index(op.f("cached_cuts_tenant_id_used_at_idx"), "cached_cuts", ["tenant_id", "used_at"])
