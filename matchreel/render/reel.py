"""The best of a match in one file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import InvalidInput, explaining_files
from matchreel.media.source import Source
from matchreel.render.assembly import assemble
from matchreel.render.cuts import Cut
from matchreel.render.encoding import part_of, scratch_in
from matchreel.render.footage import open_footage
from matchreel.render.options import ReelOptions
from matchreel.render.selection import plan_reel
from matchreel.render.takes import prepare_takes
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis

# AAC comes in whole packets of 21 ms, and players count the last one in full.
_ENCODER_TAIL_S = 0.025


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
    source: Source | str | Path,
    path: str | Path,
    options: ReelOptions,
    *,
    verdicts: Sequence[Verdict] = (),
    on_progress: OnProgress = ignore_progress,
) -> Reel:
    """Writes the reel to `path`, an .mp4; with the ending .m4a where the recording has no picture."""
    path = Path(path)
    if path.suffix.lower() not in (".mp4", ".m4a"):
        raise InvalidInput(f"a reel is an MP4 file: give {path.name} the ending .mp4")
    cuts = plan_reel(analysis, options, verdicts)
    with scratch_in(path.parent) as scratch:
        footage = open_footage(source, analysis.result, scratch, part_of(on_progress, 0, 0.02))
        written = path if footage.info.video else path.with_suffix(".m4a")
        if written.resolve() == Path(source.location if isinstance(source, Source) else source).resolve():
            raise InvalidInput(f"{written} is the recording itself: choose another name for the reel")
        surveying, most_s = part_of(on_progress, 0.02, 0.15), options.seconds - _ENCODER_TAIL_S
        takes = prepare_takes(footage, cuts, scratch, surveying, snap=options.snap, most_s=most_s)
        making = part_of(on_progress, 0.15, 1)
        path, captions = assemble(footage, takes, analysis.transcript, options, path, scratch, making)
    return Reel(path, captions, [take.cut for take in takes])
