import click


@click.command("migrate")
def command() -> None:
    """Bring the database up to date, and make the bucket if there is none. Safe to run again."""
    from matchreel_store.objects import objects
    from matchreel_store.schema import migrate
    from matchreel_store.search.indexing import index_earlier_jobs

    migrate()
    objects().prepare()
    click.echo("The database and the storage are ready.")
    if left := index_earlier_jobs(seconds=60):
        click.echo(f"Jobs that are not yet searchable: {left:,}. The workers will index them.")
