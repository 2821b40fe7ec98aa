"""Alembic's migrations. `matchreel migrate` applies them."""
