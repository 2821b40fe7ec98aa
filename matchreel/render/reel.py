"""The best of a match in one file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matchreel.core.files import is_among, replacing_files, require_replaceable, scratch_in
from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import InvalidInput, explaining_files
from matchreel.media.source import Sources
from matchreel.render.assembly import Video, assemble
from matchreel.render.candidates import showable_in_reel
from matchreel.render.captions import has_own_side_file
from matchreel.render.cuts import CUTS_SUFFIX, Cut, CutList
from matchreel.render.encoding import part_of
from matchreel.render.files import open_footage, recording_files, recording_fingerprint
from matchreel.render.options import ReelOptions
from matchreel.render.selection import plan_reel
from matchreel.render.takes import reel_takes
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis


@dataclass(frozen=True)
class Reel:
    path: Path
    captions: Path | None
    cuts: list[Cut]
    """In the reel's order, as they were cut from the recording."""

    @property
    def duration_s(self) -> float:
        return round(sum(cut.duration_s for cut in self.cuts), 3)


@explaining_files()
def make_reel(
    analysis: Analysis,
    source: Sources,
    path: str | Path,
    options: ReelOptions,
    *,
    verdicts: Sequence[Verdict] = (),
    on_progress: OnProgress = ignore_progress,
    inputs: Iterable[Path] = (),
    store_cuts: bool = False,
) -> Reel:
    """Writes the reel to `path`, an .mp4; with the ending .m4a where the recording has no picture.

    `source` is the recording, or the files of a match of several in order.
    Neither the recording nor any of `inputs` is written over. `store_cuts` adds `<stem>.cuts.json`.
    """
    path, inputs = Path(path), list(inputs)
    if path.suffix.lower() not in (".mp4", ".m4a"):
        raise InvalidInput(f"a reel is an MP4 file: give {path.name} the ending .mp4")
    cuts, free = plan_reel(analysis, options, verdicts), showable_in_reel(analysis.result, options, verdicts)
    with replacing_files(path.parent) as drafts, scratch_in(path.parent) as scratch:
        files = open_footage(source, analysis.result, scratch, part_of(on_progress, 0, 0.02))
        video = Video.at(path, files[0], options)
        if is_among(video.path, recording_files(source)):
            raise InvalidInput(f"{video.path} is the recording itself: choose another name for the reel")
        require_replaceable(video.path, inputs)
        outdated_captions = _earlier_captions(video, inputs)
        takes = reel_takes(files, cuts, free, options, scratch, part_of(on_progress, 0.02, 0.15))
        draft, making = Video.at(drafts / path.name, files[0], options), part_of(on_progress, 0.15, 1)
        assemble(takes, analysis.transcript, options, draft, scratch, making)
        cuts, stored = [take.cut for take in takes], path.with_suffix(CUTS_SUFFIX)
        if store_cuts or stored.exists():
            CutList(cuts=cuts, recording=recording_fingerprint(source)).write(drafts / stored.name)
    if outdated_captions and not video.captions:
        outdated_captions.unlink(missing_ok=True)  # A player would show them over the new reel.
    return Reel(video.path, video.captions, cuts)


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
