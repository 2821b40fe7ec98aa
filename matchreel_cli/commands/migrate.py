import click


@click.command("migrate")
def command() -> None:
    """Bring the database up to date, and make the bucket if there is none. Safe to run again."""
    from matchreel_store.objects import objects
    from matchreel_store.schema import migrate

    migrate()
    objects().prepare()
    click.echo("The database and the storage are ready.")
