"""Add renders, feedback and trainings"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "feedback",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("highlight", sa.Integer(), nullable=True),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("start_s", sa.Double(), nullable=False),
        sa.Column("end_s", sa.Double(), nullable=False),
        sa.Column("event", sa.Text(), nullable=True),
        sa.Column("updated_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.CheckConstraint(
            "highlight IS NOT NULL OR verdict = 'accepted'", name=op.f("feedback_added_is_accepted")
        ),
        sa.CheckConstraint("verdict IN ('accepted', 'rejected')", name=op.f("feedback_known_verdict")),
        sa.CheckConstraint("0 <= start_s AND start_s < end_s", name=op.f("feedback_in_order")),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("feedback_job_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.id"], name=op.f("feedback_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("feedback_pkey")),
        sa.UniqueConstraint("job_id", "highlight", name=op.f("feedback_job_id_highlight_key")),
    )
    op.create_index(op.f("feedback_tenant_id_idx"), "feedback", ["tenant_id"], unique=False)
    op.create_table(
        "renders",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("job_id", sa.Text(), nullable=False),
        sa.Column("step_id", sa.BigInteger(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("order", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("made", sa.JSON(none_as_null=True), nullable=True),
        sa.CheckConstraint(
            "kind IN ('reel', 'clips', 'export', 'thumbnails', 'preview')", name=op.f("renders_known_kind")
        ),
        sa.ForeignKeyConstraint(
            ["job_id"], ["jobs.id"], name=op.f("renders_job_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["step_id"], ["steps.id"], name=op.f("renders_step_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.id"], name=op.f("renders_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("renders_pkey")),
    )
    op.create_index(op.f("renders_job_id_id_idx"), "renders", ["job_id", "id"], unique=False)
    op.create_index(op.f("renders_step_id_idx"), "renders", ["step_id"], unique=False)
    op.create_table(
        "trainings",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tenant_id", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), server_default=sa.text("now()"), nullable=False),
        sa.Column("step_id", sa.BigInteger(), nullable=False),
        sa.Column("sport", sa.Text(), nullable=False),
        sa.Column("report", sa.JSON(none_as_null=True), nullable=True),
        sa.ForeignKeyConstraint(
            ["step_id"], ["steps.id"], name=op.f("trainings_step_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["tenant_id"], ["tenants.id"], name=op.f("trainings_tenant_id_fkey")),
        sa.PrimaryKeyConstraint("id", name=op.f("trainings_pkey")),
    )
    op.create_index(op.f("trainings_step_id_idx"), "trainings", ["step_id"], unique=False)
    op.create_index(op.f("trainings_tenant_id_id_idx"), "trainings", ["tenant_id", "id"], unique=False)
