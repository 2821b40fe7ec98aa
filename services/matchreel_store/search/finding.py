"""Finds highlights that are named so, then those in which it is said, and then speech: newest match first.

Postgres cannot tell how rare a word is, and a wrong guess reads every entry. So the way is chosen here, by
the vocabulary's counts. Common words fill a page from the latest matches alone. Any others have few entries,
which the GIN index gives.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import ARRAY, ColumnElement, FromClause, Row, Text, any_, cast, func, literal, select, tuple_
from sqlalchemy.dialects.postgresql import TSQUERY
from sqlalchemy.orm import Session

from matchreel.errors import InvalidInput
from matchreel_store.search import spelling
from matchreel_store.search.entries import Moment, Passage
from matchreel_store.search.spelling import Spellings
from matchreel_store.search.words import Field, as_one_word, owner_term, typed_words
from matchreel_store.tables.jobs import Job
from matchreel_store.tables.search import EntryKind, SearchEntry

_MOST_WORDS = 30
_FEW_ENTRIES = 2000
# How many of the latest matches are read, in each of a few tries.
_LATEST = {"highlight": (30, 400), "speech": (4, 20, 80)}
# What the planner turns to when it misjudges how many entries there are.
_NEVER_BEST = ("enable_seqscan", "enable_nestloop", "jit")
_ENTRIES = SearchEntry.__table__

_EntryRow = Row[Any, Any, Any, Any]
Need = tuple[Field, Spellings]
"""An entry must have one of these words in that field."""


@dataclass(frozen=True)
class Wanted:
    tenant_id: str
    text: str = ""
    kind: EntryKind | None = None
    player: str = ""
    team: str = ""
    events: Sequence[str] = ()
    sport: str = ""
    jobs: Sequence[ColumnElement[bool]] = ()
    """Conditions on the job."""


class Place(NamedTuple):
    """In the order of results."""

    rank: int
    job_id: str
    start_s: float
    key: str


class Hit(NamedTuple):
    place: Place
    kind: EntryKind
    moment: Moment


class Found(NamedTuple):
    hits: list[Hit]
    spellings: dict[str, list[str]]
    """What each word of the text was taken for."""


def find(session: Session, wanted: Wanted, limit: int, after: Place | None = None) -> Found:
    session.execute(select(*(func.set_config(name, "off", True) for name in _NEVER_BEST)))
    words = {word: spelling.of_text(session, wanted.tenant_id, word) for word in _words(wanted.text)}
    filters, hits = _filters(session, wanted), list[Hit]()
    for rank, field in enumerate((Field.NAMES, Field.HIGHLIGHT, Field.SPEECH)):
        kind: EntryKind = "speech" if field == Field.SPEECH else "highlight"
        is_asked = wanted.kind in (None, kind) and (words or field == Field.NAMES)
        if kind == "speech" and (wanted.player or wanted.team or wanted.events):
            is_asked = False
        if not is_asked or len(hits) == limit or (after and rank < after.rank):
            continue
        needs = [*((field, forms) for forms in words.values()), *filters]
        start = after if after and after.rank == rank else None
        for row in _matching(session, wanted, kind, needs, limit - len(hits), start):
            place = Place(rank, row.job_id, row.start_s, row.key)
            if kind == "speech":
                hits.append(Hit(place, kind, Passage(**row.content).moment_of([*words.values()])))
            else:
                hits.append(Hit(place, kind, Moment(**row.content)))
    return Found(hits, {word: sorted(forms) for word, forms in words.items()})


def _words(text: str) -> list[str]:
    words = typed_words(text)
    if text and not 0 < len(words) <= _MOST_WORDS:
        raise InvalidInput(f"a search takes 1 to {_MOST_WORDS} words, of letters or digits")
    return words


def _filters(session: Session, wanted: Wanted) -> list[Need]:
    needs = [
        (Field.PLAYER, spelling.of_player(session, wanted.tenant_id, it)) for it in _words(wanted.player)
    ]
    if _words(wanted.team):
        needs.append((Field.TEAM, spelling.of_team(session, wanted.tenant_id, wanted.team)))
    for field, names in ((Field.EVENT, wanted.events), (Field.SPORT, [wanted.sport] if wanted.sport else [])):
        if names:
            needs.append(
                (field, spelling.exact(session, wanted.tenant_id, [*map(as_one_word, names)], field))
            )
    return needs


def _matching(
    session: Session, wanted: Wanted, kind: EntryKind, needs: list[Need], limit: int, after: Place | None
) -> Sequence[_EntryRow]:
    counts = [sum(fields[field] for fields in forms.values()) for field, forms in needs]
    if 0 in counts:
        return []
    query = cast(literal(_tsquery(owner_term(wanted.tenant_id, kind), needs)), TSQUERY)
    jobs = select(Job.id).where(Job.tenant_id == wanted.tenant_id, Job.state == "succeeded", *wanted.jobs)
    if all(count > _FEW_ENTRIES for count in counts):
        latest = jobs.where(Job.id <= after.job_id) if after else jobs
        job_ids = session.scalars(latest.order_by(Job.id.desc()).limit(_LATEST[kind][-1] + 1)).all()
        # As a function, and not as its operator, the match cannot bring in the GIN index.
        matches = (_ENTRIES.c.kind == kind, func.ts_match_vq(_ENTRIES.c.terms, query))
        rows, read = list[_EntryRow](), 0
        for count in _LATEST[kind]:
            of_jobs = _ENTRIES.c.job_id == any_(literal(job_ids[read:count], ARRAY(Text)))
            rows += _first(session, _ENTRIES, limit - len(rows), after, of_jobs, *matches)
            if len(rows) == limit or (read := count) >= len(job_ids):
                return rows
    columns = (_ENTRIES.c[name] for name in ("job_id", "start_s", "key", "content"))
    indexed = select(*columns).where(_ENTRIES.c.terms.bool_op("@@")(query)).cte().prefix_with("MATERIALIZED")
    return _first(session, indexed, limit, after, *([indexed.c.job_id.in_(jobs)] if wanted.jobs else []))


def _tsquery(owner: str, needs: list[Need]) -> str:
    """Terms hold no character that means something to a tsquery."""

    def one_of(forms: Spellings, *fields: Field) -> str:
        return f"({' | '.join(field + word for word in forms for field in fields)})"

    said = [forms for field, forms in needs if field == Field.SPEECH]
    runs_on = (Field.NEXT_LINE,) if len(said) > 1 else ()
    parts = [one_of(forms, field, *(runs_on if field == Field.SPEECH else ())) for field, forms in needs]
    if runs_on:  # Unless the next line has them all, and so is found by itself.
        parts.append(f"({' | '.join(one_of(forms, Field.SPEECH) for forms in said)})")
    if named := [one_of(forms, Field.NAMES) for field, forms in needs if field == Field.HIGHLIGHT]:
        parts.append(f"!({' & '.join(named)})")  # Those came first.
    return " & ".join([owner, *parts])


def _first(
    session: Session, entries: FromClause, limit: int, after: Place | None, *where: Any
) -> Sequence[_EntryRow]:
    job_id, start_s, key = entries.c.job_id, entries.c.start_s, entries.c.key
    query = select(job_id, start_s, key, entries.c.content).where(*where)
    if after:
        later = tuple_(start_s, key) > (after.start_s, after.key)
        query = query.where(job_id <= after.job_id, (job_id < after.job_id) | later)
    return session.execute(query.order_by(job_id.desc(), start_s, key).limit(limit)).all()
