"""One file for each highlight."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import explaining_files
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.assembly import assemble
from matchreel.render.candidates import reviewed_cuts
from matchreel.render.cuts import Cut
from matchreel.render.encoding import part_of, scratch_in
from matchreel.render.footage import Footage, open_footage
from matchreel.render.options import Style, event_key
from matchreel.render.takes import prepare_takes
from matchreel.render.thumbnails import thumbnail
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis


@dataclass(frozen=True)
class Clip:
    path: Path
    thumbnail: Path | None
    captions: Path | None
    cut: Cut
    """Where it was cut from the recording, after snapping."""


@explaining_files()
def make_clips(
    analysis: Analysis,
    source: Source | str | Path,
    folder: str | Path,
    style: Style | None = None,
    *,
    verdicts: Sequence[Verdict] = (),
    on_progress: OnProgress = ignore_progress,
) -> list[Clip]:
    """Writes `01-goal.mp4`, `01-goal.jpg` and so on into `folder`; `01-goal.m4a` for sound alone."""
    style, folder = style or Style(), Path(folder)
    cuts = reviewed_cuts(analysis.highlights, verdicts)
    clips = []
    with scratch_in(folder) as scratch:
        footage = open_footage(source, analysis.result, scratch, part_of(on_progress, 0, 0.02))
        takes = prepare_takes(footage, cuts, scratch, part_of(on_progress, 0.02, 0.15), snap=style.snap)
        making = part_of(on_progress, 0.15, 1)
        for place, take in enumerate(takes):
            watching = part_of(making, place / len(takes), (place + 1) / len(takes))
            wanted = folder / f"{clip_stem(take.cut)}.mp4"
            path, captions = assemble(footage, [take], analysis.transcript, style, wanted, scratch, watching)
            clips.append(
                Clip(path, _poster(path, take.cut, style) if footage.info.video else None, captions, take.cut)
            )
    return clips


def clip_stem(cut: Cut) -> str:
    number = f"{cut.highlights[0]:02}" if cut.highlights else f"added-{cut.start_s:.1f}-{cut.end_s:.1f}s"
    event = re.sub(r"\W+", "_", event_key(cut.event or "highlight"))[:40].strip("_")
    return f"{number}-{event or 'highlight'}"


def _poster(path: Path, cut: Cut, style: Style) -> Path:
    """The clip's own frame at the peak, so that it has the clip's shape and crop."""
    clip = Source.from_path(path)
    time_s = max(min(cut.peak_s, cut.end_s - 0.2) - cut.start_s, 0)
    poster = path.with_suffix(".jpg")
    poster.write_bytes(thumbnail(Footage(clip, probe(clip), [], cut.duration_s), time_s, style.resolution))
    return poster
