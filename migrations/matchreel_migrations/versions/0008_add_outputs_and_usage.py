"""Order outputs with a job, announce trainings, and count usage, starting from the work that is stored"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0008"
down_revision = "0007"

# Postgres stores JSON with an escaped NUL in it, but reads no field of such a document.
_MADE = r"replace(made::text, '\u0000', '\u0020')::json"
_SUMMARY = r"replace(summary::text, '\u0000', '\u0020')::json"
_SIZES = f"""
    UPDATE renders SET size_bytes = (
        SELECT coalesce(sum((file ->> 'size_bytes')::bigint), 0)
        FROM json_array_elements({_MADE} -> 'files') file WHERE strpos(file ->> 'key', renders.id) > 0)
    WHERE made IS NOT NULL"""
_USAGE = f"""
    INSERT INTO usage (tenant_id, day, analysed_s, rendered_s)
    SELECT tenant_id, (finished_at AT TIME ZONE 'UTC')::date, sum(analysed_s), sum(rendered_s) FROM (
        SELECT tenant_id, finished_at, ({_SUMMARY} ->> 'duration_s')::float AS analysed_s, 0 AS rendered_s
        FROM jobs WHERE state = 'succeeded'
        UNION ALL
        SELECT renders.tenant_id, finished_at, 0, (cut ->> 'end_s')::float - (cut ->> 'start_s')::float
        FROM renders JOIN steps ON steps.id = step_id, json_array_elements({_MADE} -> 'cuts') cut
        WHERE finished_at IS NOT NULL) work
    GROUP BY 1, 2"""


def upgrade() -> None:
    for table in ("jobs", "grants"):
        op.add_column(table, sa.Column("outputs", JSONB(), server_default="[]", nullable=False))
    op.alter_column("deliveries", "job_id", nullable=True)
    op.add_column("renders", sa.Column("size_bytes", sa.BigInteger(), server_default="0", nullable=False))
    op.create_index(op.f("renders_tenant_id_id_idx"), "renders", ["tenant_id", "id"])
    op.create_table(
        "usage",
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("analysed_s", sa.Double(), server_default="0", nullable=False),
        sa.Column("live_s", sa.Double(), server_default="0", nullable=False),
        sa.Column("rendered_s", sa.Double(), server_default="0", nullable=False),
        sa.Column("stored_bytes", sa.BigInteger()),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.id"], name=op.f("usage_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("tenant_id", "day", name=op.f("usage_pkey")),
    )
    op.execute(_SIZES)
    op.execute(_USAGE)
