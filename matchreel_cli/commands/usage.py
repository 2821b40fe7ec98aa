import click

from matchreel_cli.service_options import service_options


@click.command("usage")
@click.option("--first-day", metavar="DATE", help="By default, 30 days are given.")
@click.option("--last-day", metavar="DATE", help="Today by default. Days are UTC's.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@service_options
def command(
    first_day: str | None, last_day: str | None, as_json: bool, url: str | None, key: str | None
) -> None:
    """Show what you have analysed, rendered and stored in a running service, by day."""
    import json

    from matchreel_cli.client import connect
    from matchreel_cli.display import print_usage

    days = connect(url, key).usage(first_day, last_day)
    if as_json:
        click.echo(json.dumps(days, indent=2))
    else:
        print_usage(days)
