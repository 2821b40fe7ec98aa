import click


@click.command("api")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=8000, show_default=True)
@click.option("--processes", type=click.IntRange(1), default=4, show_default=True)
def command(host: str, port: int, processes: int) -> None:
    """Run the HTTP API under gunicorn.

    It needs MATCHREEL_DATABASE_URL, MATCHREEL_REDIS_URL and MATCHREEL_S3_BUCKET.
    """
    from matchreel_api.app import create_app
    from matchreel_api.server import Server
    from matchreel_store.objects import objects
    from matchreel_store.settings import service_settings

    service_settings().required("database_url")
    service_settings().required("redis_url")
    objects()
    Server(create_app, host, port, processes).run()
