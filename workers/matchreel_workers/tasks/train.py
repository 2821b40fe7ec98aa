"""Fits a tenant's model to its feedback, and promotes it if cross-validation shows it to be better."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from matchreel.datasets.labelled import Label, LabelledEvidence
from matchreel.evaluation.scoring import Counts, figures, pooled
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.pipeline.stored_evidence import evidence_from_bytes
from matchreel.render.verdicts import reviewed_cuts
from matchreel_store import models
from matchreel_store.database import transaction
from matchreel_store.errors import NotFound
from matchreel_store.feedback import verdicts_of
from matchreel_store.leases import Record
from matchreel_store.objects import objects
from matchreel_store.results import evidence_key, read_result
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Training
from matchreel_store.tables.tenants import Model
from matchreel_store.trainings import LEAST_MATCHES, NotEnoughFeedback, Scores, TrainingReport, reviewed_jobs
from matchreel_workers.step_task import Work, step_task

_READING = 0.2
_NO_SIGNALS = "Its signals were not stored, as before 0.2.0: rerun it, and review the new job."
_PROMOTED = "It is now the default: it does better by more than chance, and finds no fewer goals."
_NOT_COMPARED = "It is better, but the default is a model that it was not compared with: choose between them."


@step_task("train")
def train(work: Work) -> Record:
    from matchreel.training.promotion import fit_and_compare

    with transaction() as session:
        training = Training.find(session, work.step.tenant_id, work.step.subject_id)
        jobs = reviewed_jobs(session, training.tenant_id, training.sport)
        current = models.default_model(session, training.tenant_id, training.sport)
    reviewed, skipped = _read_reviews(jobs, work)
    bundle, comparison = fit_and_compare(
        list(reviewed.values()),
        Options(sport=Options.model_validate(jobs[0].options).resolved_sport()),
        Models(Bundle.from_bytes(objects().get(current.object_key)) if current else None),
        lambda fraction: work.progress(_READING + (1 - _READING) * fraction),
    )
    new, old = _scores(comparison.new), _scores(comparison.current)
    scored = {"held_out": {"this model": new.model_dump(), "before": old.model_dump()}}
    bundle = replace(bundle, card=bundle.card.model_copy(update={"figures": scored}))
    objection, p_value = comparison.objection, comparison.p_value

    def record(session: Session) -> None:
        model = models.add_model(session, training.tenant_id, bundle.card, bundle.to_bytes())
        default = session.scalar(select(Model.id).filter_by(tenant_id=training.tenant_id, is_default=True))
        refusal = objection or (_NOT_COMPARED if default != (current and current.id) else None)
        if not refusal:
            models.set_default_model(session, training.tenant_id, model)
        session.get_one(Training, training.id).report = TrainingReport(
            model_id=model.id,
            current_model_id=current.id if current else None,
            promoted=not refusal,
            reason=refusal or _PROMOTED,
            trained_on=list(reviewed),
            held_out=[job_id for job_id, one in reviewed.items() if one.match in comparison.matches],
            skipped=skipped,
            new=new,
            current=old,
            p_value=p_value,
        ).model_dump(mode="json")

    return record


def _read_reviews(jobs: list[Job], work: Work) -> tuple[dict[str, LabelledEvidence], dict[str, str]]:
    """By job: those to learn from, and why the others are left out."""
    from matchreel.datasets.duplicates import match_names

    evidence, labels, skipped = {}, {}, {}
    for done, job in enumerate(sorted(jobs, key=lambda job: job.id)):
        work.progress(_READING * done / len(jobs))
        with suppress(NotFound):  # The job was deleted meanwhile.
            labels[job.id] = _labels(job)
            if objects().has(evidence_key(job)):
                evidence[job.id] = evidence_from_bytes(objects().get(evidence_key(job)))
            else:
                skipped[job.id] = _NO_SIGNALS
    matches = match_names(list(evidence.values()))
    if (count := len(set(matches))) < LEAST_MATCHES:
        left_out = "".join(f" Job {job_id} is left out. {reason}" for job_id, reason in skipped.items())
        raise NotEnoughFeedback(
            f"training needs {LEAST_MATCHES} different matches, and has {count}.{left_out}"
        )
    reviewed = {
        job_id: LabelledEvidence(match, evidence[job_id], labels[job_id])
        for job_id, match in zip(evidence, matches, strict=True)
    }
    return reviewed, skipped


def _labels(job: Job) -> list[Label]:
    """A highlight that the editor left alone counts as kept, as it does in a reel."""
    with transaction() as session:
        job = Job.find(session, job.tenant_id, job.id)
        cuts = reviewed_cuts(read_result(session, job).highlights, verdicts_of(session, job))
    return [Label(cut.event, cut.peak_s, cut.peak_s) for cut in cuts]


def _scores(matches: list[Counts]) -> Scores:
    total = pooled(matches)
    return Scores.model_validate(figures([total]) | {"goals": total.goals, "goals_found": total.goals_found})
