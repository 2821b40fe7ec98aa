"""Keeps the index equal to jobs' results and feedback. Callers hold the job's row lock."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import timedelta

from pydantic import ValidationError
from sqlalchemy import delete, func, select, text, tuple_
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from matchreel.errors import MatchreelError
from matchreel.render.cuts import Cut
from matchreel.render.verdicts import reviewed_cuts
from matchreel.transcripts.cues import Cue
from matchreel_store.database import transaction
from matchreel_store.feedback import feedback_of, verdicts_of
from matchreel_store.logs import log
from matchreel_store.results import read_cues, read_result
from matchreel_store.search.entries import FoundHighlight, Passage, passages_of
from matchreel_store.search.spelling import among
from matchreel_store.search.words import Field, as_one_word, owner_term
from matchreel_store.tables.jobs import AWAITS_INDEX, Job
from matchreel_store.tables.search import EntryKind, SearchEntry, SearchWord

Entry = FoundHighlight | Passage

_MOST_COMMENTARY = 5000
_COUNTED = set(Field) - {Field.NEXT_LINE}


def index_job(session: Session, job: Job, cues: Iterable[Cue]) -> None:
    speech = {str(number): passage for number, passage in enumerate(passages_of(cues))}
    _bring_up_to_date(session, job, {"highlight": _highlights(session, job), "speech": speech})
    job.index_due_at = None


def index_feedback(session: Session, job: Job) -> None:
    _bring_up_to_date(session, job, {"highlight": _highlights(session, job)})


def forget_job(session: Session, job: Job) -> None:
    """Its entries would go with its row, but its words would not."""
    _bring_up_to_date(session, job, {"highlight": {}, "speech": {}})


def index_earlier_jobs(seconds: float) -> int:
    """For about that long, indexes jobs that an earlier release stored. Returns how many are left.

    Their transcripts lie in the object store, which a schema's migration must not wait for while it holds
    its locks. So each job has a transaction of its own, and any number of processes may share the work.
    """
    due = select(Job).where(AWAITS_INDEX, Job.index_due_at <= func.now()).order_by(Job.id.desc()).limit(1)
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with transaction() as session:
            if (job := session.scalar(due.with_for_update(key_share=True, skip_locked=True))) is None:
                break
            try:
                index_job(session, job, read_cues(job))
            except (MatchreelError, OSError, ValidationError) as error:
                log.warning("a transcript is left for later", job_id=job.id, reason=repr(error)[:300])
                index_feedback(session, job)
                job.index_due_at = func.now() + timedelta(minutes=15)
    with transaction() as session:
        return session.execute(select(func.count()).select_from(Job).where(AWAITS_INDEX)).scalar_one()


def terms_of(entry: Entry, tenant_id: str, sport: str) -> set[str]:
    return entry.terms() | {owner_term(tenant_id, entry.kind), Field.SPORT + as_one_word(sport)}


def _highlights(session: Session, job: Job) -> dict[str, FoundHighlight]:
    highlights, verdicts = read_result(session, job).highlights, verdicts_of(session, job)
    found = {}
    for cut in reviewed_cuts(highlights, [verdict for verdict in verdicts if verdict.highlight]):
        detected = highlights[(number := cut.highlights[0]) - 1]
        said = detected.commentary[:_MOST_COMMENTARY]
        found[str(number)] = _of_cut(cut, text=said, highlight=number, highlight_id=detected.id)
    for row, verdict in zip(feedback_of(session, job), verdicts, strict=True):
        if verdict.highlight is None:
            found[row.id] = _of_cut(reviewed_cuts([], [verdict])[0], text="", feedback_id=row.id)
    return found


def _of_cut(cut: Cut, **fields: object) -> FoundHighlight:
    return FoundHighlight.model_validate(cut.model_dump() | fields)


def _bring_up_to_date(session: Session, job: Job, wanted: Mapping[EntryKind, Mapping[str, Entry]]) -> None:
    """Writes only what differs, so that one edit costs one entry."""
    entries = {(kind, key): entry for kind in wanted for key, entry in wanted[kind].items()}
    contents = {name: entry.model_dump(mode="json") for name, entry in entries.items()}
    own = (SearchEntry.job_id == job.id, SearchEntry.kind.in_(wanted))
    rows = session.execute(select(SearchEntry.kind, SearchEntry.key, SearchEntry.content).where(*own))
    stored = {(kind, key): content for kind, key, content in rows}
    change = Counter[str]()
    if stale := [name for name in stored if stored[name] != contents.get(name)]:
        gone = delete(SearchEntry).where(*own).execution_options(synchronize_session=False)
        if len(stale) < len(stored):
            gone = gone.where(tuple_(SearchEntry.kind, SearchEntry.key).in_(stale))
        for old_terms in session.scalars(gone.returning(func.tsvector_to_array(SearchEntry.terms))):
            change.subtract(old_terms)
    new_rows = []
    for (kind, key), entry in entries.items():
        if (content := contents[kind, key]) != stored.get((kind, key)):
            change.update(terms := terms_of(entry, job.tenant_id, (job.summary or {})["sport"]))
            columns = {"kind": kind, "key": key, "start_s": entry.start_s, "content": content}
            new_rows.append({"job_id": job.id, "terms": " ".join(terms), **columns})
    if new_rows:
        session.execute(insert(SearchEntry), new_rows)
    count_words(session, job.tenant_id, change)


def count_words(session: Session, tenant_id: str, change: Mapping[str, int]) -> None:
    """In one order, so that two jobs that end at once cannot deadlock."""
    if not (terms := sorted(term for term, count in change.items() if count and term[0] in _COUNTED)):
        return
    added = text("""
        INSERT INTO search_words (tenant_id, word, field, entries)
        SELECT :tenant, substr(term, 2), left(term, 1), entries
        FROM unnest(CAST(:terms AS text[]), CAST(:counts AS integer[])) AS change (term, entries)
        ON CONFLICT ON CONSTRAINT search_words_pkey
        DO UPDATE SET entries = search_words.entries + excluded.entries""")
    session.execute(added, {"tenant": tenant_id, "terms": terms, "counts": [change[term] for term in terms]})
    if fewer := [term[1:] for term in terms if change[term] < 0]:
        unused = (SearchWord.tenant_id == tenant_id, among(fewer), SearchWord.entries <= 0)
        session.execute(delete(SearchWord).where(*unused).execution_options(synchronize_session=False))
