"""Take matches of several files"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    for column in ("later_upload_ids", "later_captions_ids"):
        op.add_column("jobs", sa.Column(column, sa.ARRAY(sa.Text()), server_default="{}", nullable=False))
        op.create_index(op.f(f"jobs_{column}_idx"), "jobs", [column], postgresql_using="gin")
    op.add_column("jobs", sa.Column("joined_id", sa.Text()))
