"""Give keys scopes. Those that exist keep all their rights."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("keys", sa.Column("scopes", sa.ARRAY(sa.Text()), server_default="{admin}", nullable=False))
