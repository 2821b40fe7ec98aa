"""Moves what was made from an earlier result out of a new result's way. Nothing is deleted."""

import shutil
from collections.abc import Iterable
from itertools import count
from pathlib import Path

import click

from matchreel.errors import InvalidInput
from matchreel.exports import FORMATS
from matchreel.exports.result_folders import RESULT_FILES
from matchreel.results import Analysis
from matchreel_cli.stored_cuts import CLIPS_LISTING, CUTS_SUFFIX, listed_clips

_REEL_ENDINGS = (".mp4", ".m4a", ".vtt", CUTS_SUFFIX, *FORMATS.values())


def set_aside_outdated(folder: Path, analysis: Analysis, *, remaking_reel: bool) -> None:
    """Reels, clips and exports go to `earlier-N/`, with a copy of the result that they were made from."""
    if _holds_same_highlights(folder, analysis):
        # The reel itself is replaced, but a player would show the old one's captions over it.
        made = _reel_files(folder, "reel") if remaking_reel else []
        if {file.name for file in made} <= {"reel.mp4", "reel.m4a", f"reel{CUTS_SUFFIX}"}:
            return
    else:
        made = _made_in(folder)
    if not made:
        return
    earlier = next(path for number in count(1) if not (path := folder / f"earlier-{number}").exists())
    for file in made:
        moved = earlier / file.relative_to(folder)
        moved.parent.mkdir(parents=True, exist_ok=True)
        file.rename(moved)
    for file in _present(folder, RESULT_FILES):
        shutil.copy(file, earlier)
    click.echo(f"Moved what an earlier run made to {earlier}", err=True)


def _holds_same_highlights(folder: Path, analysis: Analysis) -> bool:
    try:
        return Analysis.load(folder).highlights == analysis.highlights
    except InvalidInput:
        return False


def _made_in(folder: Path) -> list[Path]:
    """Only under the names that the commands choose: a file that the user named stays where it was put."""
    stems = [cuts.name.removesuffix(CUTS_SUFFIX) for cuts in folder.glob(f"reel-*{CUTS_SUFFIX}")]
    reels = ["reel", *(stem for stem in stems if stem.removeprefix("reel-").isdigit())]
    return [
        *(file for stem in reels for file in _reel_files(folder, stem)),
        *_present(folder, [f"highlights{ending}" for ending in FORMATS.values()]),
        *listed_clips(folder / "clips"),
        *_present(folder / "clips", [CLIPS_LISTING]),
    ]


def _reel_files(folder: Path, stem: str) -> list[Path]:
    is_ours = (folder / f"{stem}{CUTS_SUFFIX}").is_file()
    return _present(folder, [f"{stem}{ending}" for ending in _REEL_ENDINGS]) if is_ours else []


def _present(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]
