"""Fills a render's order with the library's own functions."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy.orm import Session

from matchreel.core.files import write_file
from matchreel.exports import FORMATS, export, export_roundup
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.brand import Brand
from matchreel.render.files import footage_at, open_footage
from matchreel.render.options import ClipOptions, ReelOptions
from matchreel.render.picture import thumbnail
from matchreel.render.preview import make_preview, playable_suffix
from matchreel.results import Analysis
from matchreel_store.brands import fetch_brand
from matchreel_store.cut_cache import JobCuts
from matchreel_store.database import transaction
from matchreel_store.leases import Record
from matchreel_store.renders import Order, OrderedMatch, RenderOutput, StoredFile, reel_name
from matchreel_store.results import read_analysis
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Brand as StoredBrand
from matchreel_store.tables.publishing import Render
from matchreel_store.tables.uploads import Upload
from matchreel_workers.pipeline_job import source_of
from matchreel_workers.render_files import RenderFiles, clip_name
from matchreel_workers.step_task import Work, step_task
from matchreel_workers.stored_stream import stream_so_far

if TYPE_CHECKING:
    from matchreel.render.reel import Match

_THUMBNAIL_RESOLUTION = 216


@dataclass
class _Assignment:
    render: Render
    order: Order
    job: Job
    analysis: Analysis
    uploads: list[Upload]
    work: Work
    footage_so_far: Source | None = None
    """Of a stream that has no recording yet."""
    share_done: float = 0

    @property
    def source(self) -> list[Source]:
        return [self.footage_so_far] if self.footage_so_far else list(map(source_of, self.uploads))

    @property
    def files(self) -> RenderFiles:
        # Under its attempt, so that a worker that was taken for dead overwrites nothing.
        prefix = f"{self.render.prefix}{self.work.step.attempts}/"
        return RenderFiles(prefix, self.uploads[0].filename, len(self.order.matches[1:]))

    def matches(self) -> list[Match]:
        from matchreel.render.reel import Match

        of_roundup = [_match_of(self.job.tenant_id, ordered) for ordered in self.order.matches]
        return of_roundup or [Match(self.analysis, self.source, self.order.verdicts, JobCuts(self.job))]

    def options[T: ClipOptions](self, kind: type[T]) -> T:
        return kind(**{name: value for name, value in self.order.options.items() if name != "brand_id"})

    def fetch_brand(self) -> Brand | None:
        if not (brand_id := self.order.options.get("brand_id")):
            return None
        with transaction() as session:
            stored = StoredBrand.find(session, self.job.tenant_id, brand_id)
        return fetch_brand(stored, self.work.scratch / "brand")

    def progress(self, share: float) -> None:
        self.share_done = share
        self.work.progress(0.97 * share)

    def store(self, path: Path, saved_as: str | None = None, highlight: int | None = None) -> StoredFile:
        self.progress(self.share_done)
        return self.files.store(path, saved_as, highlight)


def _match_of(tenant_id: str, ordered: OrderedMatch) -> Match:
    from matchreel.render.reel import Match

    with transaction() as session:
        job = Job.find(session, tenant_id, ordered.job_id)
        uploads = [Upload.find(session, tenant_id, upload_id) for upload_id in job.upload_ids]
        analysis = read_analysis(session, job)
    return Match(analysis, list(map(source_of, uploads)), ordered.verdicts, JobCuts(job))


def _reel(task: _Assignment) -> RenderOutput:
    from matchreel.render.reel import make_roundup

    options, path = task.options(ReelOptions), task.work.scratch / "reel.mp4"
    reel = make_roundup(task.matches(), path, options, brand=task.fetch_brand(), on_progress=task.progress)
    paths = filter(None, (reel.path, reel.captions))
    files = [task.store(path, reel_name(task.render) + path.suffix) for path in paths]
    return RenderOutput(files=files, cuts=reel.cuts)


def _clips(task: _Assignment) -> RenderOutput:
    from matchreel.render.clips import render_clips

    style, output = task.options(ClipOptions), RenderOutput(files=[])
    clips = render_clips(
        task.analysis,
        task.source,
        task.work.scratch,
        style,
        task.order.verdicts,
        task.progress,
        task.fetch_brand(),
        JobCuts(task.job),
    )
    with closing(clips):
        for clip in clips:
            name, number = clip_name(clip.cut), next(iter(clip.cut.highlights), None)
            output.files += [task.store(path, name + path.suffix, number) for path in clip.files]
            output.cuts.append(clip.cut)
    return output


def _export(task: _Assignment) -> RenderOutput:
    order, options = task.order, task.order.options
    linking = {
        "rate": Fraction(options["rate"]) if options["rate"] else None,
        "drop_frame": options["drop_frame"],
        "link_by_name": True,
    }
    if order.reel:
        matches = [(match.analysis, match.source) for match in task.matches()]
        text = export_roundup(matches, options["format"], order.reel, **linking)
    else:
        text = export(
            task.analysis, options["format"], source=task.source, verdicts=order.verdicts, **linking
        )
    ending = FORMATS[options["format"]]
    path = task.work.scratch / f"{'reel' if order.reel else 'highlights'}{ending}"
    write_file(path, text)
    return RenderOutput(files=[task.store(path, order.reel_name + ending if order.reel else None)])


def _thumbnails(task: _Assignment) -> RenderOutput:
    opened = open_footage(task.source, task.analysis.result, task.work.scratch, task.progress)
    highlights = task.analysis.highlights if opened[0].info.video else []
    files = []
    for number, highlight in enumerate(highlights, start=1):
        task.progress(number / len(highlights))
        footage = footage_at(opened, highlight.peak_s)
        if picture := thumbnail(footage, highlight.peak_s, _THUMBNAIL_RESOLUTION):
            path = task.work.scratch / f"{number:02}.jpg"
            write_file(path, picture, durable=False)
            files.append(task.store(path, highlight=number))
    return RenderOutput(files=files)


def _preview(task: _Assignment) -> RenderOutput:
    result, (upload, *later) = task.analysis.result, task.uploads
    if not later and (
        suffix := playable_suffix(probe(task.source[0], result.audio_track), result.audio_track)
    ):
        assert upload.object_key and upload.size_bytes
        return RenderOutput(
            files=[task.files.named(upload.object_key, upload.size_bytes, f"preview{suffix}")]
        )
    path = task.work.scratch / "preview.mp4"
    make_preview(task.source, result, path, task.progress)
    return RenderOutput(files=[task.store(path)])


_RENDERERS: dict[str, Callable[[_Assignment], RenderOutput]] = {
    "reel": _reel,
    "clips": _clips,
    "export": _export,
    "thumbnails": _thumbnails,
    "preview": _preview,
}


@step_task("render")
def render(work: Work) -> Record:
    with transaction() as session:
        row = Render.find(session, work.step.tenant_id, work.step.subject_id)
        job = Job.find(session, row.tenant_id, row.job_id)
        uploads = [Upload.find(session, job.tenant_id, upload_id) for upload_id in job.upload_ids]
        order = Order.model_validate(row.order)
        stored = None if order.so_far else read_analysis(session, job)
    analysis, footage = (stored, None) if stored else stream_so_far(job, order, work.scratch)
    output = _RENDERERS[row.kind](_Assignment(row, order, job, analysis, uploads, work, footage))

    def record(session: Session) -> None:
        session.get_one(Render, row.id).made = output.model_dump(mode="json")

    return record
