"""Count signals, results, models and brands in a tenant's usage. Workers measure those that exist."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    for table, column in (
        ("jobs", "result_bytes"),
        ("jobs", "signal_bytes"),
        ("models", "size_bytes"),
        ("brands", "size_bytes"),
    ):
        op.add_column(table, sa.Column(column, sa.BigInteger(), nullable=True))
    op.add_column("jobs", sa.Column("measured_at", sa.DateTime(timezone=True), nullable=True))
