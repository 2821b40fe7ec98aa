"""Trained models: a card and its parts, in formats that run no code when loaded.

A user's model is one zip file. The built-in ones are folders under `models/`.
"""

import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field, ValidationError

from matchreel.core.files import write_file
from matchreel.errors import InvalidInput, LimitExceeded, describe_invalid

BUILT_IN = Path(__file__).parent
FORMAT = 1
MAX_BUNDLE_BYTES = 100_000_000
MAX_PARTS = 100

_CARD = "card.json"
_MAX_CARD_BYTES = 2_000_000
_PART_NAME = re.compile(r"[a-z0-9][a-z0-9_.-]{0,99}\.(json|safetensors)")
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    NotImplementedError,
    RuntimeError,
    ValueError,
    OverflowError,
)


class Card(BaseModel):
    format: int = FORMAT
    name: str = Field(pattern=r"^[^\x00-\x1f]+$", max_length=200)
    version: str = Field(pattern=r"^[^\x00-\x1f]+$", max_length=100)
    data: str
    terms: str
    settings: dict[str, Any] = {}
    figures: dict[str, Any] = {}
    matches: list[str] = Field(default=[], description="Those it was trained or tuned on.")


def parts_digest(parts: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, content in sorted(parts.items()):
        digest.update(f"{name}:{len(content)}:".encode())
        digest.update(content)
    return digest.hexdigest()


@dataclass(frozen=True)
class Bundle:
    card: Card
    parts: dict[str, bytes]

    @property
    def label(self) -> str:
        return f"{self.card.name}@{self.card.version}"

    @classmethod
    def of(cls, parts: dict[str, bytes], **card: Any) -> Self:
        """A new model, whose version follows from its parts."""
        return cls(Card(version=parts_digest(parts)[:12], **card), parts)

    @classmethod
    def unnamed(cls, parts: dict[str, bytes]) -> Self:
        """Parts to try out, which will not be saved as they are."""
        return cls.of(parts, name="unnamed", data="", terms="")

    @cached_property
    def part_digests(self) -> dict[str, bytes]:
        return {name: hashlib.sha256(content).digest() for name, content in self.parts.items()}

    @classmethod
    def from_bytes(cls, content: bytes, name: str = "the model") -> Self:
        """Checks and unpacks a model file that nobody has vouched for. `name` only labels errors."""
        if len(content) > MAX_BUNDLE_BYTES:
            raise LimitExceeded(f"{name} is over {MAX_BUNDLE_BYTES // 10**6} MB, the limit for a model")
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                _check_members(archive.infolist(), name)
                files = {}
                for member in archive.infolist():
                    with archive.open(member) as file:
                        files[member.filename] = file.read(member.file_size)
        except _DAMAGE as error:
            raise InvalidInput(f"{name} is damaged, or is not a model made by `matchreel train`") from error
        return cls(_parse_card(files.pop(_CARD), name), files)

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.is_file():
            raise InvalidInput(f"no model file at {path}")
        with path.open("rb") as file:
            return cls.from_bytes(file.read(MAX_BUNDLE_BYTES + 1), path.name)

    def to_bytes(self) -> bytes:
        """The same model always gives the same bytes."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in self._files().items():
                archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        return packed.getvalue()

    def save(self, path: Path) -> None:
        write_file(path, self.to_bytes())

    def _files(self) -> dict[str, bytes]:
        return {
            _CARD: f"{self.card.model_dump_json(indent=2)}\n".encode(),
            **dict(sorted(self.parts.items())),
        }


def _check_members(members: list[zipfile.ZipInfo], name: str) -> None:
    if len(members) > MAX_PARTS:
        raise LimitExceeded(f"{name} has over {MAX_PARTS} parts, the limit for a model")
    if sum(member.file_size for member in members) > MAX_BUNDLE_BYTES:
        raise LimitExceeded(f"{name} unpacks to over {MAX_BUNDLE_BYTES // 10**6} MB, the limit for a model")
    if _CARD not in (member.filename for member in members):
        raise InvalidInput(f"{name} is not a model: it has no {_CARD}")
    for member in members:
        if not _PART_NAME.fullmatch(member.filename):
            raise InvalidInput(
                f"{name} holds {member.filename[:100]!r}: only JSON and safetensors are allowed"
            )
        # zipfile cannot bound what the other methods unpack in one go.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InvalidInput(f"{name} is packed by a method other than deflate")


def _parse_card(content: bytes, name: str) -> Card:
    if len(content) > _MAX_CARD_BYTES:
        raise LimitExceeded(f"the card of {name} is over {_MAX_CARD_BYTES // 10**6} MB")
    try:
        card = Card.model_validate_json(content)
    except ValidationError as error:
        raise InvalidInput(f"{name} has a faulty card: {describe_invalid(error)[:300]}") from error
    if card.format > FORMAT:
        raise InvalidInput(f"{name} has format {card.format}, from a later release: upgrade matchreel")
    return card


@cache
def _built_in() -> list[Bundle]:
    return [
        Bundle(
            _parse_card(card.read_bytes(), card.parent.name),
            {
                file.name: file.read_bytes()
                for file in card.parent.iterdir()
                if file != card and _PART_NAME.fullmatch(file.name)
            },
        )
        for card in sorted(BUILT_IN.glob(f"*/{_CARD}"))
    ]


@lru_cache(maxsize=4)
def _cached_bundle(path: Path, _size: int, _modified_ns: int) -> Bundle:
    return Bundle.load(path)


def _open(path: Path) -> Bundle:
    if not path.is_file():
        raise InvalidInput(f"no model file at {path}")
    status = path.stat()
    return _cached_bundle(path.resolve(), status.st_size, status.st_mtime_ns)


class Models:
    """The parts that a job uses: those of the user's bundle, and the built-in ones for the rest."""

    def __init__(self, bundle: Path | Bundle | None = None) -> None:
        self.own = _open(bundle) if isinstance(bundle, Path) else bundle
        self.label = self.own.label if self.own else "built-in"
        bundles = [*_built_in(), *([self.own] if self.own else [])]
        self._holders = {part: holder for holder in bundles for part in holder.parts}

    def has(self, part: str) -> bool:
        return part in self._holders

    def read(self, part: str) -> bytes:
        if part not in self._holders:
            raise InvalidInput(f"the model ({self.label}) has no part {part}")
        return self._holders[part].parts[part]

    def parse[Part: BaseModel](self, part: str, shape: type[Part]) -> Part:
        try:
            return shape.model_validate_json(self.read(part))
        except ValidationError as error:
            raise InvalidInput(
                f"{part} of {self.label} is faulty: {describe_invalid(error)[:300]}"
            ) from error

    def digest(self, prefix: str) -> str:
        """Changes whenever a part whose name starts with `prefix` does."""
        return parts_digest(
            {part: held.part_digests[part] for part, held in self._holders.items() if part.startswith(prefix)}
        )

    def cards(self, prefix: str = "") -> list[Card]:
        """The cards of the bundles that supply parts whose names start with `prefix`."""
        holders = {id(held): held for part, held in self._holders.items() if part.startswith(prefix)}
        return [held.card for held in holders.values()]
