from typing import Any

import click

_SCOPES = click.Choice(("read", "submit", "review", "admin"), case_sensitive=False)


def _scopes(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    return [_SCOPES.convert(name.strip(), option, context) for names in given for name in names.split(",")]


@click.group("keys")
def command() -> None:
    """Create, list and revoke API keys."""


@command.command()
@click.option("--tenant", default="default", show_default=True, help="Made if it is new.")
@click.option("--label", default="", help="A note of what the key is for.")
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    default=["admin"],
    metavar="SCOPE,...",
    callback=_scopes,
    help="read: fetch and search. submit: upload and start jobs. review: read, edit and publish. "
    "admin, the default: everything.",
)
def create(tenant: str, label: str, scopes: list[Any]) -> None:
    """Print a new key. Only its hash is kept, so it cannot be shown again."""
    from matchreel_store.database import transaction
    from matchreel_store.keys import create_key

    with transaction() as session:
        key = create_key(session, tenant, label, scopes)
    click.echo(key)


@command.command("list")
@click.option("--tenant", help="Only this tenant's.")
def list_keys(tenant: str | None) -> None:
    """One key a line: id, tenant, first characters, date, state, label and scopes."""
    from sqlalchemy import select

    from matchreel_store.database import transaction
    from matchreel_store.keys import find_tenant
    from matchreel_store.tables.tenants import Key, Tenant

    with transaction() as session:
        keys = select(Key, Tenant.name).join(Tenant).order_by(Key.id)
        if tenant:
            keys = keys.where(Key.tenant_id == find_tenant(session, tenant).id)
        for key, name in session.execute(keys):
            state = "revoked" if key.revoked_at else "active"
            made = f"{key.created_at:%Y-%m-%d}"
            click.echo(
                "\t".join([key.id, name, f"{key.hint}...", made, state, key.label, ",".join(key.scopes)])
            )


@command.command()
@click.argument("key")
def revoke(key: str) -> None:
    """Revoke KEY, given by its id or in full. It stops working at once."""
    from matchreel_store.database import transaction
    from matchreel_store.keys import revoke_key

    with transaction() as session:
        key_id = revoke_key(session, key).id
    click.echo(f"Revoked {key_id}.")
