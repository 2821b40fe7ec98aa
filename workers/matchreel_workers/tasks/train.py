"""Fits a tenant's model to its feedback, and promotes it if it does better on matches held out."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import select
from sqlalchemy.orm import Session

from matchreel.datasets.labelled import Label, Labelled
from matchreel.errors import InvalidInput
from matchreel.evidence import Evidence
from matchreel.models.files import Bundle, Models
from matchreel.options import Options
from matchreel.pipeline.first_release import first_release_evidence
from matchreel.pipeline.stored_evidence import evidence_from_bytes
from matchreel.render.candidates import reviewed_cuts
from matchreel_store import models
from matchreel_store.database import transaction
from matchreel_store.errors import NotFound
from matchreel_store.feedback import verdicts_of
from matchreel_store.leases import Record
from matchreel_store.objects import PrefixStore, objects
from matchreel_store.results import evidence_key, read_analysis, read_result
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.publishing import Training
from matchreel_store.tables.tenants import Model
from matchreel_store.tables.uploads import Upload
from matchreel_store.trainings import LEAST_MATCHES, NotEnoughFeedback, Scores, TrainingReport, reviewed_jobs
from matchreel_workers.step_task import Work, step_task


@step_task("train")
def train(work: Work) -> Record:
    from matchreel.training.fusion import fit_model
    from matchreel.training.held_out import score_model

    with transaction() as session:
        training = Training.find(session, work.step.tenant_id, work.step.subject_id)
        jobs = reviewed_jobs(session, training.tenant_id, training.sport)
        current = models.default_model(session, training.tenant_id, training.sport)
    before = Models(Bundle.from_bytes(objects().get(current.object_key)) if current else None)
    reviewed = {}
    for place, job in enumerate(jobs):
        work.progress(0.5 * place / len(jobs))
        with suppress(NotFound):  # The job was deleted meanwhile.
            reviewed[job.id] = _labelled(job)
    held = _held_out({one.match for one in reviewed.values()}, before)
    taught = {job_id: one for job_id, one in reviewed.items() if one.match not in held}
    tested = {job_id: one for job_id, one in reviewed.items() if one.match in held}

    options = Options(sport=Options.model_validate(jobs[0].options).resolved_sport())
    data = f"The tenant's feedback on {len(taught)} recordings."
    bundle = fit_model(taught.values(), options.resolved_sport(), before, name="feedback", data=data)
    work.progress(0.9)
    new, old = (Scores(**score_model(tested.values(), options, model)) for model in (Models(bundle), before))
    figures = {"held_out": {"this model": new.model_dump(), "before": old.model_dump()}}
    bundle = replace(bundle, card=bundle.card.model_copy(update={"figures": figures}))

    def record(session: Session) -> None:
        model = models.add_model(session, training.tenant_id, bundle.card, bundle.to_bytes())
        objection = _objection(session, training, current, new, old)
        if not objection:
            models.set_default_model(session, training.tenant_id, model)
        session.get_one(Training, training.id).report = TrainingReport(
            model_id=model.id,
            current_model_id=current.id if current else None,
            promoted=not objection,
            reason=objection or "Its F1 on the matches held out is higher, so it is now the default.",
            trained_on=list(taught),
            held_out=list(tested),
            new=new,
            current=old,
        ).model_dump(mode="json")

    return record


def _labelled(job: Job) -> Labelled:
    """A highlight that the editor left alone counts as kept, as it does in a reel."""
    with transaction() as session:
        result, verdicts = read_result(session, job), verdicts_of(session, job)
        upload = Upload.find(session, job.tenant_id, job.upload_id)
    labels = [Label(cut.event, cut.peak_s, cut.peak_s) for cut in reviewed_cuts(result.highlights, verdicts)]
    # Named by its content, so that a file that was uploaded twice stays on one side of the split.
    return Labelled(f"{upload.size_bytes} bytes, {result.duration_s} s", _evidence(job, upload), labels)


def _evidence(job: Job, upload: Upload) -> Evidence:
    if objects().has(evidence_key(job)):
        return evidence_from_bytes(objects().get(evidence_key(job)))
    keys = objects().keys_under(upload.stages_prefix)
    with transaction() as session:
        analysis = read_analysis(session, Job.find(session, job.tenant_id, job.id))
    try:
        return first_release_evidence(PrefixStore(upload.stages_prefix), keys, analysis)
    except InvalidInput as error:
        raise InvalidInput(f"cannot learn from job {job.id}, so delete it: {error}") from error


def _held_out(matches: set[str], current: Models) -> set[str]:
    """A quarter of the matches, from those that the current model has not learned from."""
    from matchreel.training.held_out import choose_held_out

    if len(matches) < LEAST_MATCHES:
        raise NotEnoughFeedback(f"training needs {LEAST_MATCHES} different matches, and has {len(matches)}")
    if not (unseen := matches - set(current.own.card.matches if current.own else ())):
        raise NotEnoughFeedback("the current model has learned from every reviewed match: review another")
    count = round(len(matches) / 4 + 0.01)
    return choose_held_out(unseen, count) if count < len(unseen) else unseen


def _objection(
    session: Session, training: Training, current: Model | None, new: Scores, old: Scores
) -> str | None:
    if (new.f1 or 0) <= (old.f1 or 0):
        return "Its F1 on the matches held out is no higher, so the default stays."
    default = session.scalar(select(Model.id).filter_by(tenant_id=training.tenant_id, is_default=True))
    if default != (current and current.id):
        return "It is better, but the default is a model that it was not compared with: choose between them."
    return None
