"""All that one tenant can own, staged at a given size. No worker runs, so results are written directly."""

import secrets
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.service.deployment import Deployment
from matchreel.models.files import BUILT_IN, Bundle, Card
from matchreel.pipeline.job import CHUNK_S
from matchreel.render.cuts import Cut
from matchreel.results import Analysis, Highlight, Result, Timeline
from matchreel.signals.stage import BLOCK_S
from matchreel.streaming.tracking import Change
from matchreel.transcripts.cues import Cue
from matchreel_store import feedback, jobs, models, results, streams
from matchreel_store.database import transaction
from matchreel_store.endings import record_success
from matchreel_store.objects import objects
from matchreel_store.renders import RenderOutput, StoredFile
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Render
from matchreel_store.tables.streams import Stream

_SIGNALS = ("loudness", "yamnet", "audio_cnn", "video_cnn", "commentary")
_SAID = "He cuts inside, looks up, and the keeper tips it over."
_HIGHLIGHT_EVERY_S, _CUE_EVERY_S = 200, 3


@dataclass(frozen=True)
class Size:
    seconds: int
    rows: int
    """Of jobs, uploads, models and deliveries."""
    few_rows: int
    """Of trainings, webhooks and one job's renders."""
    upload_bytes: int
    event_records: int
    model: str
    """The built-in model that is uploaded as the tenant's own."""


SMALL = Size(600, 3, 1, 10**7, 1, "video")
LARGE = Size(36_000, 200, 20, 14 * 10**9, 100, "football")


def staged_analysis(seconds: int) -> Analysis:
    score, editor, *curves = np.random.default_rng(0).random((2 + len(_SIGNALS), seconds)).round(3).tolist()
    highlights = [
        Highlight(
            start_s=start_s,
            end_s=start_s + 20,
            peak_s=start_s + 10,
            score=score[start_s],
            event="shot",
            commentary=_SAID * 6,
            evidence=dict.fromkeys(_SIGNALS, 0.1),
        )
        for start_s in range(0, seconds, _HIGHLIGHT_EVERY_S)
    ]
    signals = dict(zip(_SIGNALS, curves, strict=True))
    return Analysis(
        result=Result(
            duration_s=seconds, sport="football", model="built-in", signals={}, highlights=highlights
        ),
        timeline=Timeline(threshold=0.5, score=score, signals=signals, editor=editor),
        transcript=[Cue(start_s=at, end_s=at + 2.5, text=_SAID) for at in range(0, seconds, _CUE_EVERY_S)],
    )


class Holdings:
    """The service's settings must be in this process's environment."""

    def __init__(self, service: Deployment, size: Size) -> None:
        self.service, self.size, self.tenant = service, size, service.new_tenant()
        self.analysis = staged_analysis(size.seconds)
        folder = BUILT_IN / size.model
        self._card = Card.model_validate_json((folder / "card.json").read_bytes())
        parts = {file.name: file.read_bytes() for file in folder.glob("*.safetensors")}
        self.model_file = Bundle(self._card, parts).to_bytes()
        self._inbox = f"inbox-{secrets.token_hex(4)}"
        service.servers.s3.client.create_bucket(Bucket=self._inbox)
        service.run("tenants", "grant", self.tenant.name, f"s3://{self._inbox}")

        webhook_id, short = self.webhook(), staged_analysis(SMALL.seconds)
        for _ in range(size.rows):
            self._succeed(self.queued_job(), short)
            self.model()
        job_id = self.finished_job()
        for _ in range(size.few_rows - 1):
            self.render(job_id, "reels")
            self.webhook()
            self._training()
        self.ids = {
            "job_id": job_id,
            "stream_id": self.stream(),
            "highlight_id": self.analysis.highlights[0].id,
            "upload_id": self.post("/uploads", **self.large_upload),
            "render_id": self.render(job_id, "clips"),
            "feedback_id": self._first(f"/jobs/{job_id}/feedback"),
            "training_id": self._training(),
            "model_id": self.model(),
            "brand_id": self.post("/brands", name="Rovers"),
            "webhook_id": webhook_id,
            "delivery_id": self._first(f"/webhooks/{webhook_id}/deliveries"),
        }
        service.sql("ANALYZE")

    @property
    def large_upload(self) -> dict[str, Any]:
        return {"filename": "match.mp4", "size_bytes": self.size.upload_bytes, "multipart": True}

    def post(self, path: str, **body: Any) -> str:
        return self.tenant.post(path, json=body).raise_for_status().json()["id"]

    def upload(self) -> str:
        return self.tenant.upload(b"a match")

    def queued_job(self) -> str:
        return self.post("/jobs", upload_id=self.upload(), options={"sport": "football"})

    def finished_job(self) -> str:
        """With its steps, its stored blocks of sound and a verdict on each highlight."""
        job = self._succeed(self.queued_job(), self.analysis)
        results.store_bulk(job, self.analysis)
        with transaction() as session:
            for stage in _SIGNALS:
                for chunk in range(self.size.seconds // CHUNK_S):
                    jobs.add_step(
                        session, job, "analyse", state="done", stage=stage, chunk=chunk, queue="cpu"
                    )
            prefix = job.stages_prefix
        for block in range(self.size.seconds // BLOCK_S):
            objects().put(f"{prefix}sound/{block}", b"a block")
        return job.id

    def render(self, job_id: str, kind: str) -> str:
        """A reel of a dozen cuts, or a clip and a thumbnail of each highlight."""
        render_id = self.post(f"/jobs/{job_id}/{kind}", **({"seconds": 180} if kind == "reels" else {}))
        cuts = [Cut.of(highlight, n) for n, highlight in enumerate(self.analysis.highlights, start=1)]
        names = [f"{cut.highlights[0]:02}.{ending}" for cut in cuts for ending in ("mp4", "jpg")]
        if kind == "reels":
            cuts, names = cuts[:12], ["reel.mp4"]
        with transaction() as session:
            render = session.get_one(Render, render_id)
            files = [StoredFile(name=name, key=render.prefix + name, size_bytes=6) for name in names]
            render.made, render.step.state = (
                RenderOutput(files=files, cuts=cuts).model_dump(mode="json"),
                "done",
            )
        for file in files:
            objects().put(file.key, b"a clip")
        return render_id

    def stream(self) -> str:
        """One that runs, with all its highlights found. No worker dials its address."""
        stream_id = self.post("/streams", source=f"{self.service.url}/live.m3u8")
        with transaction() as session:
            stream = session.get_one(Stream, stream_id)
            stream.received_until_s = self.size.seconds
            for highlight in self.analysis.highlights:
                found = Change(type="highlight.found", heard_until_s=highlight.end_s, highlight=highlight)
                streams.add_change(session, stream, found)
        return stream_id

    def webhook(self) -> str:
        return self.post("/webhooks", url=f"{self.service.url}/hook")

    def model(self) -> str:
        with transaction() as session:
            return models.add_model(session, self.tenant.tenant_id, self._card, b"a model").id

    def arrivals(self) -> list[dict[str, Any]]:
        """S3's records of objects that are new."""
        keys = [f"{secrets.token_hex(8)}.mp4" for _ in range(self.size.event_records)]
        for key in keys:
            self.service.servers.s3.client.put_object(Bucket=self._inbox, Key=key, Body=b"a match")
        subjects = ({"bucket": {"name": self._inbox}, "object": {"key": key}} for key in keys)
        return [{"eventName": "ObjectCreated:Put", "s3": subject} for subject in subjects]

    def end_steps(self, stage: str, state: str) -> None:
        ended = "UPDATE steps SET state = :state WHERE tenant_id = :tenant AND stage = :stage"
        self.service.sql(ended, state=state, tenant=self.tenant.tenant_id, stage=stage)

    def _succeed(self, job_id: str, analysis: Analysis) -> Job:
        with transaction() as session:
            job = session.get_one(Job, job_id)
            record_success(session, job, analysis)
            for number in range(len(analysis.highlights)):
                feedback.give_feedback(
                    session, job, number + 1, {"verdict": "accepted" if number % 3 else "rejected"}
                )
        return job

    def _training(self) -> str:
        training_id = self.post("/trainings")
        self.end_steps("train", "done")
        return training_id

    def _first(self, path: str) -> str:
        return self.tenant.ok("GET", path)["data"][0]["id"]
