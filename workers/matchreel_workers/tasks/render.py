"""Fills a render's order with the library's own functions, and stores the files."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path, PurePath

from sqlalchemy.orm import Session

from matchreel.core.progress import OnProgress
from matchreel.exports import FORMATS, export
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.encoding import part_of
from matchreel.render.footage import open_footage
from matchreel.render.options import ReelOptions, Style
from matchreel.render.preview import make_preview, playable_suffix
from matchreel.render.thumbnails import thumbnail
from matchreel.results import Analysis
from matchreel_store.database import transaction
from matchreel_store.leases import Record
from matchreel_store.objects import objects
from matchreel_store.renders import Made, MadeFile, Order
from matchreel_store.results import read_analysis
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render
from matchreel_store.tables.uploads import Upload
from matchreel_workers.pipeline_job import source_of
from matchreel_workers.step_task import Work, step_task

_THUMBNAIL_RESOLUTION = 216


@dataclass(frozen=True)
class _Bench:
    order: Order
    analysis: Analysis
    upload: Upload
    work: Work
    prefix: str

    @property
    def source(self) -> Source:
        return source_of(self.upload)

    @property
    def progress(self) -> OnProgress:
        return part_of(self.work.progress, 0, 0.97)

    def named(self, ending: str) -> str:
        return f"{PurePath(self.upload.filename).stem[:80]}-{ending}"

    def store(self, path: Path, highlight: int | None = None) -> MadeFile:
        self.work.progress(0.97)
        # Under its attempt, so that a worker that was taken for dead overwrites nothing.
        key = f"{self.prefix}{self.work.step.attempts}/{path.name}"
        objects().put_file(key, path)
        return MadeFile(
            name=self.named(path.name), key=key, size_bytes=path.stat().st_size, highlight=highlight
        )


def _reel(bench: _Bench) -> Made:
    from matchreel.render.reel import make_reel

    options, path = ReelOptions.model_validate(bench.order.options), bench.work.scratch / "reel.mp4"
    reel = make_reel(
        bench.analysis, bench.source, path, options, verdicts=bench.order.verdicts, on_progress=bench.progress
    )
    return Made(files=[bench.store(path) for path in (reel.path, reel.captions) if path], cuts=reel.cuts)


def _clips(bench: _Bench) -> Made:
    from matchreel.render.clips import make_clips

    style, folder = Style.model_validate(bench.order.options), bench.work.scratch / "clips"
    clips = make_clips(
        bench.analysis, bench.source, folder, style, verdicts=bench.order.verdicts, on_progress=bench.progress
    )
    files = [
        bench.store(path, next(iter(clip.cut.highlights), None))
        for clip in clips
        for path in (clip.path, clip.thumbnail, clip.captions)
        if path
    ]
    return Made(files=files, cuts=[clip.cut for clip in clips])


def _export(bench: _Bench) -> Made:
    order, options = bench.order, bench.order.options
    text = export(
        bench.analysis,
        options["format"],
        source=bench.source,
        reel=order.reel,
        verdicts=order.verdicts,
        rate=Fraction(options["rate"]) if options["rate"] else None,
        drop_frame=options["drop_frame"],
        link_by_name=True,
    )
    path = bench.work.scratch / f"{'reel' if order.reel else 'highlights'}{FORMATS[options['format']]}"
    path.write_bytes(text.encode())
    return Made(files=[bench.store(path)])


def _thumbnails(bench: _Bench) -> Made:
    footage = open_footage(bench.source, bench.analysis.result, bench.work.scratch, bench.progress)
    highlights = bench.analysis.highlights if footage.info.video else []
    pictures = {}
    for number, highlight in enumerate(highlights, start=1):
        bench.progress(number / len(highlights))
        if picture := thumbnail(footage, highlight.peak_s, _THUMBNAIL_RESOLUTION):
            pictures[number] = bench.work.scratch / f"{number:02}.jpg"
            pictures[number].write_bytes(picture)
    return Made(files=[bench.store(path, number) for number, path in pictures.items()])


def _preview(bench: _Bench) -> Made:
    info, result, upload = probe(bench.source), bench.analysis.result, bench.upload
    if suffix := playable_suffix(info, result.audio_track):
        whole = MadeFile(
            name=bench.named(f"preview{suffix}"), key=upload.object_key, size_bytes=upload.size_bytes
        )
        return Made(files=[whole])
    path = bench.work.scratch / "preview.mp4"
    make_preview(bench.source, info, result, path, bench.progress)
    return Made(files=[bench.store(path)])


_MAKERS: dict[str, Callable[[_Bench], Made]] = {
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
        upload, analysis = Upload.find(session, job.tenant_id, job.upload_id), read_analysis(session, job)
    made = _MAKERS[row.kind](_Bench(Order.model_validate(row.order), analysis, upload, work, row.prefix))

    def record(session: Session) -> None:
        session.get_one(Render, row.id).made = made.model_dump(mode="json")

    return record
