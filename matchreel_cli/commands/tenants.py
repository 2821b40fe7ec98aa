from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.job_options import job_options
from matchreel_cli.output_options import output_options, with_stored_brands

if TYPE_CHECKING:
    from matchreel.options import Options
    from matchreel.render.brand import Brand


@click.group("tenants")
def command() -> None:
    """Grant and list what a tenant may read. `matchreel keys create --tenant NAME` makes a tenant."""


@command.command()
@click.argument("tenant")
@click.argument("address")
@click.option(
    "--suffix", multiple=True, help="Events start jobs only for such names, as .mp4. May be repeated."
)
@output_options
@job_options
def grant(
    tenant: str, address: str, suffix: tuple[str, ...], options: Options, outputs: list[dict[str, Any]]
) -> None:
    """Let TENANT make jobs from the objects under ADDRESS, s3://bucket/prefix.

    The job options and outputs apply to the jobs that S3's events start there.
    """
    from matchreel_store.brands import add_brand, require_brands
    from matchreel_store.database import transaction
    from matchreel_store.grants import add_grant
    from matchreel_store.keys import find_tenant
    from matchreel_store.render_requests import OUTPUTS

    with transaction() as session:
        tenant_id, suffixes = find_tenant(session, tenant).id, [ending.lower() for ending in suffix]
        granted = add_grant(session, tenant_id, address, suffixes, options.model_dump(mode="json"))

        def store(name: str, brand: Brand) -> str:
            files = {kind: (path.name, path.read_bytes()) for kind, path in brand.files.items()}
            return add_brand(session, tenant_id, name, brand, files).id

        wanted = OUTPUTS.validate_python(with_stored_brands(outputs, store))
        require_brands(session, tenant_id, wanted)
        granted.outputs = OUTPUTS.dump_python(wanted, mode="json")
    click.echo(f"{tenant} may read s3://{granted.bucket}/{granted.prefix}")


@command.command()
@click.argument("tenant")
@click.argument("address")
def revoke(tenant: str, address: str) -> None:
    """Take back a grant. Jobs already made from it stay."""
    from matchreel_store.database import transaction
    from matchreel_store.grants import remove_grant
    from matchreel_store.keys import find_tenant

    with transaction() as session:
        if not remove_grant(session, find_tenant(session, tenant).id, address):
            raise click.ClickException(f"{tenant} has no grant of {address}")
    click.echo(f"{tenant} may no longer read {address}")


@command.command("list")
def list_tenants() -> None:
    """One tenant a line: name, id and grants."""
    from sqlalchemy import select

    from matchreel_store.database import transaction
    from matchreel_store.tables.tenants import Grant, Tenant

    with transaction() as session:
        for tenant in session.scalars(select(Tenant).order_by(Tenant.name)).all():
            grants = session.scalars(select(Grant).filter_by(tenant_id=tenant.id).order_by(Grant.id))
            click.echo("\t".join([tenant.name, tenant.id, *(f"s3://{g.bucket}/{g.prefix}" for g in grants)]))
