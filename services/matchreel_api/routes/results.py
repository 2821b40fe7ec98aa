from typing import Annotated

from flask import Response
from pydantic import Field, StrictInt

from matchreel.results import Result, Timeline
from matchreel.transcripts.cues import Transcript
from matchreel.transcripts.webvtt import to_webvtt
from matchreel_api.access import needs
from matchreel_api.job_requests import JobPath
from matchreel_api.routing import Body, api_blueprint, db, own, reply
from matchreel_store import results
from matchreel_store.search.indexing import index_job
from matchreel_store.tables.jobs import Job

api = api_blueprint("results")


class Correction(Body):
    number: Annotated[StrictInt, Field(ge=1, description="The cue's place in the transcript, from 1.")]
    text: str = Field(max_length=2000, description="Empty for no caption there.")


class Corrections(Body):
    cues: list[Correction] = Field(min_length=1, max_length=1000)


@api.get("/jobs/<job_id>/highlights", responses={200: Result})
@needs("read")
def get_highlights(path: JobPath) -> Response:
    """Get a job's highlights, as in highlights.json"""
    return reply(results.read_result(db(), own(Job, path.job_id)))


@api.get("/jobs/<job_id>/timeline", responses={200: Timeline})
@needs("read")
def get_timeline(path: JobPath) -> Response:
    """Get a job's score and signals, second by second"""
    return Response(results.timeline_json(own(Job, path.job_id)), mimetype="application/json")


@api.get("/jobs/<job_id>/transcript", responses={200: Transcript})
@needs("read")
def get_transcript(path: JobPath) -> Response:
    """Get a job's transcript"""
    return Response(results.transcript_json(own(Job, path.job_id)), mimetype="application/json")


@api.patch("/jobs/<job_id>/transcript", responses={200: Transcript})
@needs("review")
def correct_transcript(path: JobPath, body: Corrections) -> Response:
    """Correct what was said
    Search and the highlights' commentary follow, and so do the captions of later reels and clips."""
    job = own(Job, path.job_id, lock=True)
    cues = results.correct_cues(db(), job, {each.number: each.text for each in body.cues})
    index_job(db(), job, cues)
    results.store_cues(job, cues)
    return reply(Transcript(cues=cues))


@api.get("/jobs/<job_id>/transcript.vtt", responses={200: {"content": {"text/vtt": {}}}})
@needs("read")
def get_webvtt(path: JobPath) -> Response:
    """Get a job's transcript as WebVTT"""
    return Response(to_webvtt(results.read_cues(own(Job, path.job_id))), mimetype="text/vtt")
