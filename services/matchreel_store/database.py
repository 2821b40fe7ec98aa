"""Connections to Postgres, which holds the truth about every job."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from psycopg import Connection
from psycopg.errors import DiskFull, UndefinedColumn, UndefinedTable
from sqlalchemy import Engine, Executable, Row, create_engine, event, exc, make_url
from sqlalchemy.orm import Session

from matchreel_store.errors import DatabaseUnavailable
from matchreel_store.settings import service_settings

OUT_OF_DATE = "the database is not up to date: run `matchreel migrate`"
_REFUSAL = r'authentication failed|no such (database|user)|(database|role) ".*" does not exist'

# Without these, a server that vanishes holds a connection for hours.
_TIMEOUTS = {
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "30000",
}
# Without this, a client that vanishes holds its locks for hours. A limit that the operator set stands.
_LIMIT_IDLING = """SELECT set_config('idle_in_transaction_session_timeout', '10min', true)
    WHERE current_setting('idle_in_transaction_session_timeout') = '0'"""


def _engine(**options: Any) -> Engine:
    """Fit for PgBouncer, which takes no start-up options and lends a connection for one transaction only."""
    url = make_url(service_settings().required("database_url"))
    url = url.set(drivername="postgresql+psycopg", query=_TIMEOUTS | dict(url.query))
    made = create_engine(
        url, connect_args={"prepare_threshold": None}, hide_parameters=True, pool_timeout=10, **options
    )
    event.listen(made, "connect", _use_utc)
    return made


def _use_utc(connection: Connection[Any], _: object) -> None:
    """The time zone is one of the few settings that PgBouncer keeps for each client."""
    connection.execute("SET TIME ZONE 'UTC'")
    connection.commit()


@cache
def engine() -> Engine:
    made = _engine(pool_pre_ping=True)
    event.listen(made, "begin", lambda connection: connection.exec_driver_sql(_LIMIT_IDLING))
    return made


@cache
def _reading_engine() -> Engine:
    return _engine(isolation_level="AUTOCOMMIT", pool_reset_on_return=None)


@contextmanager
def _naming_outages() -> Iterator[None]:
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
        if re.search(_REFUSAL, str(error)):
            raise DatabaseUnavailable(
                "Postgres refuses the name or password in MATCHREEL_DATABASE_URL"
            ) from error
        if isinstance(error.__cause__, DiskFull):
            raise DatabaseUnavailable("Postgres's disk is full") from error
        raise DatabaseUnavailable("Postgres does not answer") from error
    except exc.ProgrammingError as error:
        if isinstance(error.orig, UndefinedTable | UndefinedColumn):
            raise DatabaseUnavailable(OUT_OF_DATE) from error
        raise


@contextmanager
def transaction() -> Iterator[Session]:
    """Commits if the block ends well. Rows stay readable afterwards."""
    with _naming_outages(), Session(engine(), expire_on_commit=False) as session, session.begin():
        yield session
    for action in session.info.get("after_commit", ()):
        action()


def after_commit(session: Session, action: Callable[[], object]) -> None:
    session.info.setdefault("after_commit", []).append(action)


def read_row(query: Executable, **parameters: Any) -> Row[Any] | None:
    """One row in one round trip, for the calls that pollers make."""

    def read() -> Row[Any] | None:
        with _reading_engine().connect() as connection:
            return connection.execute(query, parameters).first()

    with _naming_outages():
        try:
            return read()
        except exc.DBAPIError as error:
            if not error.connection_invalidated:
                raise
            return read()  # Postgres restarted since this connection was last used.
