from typing import Any, Literal

from sqlalchemy import ForeignKey, Index, Text
from sqlalchemy.dialects.postgresql import TSVECTOR
from sqlalchemy.orm import Mapped, mapped_column

from matchreel_store.tables.base import Table

EntryKind = Literal["highlight", "speech"]


class SearchEntry(Table):
    """A highlight as its editors left it, or half a minute of speech."""

    __tablename__ = "search_entries"
    # Every search reads the index's pending list whole, so it is kept to about two matches.
    __table_args__ = (
        Index(None, "terms", postgresql_using="gin", postgresql_with={"gin_pending_list_limit": 512}),
    )

    job_id: Mapped[str] = mapped_column(ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
    kind: Mapped[EntryKind] = mapped_column(Text, primary_key=True)
    key: Mapped[str] = mapped_column(primary_key=True, doc="Its number, or an added highlight's feedback id.")
    start_s: Mapped[float]
    terms: Mapped[str] = mapped_column(TSVECTOR)
    content: Mapped[dict[str, Any]] = mapped_column(doc="A FoundHighlight or a Passage.")


class SearchWord(Table):
    """A tenant's vocabulary, which gives near spellings and tells how common a word is."""

    __tablename__ = "search_words"

    tenant_id: Mapped[str] = mapped_column(ForeignKey("tenants.id"), primary_key=True)
    word: Mapped[str] = mapped_column(Text(collation="C"), primary_key=True)
    field: Mapped[str] = mapped_column(primary_key=True)
    entries: Mapped[int]
