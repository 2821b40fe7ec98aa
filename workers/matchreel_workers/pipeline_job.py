"""Turns a job's row into what the library works on."""

from functools import partial
from pathlib import Path

from matchreel.core.files import write_file
from matchreel.match.chat import ChatFile
from matchreel.match.feed import FeedEvent
from matchreel.match.players import Player
from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.pipeline.job import Job as PipelineJob
from matchreel.transcripts.reading import MAX_TRANSCRIPT_BYTES, parse_transcript
from matchreel_store.database import transaction
from matchreel_store.errors import UploadIncomplete
from matchreel_store.objects import PrefixStore, objects
from matchreel_store.settings import offered_whisper_sizes
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.tenants import Model
from matchreel_store.tables.uploads import Upload
from matchreel_store.uploads import read_small_upload


def source_of(upload: Upload) -> Source:
    if upload.object_key is None:  # A stream's has a name, but nothing to read until the stream ends.
        return Source("", upload.filename)
    locate = partial(objects().location, upload.object_key)
    return Source(locate(), upload.filename, renew=locate)


def pipeline_job(job: Job, scratch: Path) -> PipelineJob:
    with transaction() as session:
        uploads = [Upload.find(session, job.tenant_id, upload_id) for upload_id in job.upload_ids]
        captions = [Upload.find(session, job.tenant_id, upload_id) for upload_id in job.captions_ids]
        chat = Upload.find(session, job.tenant_id, job.chat_id) if job.chat_id else None
        model = Model.find(session, job.tenant_id, job.model_id) if job.model_id else None
    if chat and chat.object_key is None:
        raise UploadIncomplete(f"upload {chat.id} is not copied yet")
    cues = [
        parse_transcript(read_small_upload(file, MAX_TRANSCRIPT_BYTES, "captions"), file.filename)
        for file in captions
    ]
    model_file = None
    if model:
        model_file = scratch / f"{model.id}.zip"
        write_file(model_file, objects().get(model.object_key), durable=False)
    return PipelineJob(
        run_id=job.id,
        sources=tuple(map(source_of, uploads)),
        store=PrefixStore(job.stages_prefix),
        options=Options.model_validate(job.options),
        captions=cues or None,
        model=model_file,
        players=tuple(map(Player.model_validate, job.players)),
        feed=tuple(map(FeedEvent.model_validate, job.feed)),
        chat=ChatFile(version=chat.id, source=source_of(chat)) if chat else None,
        needs_transcript=True,
        offered_sizes=offered_whisper_sizes(),
    )
