"""Highlight detection from Python, on this machine."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from matchreel.core.files import require_writable
from matchreel.core.progress import OnTask, ignore_progress
from matchreel.detectors.deciding import check_model, with_models_sport
from matchreel.errors import InvalidInput, describe_invalid, explaining_files
from matchreel.evidence import Evidence
from matchreel.exports.result_folders import write_result_folder
from matchreel.media.source import Source
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.job import CHUNK_S, Job
from matchreel.pipeline.local import run_job
from matchreel.pipeline.steps import finish, gather
from matchreel.pipeline.store import cached_run
from matchreel.results import Analysis
from matchreel.sports import Sport, load_sport
from matchreel.transcripts.reading import read_transcript

AnyPath = str | Path


@explaining_files()
def detect(
    path: AnyPath,
    *,
    out: AnyPath | None = None,
    captions: AnyPath | None = None,
    model: AnyPath | None = None,
    **options: Any,
) -> Analysis:
    """Finds the highlights in a media file or a timed transcript.

    `options` are the fields of `matchreel.options.Options`; `sport` may also be a TOML file's path.
    With `out`, the result's files are written to `out/<the input's stem>/`, or to `<stem>-2/` and so on
    where that holds another input's result.
    """
    if out is not None:
        require_writable(Path(out))
    analysis = analyse(path, local_options(**options), captions=captions, model=model)
    if out is not None:
        write_result_folder(analysis, Path(path), Path(out), inputs=[captions, model])
    return analysis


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
    path: AnyPath,
    options: Options,
    *,
    captions: AnyPath | None = None,
    model: AnyPath | None = None,
    on_progress: OnTask = ignore_progress,
    chunk_s: int = CHUNK_S,
) -> Analysis:
    models = Models(Path(model) if model else None)
    options = with_models_sport(options, models)
    check_model(options, models)
    with _job(path, options, captions, model, chunk_s) as job:
        return run_job(job, finish, on_progress)[0]


@explaining_files()
def gather_evidence(
    path: AnyPath,
    options: Options,
    *,
    captions: AnyPath | None = None,
    model: AnyPath | None = None,
    on_progress: OnTask = ignore_progress,
) -> Evidence:
    """The signals alone, for training and evaluation."""
    with _job(path, options, captions, model, CHUNK_S) as job:
        return run_job(job, gather, on_progress)


@contextmanager
def _job(
    path: AnyPath, options: Options, captions: AnyPath | None, model: AnyPath | None, chunk_s: int
) -> Iterator[Job]:
    source = Source.from_path(path)
    cues = None if captions is None else read_transcript(Path(Source.from_path(captions).location))
    with cached_run(Path(source.location)) as (store, run_id):
        yield Job(run_id, source, store, options, cues, Path(model).resolve() if model else None, chunk_s)
