"""The best of a match, or of several, in one file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from matchreel.core.files import is_among, replacing_files, require_replaceable, scratch_in
from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import InvalidInput, explaining_files
from matchreel.media.probe import probe
from matchreel.media.source import Sources, as_sources
from matchreel.render.assembly import Video, assemble, starts_s
from matchreel.render.bookends import Bookends
from matchreel.render.brand import AnyBrand, as_brand
from matchreel.render.cache import CutStore
from matchreel.render.captions import has_own_side_file
from matchreel.render.cuts import CUTS_SUFFIX, Cut, CutList
from matchreel.render.encoding import part_of
from matchreel.render.files import open_footage, recording_files, recording_fingerprint, require_recording
from matchreel.render.filters import showable_with
from matchreel.render.footage import Footage
from matchreel.render.options import ReelOptions
from matchreel.render.scenes import Scene
from matchreel.render.selection import check_reel, plan_roundup
from matchreel.render.takes import reel_takes
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis


class Match(NamedTuple):
    analysis: Analysis
    source: Sources
    verdicts: Sequence[Verdict] = ()
    store: CutStore | None = None
    """Where its encoded cuts are kept, if not in this machine's cache."""


@dataclass(frozen=True)
class Reel:
    path: Path
    captions: Path | None
    cuts: list[Cut]
    """In the reel's order, as they were cut from the recording."""
    duration_s: float


def make_reel(
    analysis: Analysis,
    source: Sources,
    path: str | Path,
    options: ReelOptions,
    *,
    brand: AnyBrand = None,
    verdicts: Sequence[Verdict] = (),
    on_progress: OnProgress = ignore_progress,
    inputs: Iterable[Path] = (),
    store_cuts: bool = False,
) -> Reel:
    """Writes the reel to `path`, an .mp4; with the ending .m4a where the recording has no picture.

    `source` is the recording, or the files of a match of several in order.
    `brand` is a Brand, or its TOML file.
    Neither the recording nor any of `inputs` is written over. `store_cuts` adds `<stem>.cuts.json`.
    """
    match = Match(analysis, source, verdicts)
    return make_roundup(
        [match], path, options, brand=brand, on_progress=on_progress, inputs=inputs, store_cuts=store_cuts
    )


@explaining_files()
def make_roundup(
    matches: Sequence[Match | tuple[Analysis, Sources]],
    path: str | Path,
    options: ReelOptions,
    *,
    brand: AnyBrand = None,
    on_progress: OnProgress = ignore_progress,
    inputs: Iterable[Path] = (),
    store_cuts: bool = False,
) -> Reel:
    """As `make_reel`, from several matches in the order given. Each is an analysis and its recording."""
    path, brand, given = Path(path), as_brand(brand), [Match(*match) for match in matches]
    inputs = [*inputs, *(brand.files.values() if brand else ())]
    if path.suffix.lower() not in (".mp4", ".m4a"):
        raise InvalidInput(f"a reel is an MP4 file: give {path.name} the ending .mp4")
    check_reel([(match.analysis.result, match.verdicts) for match in given], options)
    _require_distinct(given)
    is_dressed = (brand or options.title) and _has_picture(given[0])
    bookends = Bookends.of(brand, options.title) if is_dressed else Bookends()
    options = bookends.taken_from(options)
    cuts = plan_roundup([(match.analysis, match.verdicts) for match in given], options)
    shown = {cut.match: cut.own(given) for cut in cuts}
    with replacing_files(path.parent) as drafts, scratch_in(path.parent) as scratch:
        files = _opened(shown, scratch, part_of(on_progress, 0, 0.02))
        footage = files[cuts[0].match][0]
        video = Video.at(path, footage, options)
        if is_among(video.path, [file for match in given for file in recording_files(match.source)]):
            raise InvalidInput(f"{video.path} is the recording itself: choose another name for the reel")
        require_replaceable(video.path, inputs)
        outdated_captions = _earlier_captions(video, inputs)
        free = {key: showable_with(it.analysis.result, options, it.verdicts) for key, it in shown.items()}
        takes = reel_takes(files, cuts, free, options, scratch, part_of(on_progress, 0.02, 0.15))
        scenes = bookends.around([Scene(take, shown[take.cut.match].analysis) for take in takes], scratch)
        draft = Video.at(drafts / path.name, footage, options)
        assemble(scenes, options, brand, draft, scratch, part_of(on_progress, 0.15, 1))
        placed = zip(scenes, starts_s(scenes), strict=True)
        cuts = [scene.take.cut.model_copy(update={"at_s": at_s}) for scene, at_s in placed if scene.analysis]
        if store_cuts or path.with_suffix(CUTS_SUFFIX).exists():
            prints = [recording_fingerprint(match.source) for match in given]
            listing = (
                CutList(cuts=cuts, recordings=prints)
                if given[1:]
                else CutList(cuts=cuts, recording=prints[0])
            )
            listing.write(drafts / path.with_suffix(CUTS_SUFFIX).name)
    if outdated_captions and not video.captions:
        outdated_captions.unlink(missing_ok=True)  # A player would show them over the new reel.
    duration_s = sum(scene.take.count for scene in scenes) / takes[0].footage.rate
    return Reel(video.path, video.captions, cuts, round(float(duration_s), 3))


def _require_distinct(matches: Sequence[Match]) -> None:
    seen = set()
    for sources in (as_sources(match.source) for match in matches):
        require_recording(sources[0].name)
        if (files := tuple(source.unsigned_location for source in sources)) in seen:
            raise InvalidInput(f"{sources[0].name} is in the round-up twice")
        seen.add(files)


def _has_picture(match: Match) -> bool:
    return bool(probe(as_sources(match.source)[0], match.analysis.result.audio_track).video)


def _opened(
    matches: dict[int | None, Match], scratch: Path, on_progress: OnProgress
) -> dict[int | None, list[Footage]]:
    files = {}
    for place, (key, match) in enumerate(matches.items()):
        (folder := scratch / f"match-{place}").mkdir()
        opening = part_of(on_progress, place / len(matches), (place + 1) / len(matches))
        files[key] = open_footage(match.source, match.analysis.result, folder, opening, match.store)
    seen = {bool(own[0].info.video): own[0].source.name for own in files.values()}
    if len(seen) > 1:
        raise InvalidInput(
            f"{seen[True]} has a picture and {seen[False]} has none: a round-up takes one kind"
        )
    return files


def _earlier_captions(video: Video, inputs: Sequence[Path]) -> Path | None:
    """Those of the reel that is replaced. Any other file of that name is the user's."""
    side_file = video.path.with_suffix(".vtt")
    if has_own_side_file(video.path) and not is_among(side_file, inputs):
        return side_file
    if video.captions and side_file.exists():
        raise InvalidInput(
            f"the reel's captions would replace {side_file}: move it, or choose another name for the reel"
        )
    return None
