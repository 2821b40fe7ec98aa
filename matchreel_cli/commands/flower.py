import click


@click.command("flower")
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), default=5555, show_default=True)
def command(host: str, port: int) -> None:
    """Run Flower, read-only, for the user `admin` with MATCHREEL_FLOWER_PASSWORD."""
    from matchreel_workers.launch import run_flower

    run_flower(host, port)
