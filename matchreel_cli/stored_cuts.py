"""The cuts that are stored beside each reel, and in each folder of clips."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from matchreel.errors import InvalidInput, describe_invalid
from matchreel.render.cuts import Cut

CUTS_SUFFIX = ".cuts.json"
CLIPS_LISTING = f".clips{CUTS_SUFFIX}"
_CLIP_ENDINGS = (".mp4", ".m4a", ".jpg", ".vtt")


class StoredCuts(BaseModel):
    """Written beside a reel, so that its chapters and edit lists can be exported later."""

    format: Literal[1] = 1
    cuts: list[Cut]


def read_cuts(reel: Path) -> list[Cut]:
    stored = reel if reel.name.endswith(CUTS_SUFFIX) else reel.with_suffix(CUTS_SUFFIX)
    if not stored.is_file():
        raise InvalidInput(f"no {stored}: it is written beside each reel, and holds its cuts")
    try:
        return StoredCuts.model_validate_json(stored.read_bytes()).cuts
    except ValidationError as error:
        raise InvalidInput(f"{stored} is damaged: {describe_invalid(error)}") from error


def write_cuts(path: Path, cuts: list[Cut]) -> None:
    path.write_text(StoredCuts(cuts=cuts).model_dump_json(indent=2), encoding="utf-8")


def listed_clips(folder: Path) -> set[Path]:
    """The files in a folder of clips that the last run wrote there."""
    if not (folder / CLIPS_LISTING).is_file():
        return set()
    from matchreel.render.clips import clip_stem

    stems = map(clip_stem, read_cuts(folder / CLIPS_LISTING))
    return set(
        filter(Path.is_file, (folder / f"{stem}{ending}" for stem in stems for ending in _CLIP_ENDINGS))
    )
