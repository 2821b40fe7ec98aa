import click


@click.command("worker")
@click.option("--queue", type=click.Choice(["cpu", "gpu"], case_sensitive=False), required=True)
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    help="Steps at a time. Default: 1 on gpu; on cpu, one for every two cores and at least 2.",
)
def command(queue: str, concurrency: int | None) -> None:
    """Run a worker for one queue. The gpu queue uses the CPU where there is no GPU.

    It needs MATCHREEL_DATABASE_URL, MATCHREEL_REDIS_URL and MATCHREEL_S3_BUCKET.
    """
    from matchreel_workers.launch import run_worker

    run_worker(queue, concurrency)
