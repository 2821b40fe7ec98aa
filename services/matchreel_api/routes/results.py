from flask import Response

from matchreel.results import Result, Timeline
from matchreel.transcripts.cues import Transcript
from matchreel.transcripts.webvtt import to_webvtt
from matchreel_api.access import needs
from matchreel_api.job_requests import JobPath
from matchreel_api.routing import api_blueprint, db, own, reply
from matchreel_store import results
from matchreel_store.tables.jobs import Job

api = api_blueprint("results")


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


@api.get("/jobs/<job_id>/transcript.vtt", responses={200: {"content": {"text/vtt": {}}}})
@needs("read")
def get_webvtt(path: JobPath) -> Response:
    """Get a job's transcript as WebVTT"""
    return Response(to_webvtt(results.read_cues(own(Job, path.job_id))), mimetype="text/vtt")
