"""Share the workers' slots, and report failed deletions"""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("workers", sa.Column("slots", sa.Integer(), server_default="1", nullable=False))
    op.add_column("tenants", sa.Column("last_turn_at", sa.DateTime(timezone=True), nullable=True))
    op.add_column("trash", sa.Column("error", sa.Text(), nullable=True))
