from typing import Any

import click

from matchreel_cli.service_options import service_options


@click.command("search")
@click.argument("words", nargs=-1)
@click.option("--player", metavar="NAME")
@click.option("--team", metavar="NAME")
@click.option("--event", multiple=True, help="May be repeated, for any of several.")
@click.option("--sport")
@click.option("--kind", type=click.Choice(["highlight", "speech"]), help="Both by default.")
@click.option("--since", "created_after", metavar="DATE", help="Jobs made on that day or later, in UTC.")
@click.option("--before", "created_before", metavar="DATE", help="Jobs made before that day.")
@click.option("--metadata", multiple=True, metavar="KEY=VALUE", help="Jobs that carry it. May be repeated.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Print each result as a line of JSON.")
@service_options
def command(
    words: tuple[str, ...], limit: int, as_json: bool, url: str | None, key: str | None, **filters: Any
) -> None:
    """Find highlights and spoken WORDS in all of your matches in a running service."""
    import json

    from matchreel_cli.client import connect
    from matchreel_cli.display import print_found

    found = connect(url, key).search(" ".join(words), limit=limit, **filters)
    if as_json:
        click.echo("".join(f"{json.dumps(result)}\n" for result in found), nl=False)
    elif found:
        print_found(found)
    else:
        click.echo("Nothing was found", err=True)
