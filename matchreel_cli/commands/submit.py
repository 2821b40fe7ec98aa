from contextlib import nullcontext
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import click

from matchreel_cli.job_options import job_options, side_file_options
from matchreel_cli.output_options import output_options, with_stored_brands
from matchreel_cli.service_options import service_options

if TYPE_CHECKING:
    from matchreel.options import Options
    from matchreel_cli.client import Client

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


def _pairs(_context: click.Context, _option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if any("=" not in pair for pair in given):
        raise click.BadParameter("give KEY=VALUE")
    return {key: value for key, _, value in (pair.partition("=") for pair in given)}


@click.command("submit")
@click.argument("recordings", metavar="RECORDING...", nargs=-1, required=True)
@click.option("--one-match", is_flag=True, help="The recordings are the files of one match, in order.")
@click.option("--wait", is_flag=True, help="Follow the job, and print its highlights.")
@click.option(
    "--out", type=click.Path(file_okay=False, path_type=Path), help="Wait, and save result and outputs here."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON: the job or, with --wait, its highlights.")
@service_options
@side_file_options(_FILE)
@click.option(
    "--model", metavar="ID|FILE", help="One of your models in the service, or a file to add to them."
)
@click.option(
    "--priority", type=click.IntRange(-10, 10), default=0, help="Higher goes first among your jobs."
)
@click.option("--metadata", multiple=True, metavar="KEY=VALUE", callback=_pairs, help="Kept with the job.")
@output_options
@job_options
def command(
    recordings: tuple[str, ...],
    one_match: bool,
    wait: bool,
    out: Path | None,
    as_json: bool,
    url: str | None,
    key: str | None,
    captions: tuple[Path, ...],
    players: Path | None,
    feed: Path | None,
    chat: Path | None,
    model: str | None,
    options: Options,
    outputs: list[dict[str, Any]],
    **fields: Any,
) -> None:
    """Send RECORDING, a file, an s3:// address or a URL, to a running service.

    An upload that was cut off goes on from where it stopped when you run the command again.
    """
    import json

    from matchreel.core.files import require_writable
    from matchreel.exports.result_folders import write_result_folder
    from matchreel.media.download import local_file
    from matchreel.media.web import is_url
    from matchreel_cli.client import connect
    from matchreel_cli.display import console, match_name, print_result
    from matchreel_cli.downloading import collect_outputs
    from matchreel_cli.uploading import upload_brand, upload_file

    _check_recordings(recordings, one_match, len(captions))
    fields |= _match_facts(players, feed)
    if out:
        require_writable(out)
    client = connect(url, key)
    if outputs:
        fields["outputs"] = with_stored_brands(outputs, partial(upload_brand, client))
        for brand_id in filter(None, {output.get("brand_id") for output in fields["outputs"]}):
            client.call("GET", f"/brands/{brand_id}")  # An unknown one is refused before the upload.
    if _is_remote(recordings[0]):
        fields |= _one_or_several("source", list(recordings))
    else:
        with nullcontext(out / "downloads") if out else TemporaryDirectory() as downloads:
            paths = [local_file(recording, Path(downloads)) for recording in recordings]
            fields |= _one_or_several("upload_id", [upload_file(client, path) for path in paths])
    if captions:
        fields |= _one_or_several("captions_id", [upload_file(client, file) for file in captions])
    if chat:
        fields["chat_id"] = upload_file(client, chat)
    if model and Path(model).is_file():
        model = client.call("POST", "/models", {"upload_id": upload_file(client, Path(model))})["id"]
        console.print(f"Added model {model}")
    chosen = options.model_dump(mode="json", exclude_defaults=True)
    job = client.call("POST", "/jobs", fields | {"model_id": model, "options": chosen})
    if not (wait or out):
        click.echo(json.dumps(job, indent=2) if as_json else job["id"])
        return

    console.print(f"Job {job['id']} (Ctrl-C leaves it running)")
    _follow(client, job["id"])
    analysis = client.analysis(job["id"])
    job, folder = client.call("GET", f"/jobs/{job['id']}"), None
    names = [file.name for file in analysis.result.files] or [job["filename"]]
    if _is_remote(recordings[0]):
        # A URL may hold a secret, so the folder knows only the file's name.
        paths = [Path(name if is_url(it) else it) for name, it in zip(names, recordings, strict=True)]
    if out:
        folder = write_result_folder(
            analysis, paths, out, inputs=[*captions, players, feed, chat], plot=False
        )
    if as_json:
        click.echo(analysis.result.model_dump_json(indent=2))
    else:
        print_result(match_name(names), analysis.result)
    if outputs:
        collect_outputs(client, job, folder)


def _check_recordings(recordings: tuple[str, ...], one_match: bool, captions_count: int) -> None:
    """Before the first upload, which may be long."""
    from matchreel.media.source import Source
    from matchreel.media.web import file_name
    from matchreel.signals.prepare import check_files

    if len(recordings) > 1 and not one_match:
        raise click.UsageError("give one recording, or --one-match if they are the files of one match")
    if len(set(map(_is_remote, recordings))) > 1:
        raise click.UsageError("the files of one match must be all on this machine, or all elsewhere")
    files = [Source(it, file_name(it)) if _is_remote(it) else Source.from_path(it) for it in recordings]
    check_files([(file.location, file.name) for file in files], captions_count)


def _is_remote(recording: str) -> bool:
    from matchreel.media.web import is_url

    return recording.startswith("s3://") or is_url(recording)


def _one_or_several(field: str, values: list[str]) -> dict[str, Any]:
    return {f"{field}s": values} if values[1:] else {field: values[0]}


def _match_facts(players: Path | None, feed: Path | None) -> dict[str, str]:
    """The files' text. They are checked here, so that a slip in one does not show only after the upload."""
    from matchreel.core.text import decode_text
    from matchreel.match.feed import MAX_FEED_CHARACTERS, parse_feed
    from matchreel.match.players import parse_players
    from matchreel.media.source import Source

    texts = {}
    for field, path, parse in (("players", players, parse_players), ("feed", feed, parse_feed)):
        if path:
            texts[field] = decode_text(Source.from_path(path).read(4 * (MAX_FEED_CHARACTERS + 2)), path.name)
            parse(texts[field], path.name)
    return texts


def _follow(client: Client, job_id: str) -> None:
    from matchreel_cli.display import progress_bars

    with progress_bars() as bars:
        bar = bars.add_task("queued", total=100)
        for job in client.poll(f"/jobs/{job_id}"):
            bars.update(bar, description=job["stage"] or job["state"], completed=job["percent"])
    if error := job["error"]:
        advice = f" A retry may help: POST /v1/jobs/{job_id}/retry" if error["retryable"] else ""
        raise click.ClickException(
            f"{error['message']} ({error['code']}, in stage {error['stage']}).{advice}"
        )
    if job["state"] == "canceled":
        raise click.ClickException("the job was canceled")
