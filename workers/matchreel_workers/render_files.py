"""Where a render's files are stored, and what they are called."""

import re
from dataclasses import dataclass
from pathlib import Path, PurePath

from matchreel.render.cuts import Cut
from matchreel_store.objects import objects
from matchreel_store.renders import StoredFile

# Two of these and the rest of a name must fit the 255 bytes that file systems allow.
_LONGEST_PART_BYTES = 80
_NOT_IN_NAMES = re.compile(r'[\\/:*?"<>|]+')


@dataclass(frozen=True)
class RenderFiles:
    prefix: str
    filename: str
    """Of the first match."""
    other_matches: int

    def store(self, path: Path, saved_as: str | None = None, highlight: int | None = None) -> StoredFile:
        """Moves a file out of scratch space."""
        key, size_bytes = self.prefix + path.name, path.stat().st_size
        objects().put_file(key, path)
        path.unlink()
        return self.named(key, size_bytes, path.name, saved_as, highlight)

    def named(
        self, key: str, size_bytes: int, name: str, saved_as: str | None = None, highlight: int | None = None
    ) -> StoredFile:
        match = PurePath(self.filename).stem
        if self.other_matches:
            match += f"-and-{self.other_matches}-more"
        return StoredFile(
            name=f"{match[:80]}-{name}",
            download_name=f"{_for_a_name(match)}-{saved_as or name}",
            key=key,
            size_bytes=size_bytes,
            highlight=highlight,
        )


def clip_name(cut: Cut) -> str:
    if cut.label == cut.event_label:
        return cut.clip_stem
    return f"{_for_a_name(cut.clip_stem)}-{_for_a_name(cut.label)}"


def _for_a_name(text: str) -> str:
    """A long one loses its middle, since the two halves of a match often differ only at the end."""
    whole, half = _NOT_IN_NAMES.sub("_", text).encode(), _LONGEST_PART_BYTES // 2
    short = whole if len(whole) <= _LONGEST_PART_BYTES else whole[: half - 1] + b"~" + whole[-half:]
    return short.decode(errors="ignore")
