import click


@click.command("worker")
@click.option("--queue", type=click.Choice(["cpu", "gpu", "live"], case_sensitive=False), required=True)
@click.option(
    "--concurrency",
    type=click.IntRange(1),
    help="Steps at a time. Default: 1 on gpu; on cpu, one for every two cores and at least 2; "
    "on live, a stream for each core and at least 3.",
)
@click.option(
    "--check", is_flag=True, help="Start nothing: exit with 0 if such a worker is alive on this host."
)
def command(queue: str, concurrency: int | None, check: bool) -> None:
    """Run a worker for one queue. The gpu queue uses the CPU where there is no GPU.

    It needs MATCHREEL_DATABASE_URL, MATCHREEL_REDIS_URL and MATCHREEL_S3_BUCKET.
    """
    if check:
        from matchreel_store.workers import has_worker, local_worker_prefix

        if not has_worker(local_worker_prefix(queue)):
            raise click.ClickException(f"no {queue} worker on this host has reported lately")
        return
    from matchreel_workers.launch import run_worker

    run_worker(queue, concurrency)
