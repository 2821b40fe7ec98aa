"""Times search in one tenant's 10,000 staged matches, against polling a job.

A match has 15 highlights and 90 minutes of invented words, 8,000 of them, as frequent as Zipf's law makes
them. The service's own code indexes 200 different matches, and SQL copies those. Each kind of search
counts alike, and one call in two is a poll. It needs 4 GB of disk.
"""

import os
import statistics
import tempfile
from collections.abc import Callable, Iterator
from http.client import HTTPConnection
from itertools import chain
from pathlib import Path
from time import perf_counter
from typing import Any
from urllib.parse import urlencode

import click
import numpy as np
from sqlalchemy import insert, text

from benchmarks.service.caller import Caller
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.routes import milliseconds
from benchmarks.service.servers import running_servers
from matchreel.transcripts.cues import Cue
from matchreel_local.process import LOOPBACK
from matchreel_store.database import transaction
from matchreel_store.search.entries import FoundHighlight, passages_of
from matchreel_store.search.indexing import Entry, count_words, terms_of
from matchreel_store.tables.search import SearchEntry

_ORIGINALS, _VOCABULARY, _PLAYERS, _TEAMS = 200, 50_000, 1000, 40
_CUES, _CUE_WORDS, _CUE_S = 1000, 8, 5.4
_EVENTS = ["goal"] * 3 + ["shot"] * 8 + ["yellow_card"] * 3 + ["free_kick"]
_JOBS = """
    INSERT INTO jobs (id, tenant_id, upload_id, filename, options, priority, user_metadata, state, percent,
        stage_s, created_at, finished_at, summary, players, feed, index_due_at)
    SELECT 'job_' || lpad(n::text, 26, '0'), :tenant, :upload, 'match.mp4', '{}', 0,
        json_build_object('match', n, 'league', n % 20), 'succeeded', 100, '{}',
        timestamptz '2020-01-01' + n * interval '1 hour', now(), '{"duration_s": 5400}', '[]', '[]', NULL
    FROM generate_series(0, :matches - 1) n"""
_COPIES = """
    INSERT INTO search_entries
    SELECT 'job_' || lpad(n::text, 26, '0'), kind, key, start_s, terms, content
    FROM generate_series(:originals, :matches - 1) n,
    LATERAL (SELECT * FROM originals
        WHERE job_id = 'job_' || lpad((n % :originals)::text, 26, '0') OFFSET 0) own"""
_COUNTS = "SELECT term, count(*) FROM originals, unnest(tsvector_to_array(terms)) term GROUP BY 1"


class _Inventor:
    def __init__(self) -> None:
        self.random = np.random.default_rng(0)
        syllables = [
            first + last for first in "bcdfghklmnprstvw" for last in ("a", "e", "i", "o", "ar", "en")
        ]
        # Common words are short, as in real speech.
        lengths = np.searchsorted([60, 2000], np.arange(_VOCABULARY)) + 1
        self.words = ["".join(self.random.choice(syllables, length)) for length in lengths]
        self.players = [f"{word}sson" for word in self.words[-_PLAYERS:]]
        self.teams = [f"{word}ford" for word in self.words[-_TEAMS:]]
        weights = 1 / np.arange(1, _VOCABULARY + 1) ** 1.1
        self._shares = np.cumsum(weights) / weights.sum()
        self.lines: list[str] = []

    def one_of(self, choices: list[str]) -> str:
        return choices[self.random.integers(len(choices))]

    def said(self, count: int) -> list[str]:
        return [self.words[at] for at in np.searchsorted(self._shares, self.random.random(count))]

    def match(self) -> Iterator[Entry]:
        lines = [" ".join(self.said(_CUE_WORDS)) for _ in range(_CUES)]
        self.lines += lines[:10]
        yield from passages_of(
            Cue(start_s=at * _CUE_S, end_s=(at + 1) * _CUE_S, text=line) for at, line in enumerate(lines)
        )
        for number, event in enumerate(_EVENTS, start=1):
            at, player = 60 * number, self.one_of(self.players)
            times = {"start_s": at * _CUE_S, "end_s": (at + 7) * _CUE_S, "text": " ".join(lines[at : at + 7])}
            names = {"title": f"{event}: {player}", "players": [player], "team": self.one_of(self.teams)}
            yield FoundHighlight.model_validate(times | names | {"event": event, "highlight": number})

    def searches(self, matches: int) -> dict[str, Callable[[], dict[str, Any]]]:
        def telling() -> str:
            """One that is said, but is not among the 100 that are said most."""
            return next(word for word in self.said(100) if word not in self.words[:100])

        return {
            "a word": lambda: {"q": telling()},
            "a rare word": lambda: {"q": self.one_of(self.words)},
            "a misspelt word": lambda: {"q": self.one_of(self.words[2000:10_000])[:-1] + "x"},
            "a phrase, in speech": lambda: {
                "q": " ".join(self.one_of(self.lines).split()[:3]),
                "kind": "speech",
            },
            "two unrelated words": lambda: {"q": f"{telling()} {telling()}"},
            "a name and an event": lambda: {"q": f"{self.one_of(self.players)} goal"},
            "a player's shots": lambda: {"player": self.one_of(self.players), "event": "shot"},
            "a team and a sport": lambda: {"team": self.one_of(self.teams), "sport": "football"},
            "a word in a league": lambda: {"q": telling(), "metadata": f"league={self.random.integers(20)}"},
            "a word in a match": lambda: {
                "q": telling(),
                "metadata": f"match={self.random.integers(matches)}",
            },
            "a word in a month": lambda: {"q": telling(), "created_before": "2020-02-01"},
        }


def _fill(service: Deployment, tenant: Caller, inventor: _Inventor, matches: int) -> None:
    service.sql(_JOBS, tenant=tenant.tenant_id, upload=tenant.upload(b"a match"), matches=matches)
    ((make_index,),) = service.sql("SELECT pg_get_indexdef('search_entries_terms_idx'::regclass)")
    with transaction() as session:
        # These only make the loading quick.
        for statement in (
            "SET LOCAL maintenance_work_mem = '1GB'",
            "DROP INDEX search_entries_terms_idx",
            "ALTER TABLE search_entries DROP CONSTRAINT search_entries_job_id_fkey, SET UNLOGGED",
        ):
            session.execute(text(statement))
        for number in range(_ORIGINALS):
            rows = [
                {"job_id": f"job_{number:026}", "kind": entry.kind, "key": str(key), "start_s": entry.start_s}
                | {
                    "terms": " ".join(terms_of(entry, tenant.tenant_id, "football")),
                    "content": entry.model_dump(),
                }
                for key, entry in enumerate(inventor.match())
            ]
            session.execute(insert(SearchEntry), rows)
        session.execute(text("CREATE UNLOGGED TABLE originals AS TABLE search_entries"))
        session.execute(text("CREATE INDEX ON originals (job_id); ANALYZE originals"))
        session.execute(text(_COPIES), {"originals": _ORIGINALS, "matches": matches})
        counts = {term: count * matches // _ORIGINALS for term, count in session.execute(text(_COUNTS))}
        count_words(session, tenant.tenant_id, counts)
        session.execute(text(make_index))
    with service.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("VACUUM ANALYZE"))


@click.command(help=__doc__)
@click.option("--matches", type=click.IntRange(_ORIGINALS), default=10_000, show_default=True)
@click.option("--rounds", type=click.IntRange(2), default=60, show_default=True)
def main(matches: int, rounds: int) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        running_servers(Path(folder)) as servers,
        deployed(servers, requests_per_minute=10**6) as service,
    ):
        os.environ.update(service.settings)
        tenant, inventor, started = service.new_tenant(), _Inventor(), perf_counter()
        _fill(service, tenant, inventor, matches)
        ((size,),) = service.sql("SELECT pg_total_relation_size('search_entries')")
        took_s = perf_counter() - started
        click.echo(f"Loaded {matches:,} matches in {took_s:.0f} s: {size / matches / 1000:.0f} kB each")
        api, searches = HTTPConnection(LOOPBACK, service.port), inventor.searches(matches)
        polls, times = [], {name: list[float]() for name in searches}
        for _ in range(rounds):
            for name, query in searches.items():
                polls.append(milliseconds(api, "GET", f"/v1/jobs/job_{7:026}", tenant.key))
                times[name].append(milliseconds(api, "GET", f"/v1/search?{urlencode(query())}", tenant.key))
    poll_ms = statistics.median(polls)
    click.echo(f"{'':24}{'median ms':>10}{'95th ms':>9}{'x median poll':>15}")
    for name, taken in {"polling a job": polls, **times, "all searches": [*chain(*times.values())]}.items():
        median, high = np.percentile(taken, [50, 95])
        click.echo(f"{name:24}{median:10.1f}{high:9.1f}{high / poll_ms:15.1f}")


if __name__ == "__main__":
    main()
