from pathlib import Path

import click


@click.command()
@click.argument("path", type=click.Path(path_type=Path, dir_okay=False), default="sample.mp4")
def command(path: Path) -> None:
    """Make a short synthetic football match at PATH, with its commentary and line-ups beside it."""
    from matchreel.sample import make_sample

    make_sample(path)
    click.echo(f"Wrote {path}")
