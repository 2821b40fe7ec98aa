"""Highlight detection from Python, on this machine."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypedDict, Unpack

from pydantic import ValidationError

from matchreel.core.files import require_writable
from matchreel.core.progress import OnProgress, OnTask, ignore_progress
from matchreel.core.text import decode_text
from matchreel.detectors.deciding import check_model, with_models_sport
from matchreel.errors import InvalidInput, describe_invalid, explaining_files
from matchreel.evidence import Evidence
from matchreel.exports.result_folders import write_result_folder
from matchreel.match.chat import ChatFile
from matchreel.match.feed import MAX_FEED_CHARACTERS, parse_feed
from matchreel.match.players import MAX_PLAYERS_CHARACTERS, parse_players
from matchreel.media.download import local_file
from matchreel.media.source import Source, as_sources, check_file_count
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.job import CHUNK_S, Job
from matchreel.pipeline.local import run_job
from matchreel.pipeline.steps import finish, gather
from matchreel.pipeline.store import cached_run
from matchreel.results import Analysis
from matchreel.signals.prepare import check_files
from matchreel.sports import Sport, load_sport
from matchreel.transcripts.reading import read_transcript

AnyPath = str | Path
Paths = AnyPath | Sequence[AnyPath]
"""A file, or those of one match in order."""
Rows = AnyPath | Sequence[Mapping[str, Any]]
"""A CSV or JSON file, or its rows."""


class SideInputs(TypedDict, total=False):
    """What may come with a recording."""

    captions: Paths | None
    model: AnyPath | None
    players: Rows | None
    feed: Rows | None
    chat: AnyPath | None


@explaining_files()
def detect(
    path: Paths,
    *,
    out: AnyPath | None = None,
    captions: Paths | None = None,
    model: AnyPath | None = None,
    players: Rows | None = None,
    feed: Rows | None = None,
    chat: AnyPath | None = None,
    **options: Any,
) -> Analysis:
    """Finds the highlights in a media file, a timed transcript or a stream's chat.

    A recording may be an HTTP or HTTPS address, or a finished HLS playlist.
    A list of files is one match, in that order. Its `captions` are one file for the whole, or one for each.
    `options` are the fields of `matchreel.options.Options`; `sport` may also be a TOML file's path.
    `players` and `feed` are each a CSV or JSON file, or a list of its rows as dicts.
    With `out`, the result's files are written to `out/<the input's stem>/`, or to `<stem>-2/` and so on
    where that holds another input's result.
    """
    if out is not None:
        require_writable(Path(out))
    given = SideInputs(captions=captions, model=model, players=players, feed=feed, chat=chat)
    chosen = local_options(**options)
    with TemporaryDirectory() if out is None else nullcontext(out) as folder:
        files = local_files(path, Path(folder))
        analysis = analyse(files, chosen, **given)
    if out is not None:
        write_result_folder(analysis, files, Path(out), inputs=files_among(given))
    return analysis


def local_files(inputs: Paths, out: Path, on_progress: OnProgress = ignore_progress) -> list[Path]:
    """What is downloaded stays beside the results, for their reels."""
    inputs = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    check_file_count(len(inputs))
    return [local_file(given, out / "downloads", on_progress) for given in inputs]


def files_among(given: SideInputs) -> list[AnyPath]:
    others = [it for name, it in given.items() if name != "captions" and isinstance(it, str | Path)]
    return [*as_paths(given.get("captions")), *others]


def as_paths(paths: Paths | None) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths or ()))


def local_options(sport: AnyPath | Sport | None = None, **fields: Any) -> Options:
    fields |= {name: [fields[name]] for name in ("look_for", "signals") if isinstance(fields.get(name), str)}
    if sport is not None:
        fields["sport"] = sport if isinstance(sport, Sport) else load_sport(sport)
    try:
        return Options(**fields)
    except ValidationError as error:
        raise InvalidInput(describe_invalid(error)) from error


@explaining_files()
def analyse(
    path: Paths,
    options: Options,
    *,
    on_progress: OnTask = ignore_progress,
    chunk_s: int = CHUNK_S,
    **given: Unpack[SideInputs],
) -> Analysis:
    models = Models(Path(model) if (model := given.get("model")) else None)
    options = with_models_sport(options, models)
    check_model(options, models)
    with _job(path, options, given, chunk_s) as job:
        return run_job(job, finish, on_progress)[0]


@explaining_files()
def gather_evidence(
    path: Paths, options: Options, *, on_progress: OnTask = ignore_progress, **given: Unpack[SideInputs]
) -> Evidence:
    """The signals alone, for training and evaluation."""
    with _job(path, options, given, CHUNK_S) as job:
        return run_job(job, gather, on_progress)


@contextmanager
def _job(path: Paths, options: Options, given: SideInputs, chunk_s: int) -> Iterator[Job]:
    sources = as_sources(path)
    check_files([(source.location, source.name) for source in sources], len(as_paths(given.get("captions"))))
    fields = read_side_inputs(given)
    with cached_run([Path(source.location) for source in sources]) as (store, run_id):
        yield Job(run_id, sources, store, options, chunk_s=chunk_s, **fields)


def read_side_inputs(given: SideInputs) -> dict[str, Any]:
    """As fields of a Job."""
    captions, model = as_paths(given.get("captions")), given.get("model")
    return {
        "captions": [read_transcript(Path(Source.from_path(file).location)) for file in captions] or None,
        "players": _read_rows(given.get("players"), "players", parse_players, MAX_PLAYERS_CHARACTERS),
        "feed": _read_rows(given.get("feed"), "feed", parse_feed, MAX_FEED_CHARACTERS),
        "chat": ChatFile.from_path(chat_path) if (chat_path := given.get("chat")) else None,
        "model": Path(model).resolve() if model else None,
    }


def _read_rows[T](
    rows: Rows | None, name: str, parse: Callable[[str, str], tuple[T, ...]], most_characters: int
) -> tuple[T, ...]:
    if not isinstance(rows, str | Path):
        return parse(json.dumps(list(rows), default=str), name) if rows else ()
    file = Source.from_path(rows)
    # Enough for `parse` to find it too long, at up to four bytes a character.
    return parse(decode_text(file.read(4 * (most_characters + 2)), file.name), file.name)
