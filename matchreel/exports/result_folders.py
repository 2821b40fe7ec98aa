"""The folder that each input's result is written to. What an earlier result made there is kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from itertools import count
from pathlib import Path

from pydantic import BaseModel

from matchreel.core.files import fingerprint, first_unused, is_among, replacing_files, set_aside, write_file
from matchreel.errors import InvalidInput, explaining_files
from matchreel.exports import FORMATS
from matchreel.media.source import as_text
from matchreel.render.cuts import CLIPS_LISTING, CUTS_SUFFIX, CutList
from matchreel.render.files import recording_fingerprint
from matchreel.results import Analysis, Result

_SOURCE, _PLOT = "source.json", "timeline.png"
_RESULT_FILES = ("highlights.json", "timeline.json", _PLOT, "transcript.vtt", _SOURCE)
_VIDEO_ENDINGS = (".mp4", ".m4a")
_REEL_ENDINGS = (*_VIDEO_ENDINGS, ".vtt", CUTS_SUFFIX, *FORMATS.values())


class Origin(BaseModel):
    """source.json: what a result was made from, and where that lay at the time."""

    path: Path
    later_paths: list[Path] = []
    """The match's other files, in order."""
    fingerprint: str | None = None
    other_inputs: list[Path] = []

    @property
    def paths(self) -> list[Path]:
        return [self.path, *self.later_paths]

    @property
    def inputs(self) -> list[Path]:
        return [*self.paths, *self.other_inputs]

    def changed_among(self, files: Sequence[Path]) -> Path | None:
        """The first that is not the file which was analysed in its place."""
        prints = self.fingerprint.split("+") if self.fingerprint else []
        return next(
            (file for file, was in zip(files, prints, strict=False) if was != fingerprint(file)), None
        )

    def write(self, folder: Path) -> None:
        # Unlike pydantic's, the standard library's JSON takes names that are not UTF-8.
        write_file(folder / _SOURCE, json.dumps(self.model_dump(exclude_defaults=True), default=str))


def read_origin(folder: Path) -> Origin | None:
    try:
        stored = json.loads((folder / _SOURCE).read_bytes())
        lists = {name: list(map(Path, stored.get(name, []))) for name in ("later_paths", "other_inputs")}
        return Origin(path=Path(stored["path"]), fingerprint=stored.get("fingerprint"), **lists)
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return None


@explaining_files()
def write_result_folder(
    analysis: Analysis,
    source: Path | Sequence[Path],
    out: Path,
    *,
    inputs: Iterable[str | Path | None] = (),
    plot: bool = True,
    on_set_aside: Callable[[Path], None] = lambda earlier: None,
) -> Path:
    """Replaces the input's result, whole or not at all. `inputs` are the other files that were read.

    What was made from other highlights goes to `earlier-N/`, with a copy of their result.
    """
    sources = [source] if isinstance(source, Path) else source
    folder = claim_folder(sources, out)
    origin = Origin(
        path=sources[0].resolve(),
        later_paths=[source.resolve() for source in sources[1:]],
        fingerprint=recording_fingerprint(sources) if all(map(Path.is_file, sources)) else None,
        other_inputs=[Path(path).resolve() for path in inputs if path],
    )
    with replacing_files(folder) as drafts:
        analysis.save(drafts)
        origin.write(drafts)
        if plot:
            from matchreel.exports.timeline_plot import plot_timeline

            plot_timeline(analysis, drafts / _PLOT)
        for draft in list(drafts.iterdir()):
            if is_among(folder / draft.name, origin.inputs):  # Such as a transcript that was corrected.
                draft.unlink()
        before = read_origin(folder)
        replaced = bool(before and origin.fingerprint and before.changed_among(sources))
        if replaced or not _holds_same_highlights(folder, analysis):
            made = _made_in(folder) + ([] if plot else _present(folder, [_PLOT]))
            made = [file for file in made if not is_among(file, origin.inputs)]
            if made or replaced:
                on_set_aside(set_aside(folder, made, _present(folder, _RESULT_FILES)))
    return folder


def claim_folder(sources: Sequence[Path], out: Path) -> Path:
    """`out/<the first file's stem>`, or `<stem>-2` and so on where that holds another input's result."""
    # A stem of dots alone would name another folder.
    stem = as_text(sources[0].stem if sources[0].stem.strip(".") else sources[0].name)
    paths = [source.resolve() for source in sources]

    def is_anothers(folder: Path) -> bool:
        if origin := read_origin(folder):
            return origin.paths != paths
        return folder.is_file() or bool(_present(folder, _RESULT_FILES))

    folders = (out / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    with first_unused(folders, is_anothers) as folder:
        if not read_origin(folder):
            Origin(path=paths[0], later_paths=paths[1:]).write(folder)
    return folder


def find_recording(folder: Path) -> list[Path]:
    """The files of the result in `folder`, if they all still lie where they did."""
    origin = read_origin(folder)
    if not (origin and all(map(Path.is_file, origin.paths))):
        return []
    if changed := origin.changed_among(origin.paths):
        raise InvalidInput(
            f"{changed} has changed since it was analysed: run detect again or, if it shows the same "
            "footage at the same times, give it with --source"
        )
    return origin.paths


def holds_result(folder: Path) -> bool:
    return (folder / _RESULT_FILES[0]).is_file()


def folders_of_roundup(listing: CutList, folders: Sequence[Path]) -> list[Path]:
    """Those among `folders` that it was made of, in its order."""
    origins = ((read_origin(folder), folder) for folder in reversed(folders))
    by_print = {origin.fingerprint: folder for origin, folder in origins if origin and origin.fingerprint}
    for number, recording in enumerate(listing.recordings, start=1):
        if recording not in by_print:
            raise InvalidInput(f"match {number} of this round-up is in none of these folders: give them all")
    return [by_print[recording or ""] for recording in listing.recordings]


def moved_recording(given: Sequence[Path], result: Result) -> list[Path]:
    """One folder stands for all the files of a match of several, under their own names."""
    if result.files and len(given) == 1 and given[0].is_dir():
        return [given[0] / file.name for file in result.files]
    return list(given)


def require_unclaimed(path: Path, own_folder: Path) -> None:
    """Refuses, as an output, any result's own files and inputs, and what was made from another result."""
    folder = path.resolve().parent
    folder = folder.parent if folder.name == "clips" else folder
    origins = filter(None, map(read_origin, (own_folder, folder)))
    if is_among(path, (file for origin in origins for file in origin.inputs)):
        raise InvalidInput(f"{path} is the recording itself, or another input: choose another name")
    if not holds_result(folder):
        return
    others_files = [] if folder.samefile(own_folder) else _made_in(folder)
    if is_among(path, [*_present(folder, _RESULT_FILES), *others_files]):
        raise InvalidInput(f"{path} belongs to the result in {folder}: choose another name")


def unused_reel(folder: Path, stem: str = "reel") -> AbstractContextManager[Path]:
    """`reel.mp4`, or else the first free `reel-N.mp4`."""
    names = (folder / (f"{stem}-{number}.mp4" if number > 1 else f"{stem}.mp4") for number in count(1))
    return first_unused(
        names, lambda reel: any(reel.with_suffix(it).exists() for it in (*_VIDEO_ENDINGS, ".vtt"))
    )


def set_aside_reel(folder: Path, inputs: Iterable[Path]) -> Path | None:
    """Before `reel.mp4` is made again: its captions and exports would pass for the new one's."""
    files = _reel_files(folder, "reel")
    beside = [file for file in files if not file.name.endswith((*_VIDEO_ENDINGS, CUTS_SUFFIX))]
    if not beside or any(is_among(file, files) for file in inputs):
        return None
    return set_aside(folder, files, _present(folder, _RESULT_FILES))


def _holds_same_highlights(folder: Path, analysis: Analysis) -> bool:
    try:
        return Analysis.load(folder).highlights == analysis.highlights
    except InvalidInput:
        return False


def _made_in(folder: Path) -> list[Path]:
    """Only under the names that the commands choose: a file that the user named stays where it was put."""
    stems = [cuts.name.removesuffix(CUTS_SUFFIX) for cuts in folder.glob(f"reel-*{CUTS_SUFFIX}")]
    reels = ["reel", *(stem for stem in stems if stem.removeprefix("reel-").isdigit())]
    clips = folder / "clips"
    return [
        *(file for stem in reels for file in _reel_files(folder, stem)),
        *_present(folder, [f"highlights{ending}" for ending in FORMATS.values()]),
        *CutList.of_clips(clips).clip_files(clips),
        *_present(clips, [CLIPS_LISTING]),
    ]


def _reel_files(folder: Path, stem: str) -> list[Path]:
    is_ours = (folder / f"{stem}{CUTS_SUFFIX}").is_file()
    return _present(folder, [f"{stem}{ending}" for ending in _REEL_ENDINGS]) if is_ours else []


def _present(folder: Path, names: Iterable[str]) -> list[Path]:
    return [folder / name for name in names if (folder / name).is_file()]
