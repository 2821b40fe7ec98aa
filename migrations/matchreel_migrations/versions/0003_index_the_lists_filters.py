"""Index the lists' filters"""

from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_index(op.f("jobs_tenant_id_created_at_idx"), "jobs", ["tenant_id", "created_at"])
    op.create_index(op.f("deliveries_webhook_id_state_id_idx"), "deliveries", ["webhook_id", "state", "id"])
