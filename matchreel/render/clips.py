"""One file for each highlight."""

import shutil
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from matchreel.core.files import replacing_files, require_replaceable, scratch_in, set_aside
from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import InvalidInput, explaining_files
from matchreel.media.probe import probe
from matchreel.media.source import Source, Sources
from matchreel.render.assembly import Video, assemble
from matchreel.render.brand import AnyBrand, Brand, as_brand
from matchreel.render.cache import CutStore
from matchreel.render.cuts import CLIPS_LISTING, Cut, CutList
from matchreel.render.encoding import part_of, reading_own_files
from matchreel.render.files import open_footage, recording_files, recording_fingerprint
from matchreel.render.filters import cuts_to_clip, showable_with
from matchreel.render.footage import Footage
from matchreel.render.options import ClipOptions, Style
from matchreel.render.picture import thumbnail
from matchreel.render.scenes import Scene
from matchreel.render.takes import clip_takes
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis, Highlight


@dataclass(frozen=True)
class Clip:
    path: Path
    thumbnail: Path | None
    captions: Path | None
    cut: Cut
    """Where it was cut from the recording, after snapping."""

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.path, self.thumbnail, self.captions) if path]

    def moved_to(self, folder: Path) -> Clip:
        poster, captions = (folder / path.name if path else None for path in (self.thumbnail, self.captions))
        return Clip(folder / self.path.name, poster, captions, self.cut)


@explaining_files()
def make_clips(
    analysis: Analysis,
    source: Sources,
    folder: str | Path,
    style: Style | None = None,
    *,
    brand: AnyBrand = None,
    verdicts: Sequence[Verdict] = (),
    on_progress: OnProgress = ignore_progress,
    inputs: Iterable[Path] = (),
) -> list[Clip]:
    """Writes `01-goal.mp4`, `01-goal.jpg` and so on into `folder`; `01-goal.m4a` for sound alone.

    `style` may be ClipOptions, to choose among the highlights. `brand` is a Brand, or its TOML file.
    They replace this result's earlier clips. Any other file in their way is moved to `earlier-N/`, unless
    it is the recording or one of `inputs`.
    """
    folder, recording, brand = Path(folder), recording_fingerprint(source), as_brand(brand)
    earlier = CutList.of_clips(folder)
    listed = earlier.clip_files(folder)
    if listed and recording and earlier.recording not in (None, recording):
        raise InvalidInput(f"{folder} holds the clips of another recording: choose another folder")
    inputs = [*recording_files(source), *inputs, *(brand.files.values() if brand else ())]
    with replacing_files(folder) as drafts:
        clips = []
        if analysis.highlights or verdicts:
            drafted = render_clips(analysis, source, drafts, style or Style(), verdicts, on_progress, brand)
            clips = [clip.moved_to(folder) for clip in drafted]
        CutList(cuts=[clip.cut for clip in clips], recording=recording).write(drafts / CLIPS_LISTING)
        written = {path for clip in clips for path in clip.files}
        for path in written | listed:
            require_replaceable(path, inputs)
        own = listed if _are_of(earlier.cuts, analysis.highlights) else set()
        if others := set(filter(Path.exists, written | listed)) - own:
            set_aside(folder, others)
    for path in own - written:
        path.unlink(missing_ok=True)
    return clips


def render_clips(
    analysis: Analysis,
    source: Sources,
    folder: Path,
    style: Style,
    verdicts: Sequence[Verdict],
    on_progress: OnProgress,
    brand: Brand | None = None,
    store: CutStore | None = None,
) -> Generator[Clip]:
    """Each as soon as it is in `folder`, a scratch folder. The room used does not grow with their number."""
    result, options = analysis.result, style if isinstance(style, ClipOptions) else ClipOptions()
    cuts, free = cuts_to_clip(result, options, verdicts), showable_with(result, options, verdicts)
    with scratch_in(folder) as scratch:
        files = open_footage(source, result, scratch, part_of(on_progress, 0, 0.02), store)
        making = part_of(on_progress, 0.02, 1)
        with closing(clip_takes(files, cuts, free, style, scratch)) as each_cuts_takes:
            for place, takes in enumerate(each_cuts_takes):
                cut = cuts[place].between(takes[0].cut.start_s, takes[-1].cut.end_s)
                video, parts = Video.at(folder / f"{cut.clip_stem}.mp4", files[0], style), scratch / "parts"
                parts.mkdir()
                watching = part_of(making, place / len(cuts), (place + 1) / len(cuts))
                assemble([Scene(take, analysis) for take in takes], style, brand, video, parts, watching)
                shutil.rmtree(parts)
                poster = _poster(video.path, cut, style) if files[0].info.video else None
                yield Clip(video.path, poster, video.captions, cut)


def _are_of(cuts: Sequence[Cut], highlights: Sequence[Highlight]) -> bool:
    known = {(number, each.score) for number, each in enumerate(highlights, start=1)}
    return all((number, cut.score) in known for cut in cuts for number in cut.highlights)


@reading_own_files()
def _poster(path: Path, cut: Cut, style: Style) -> Path:
    """The clip's own frame at the peak, so that it has the clip's shape and crop."""
    clip = Source.from_path(path)
    time_s = max(min(cut.peak_s, cut.end_s - 0.2) - cut.start_s, 0)
    poster = path.with_suffix(".jpg")
    poster.write_bytes(thumbnail(Footage(clip, probe(clip), [], cut.duration_s), time_s, style.resolution))
    return poster
