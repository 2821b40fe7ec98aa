"""A result as an edit list, as chapters or as a table."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from matchreel.errors import InvalidInput, explaining_files
from matchreel.exports.chapters import to_webvtt_chapters, to_youtube_chapters
from matchreel.exports.edit_lists import to_edit_list
from matchreel.exports.recording import link_files
from matchreel.exports.table import to_csv
from matchreel.media.source import Sources
from matchreel.render.cuts import Cut
from matchreel.render.files import files_of
from matchreel.render.verdicts import Verdict, cuts_to_show
from matchreel.results import Analysis, MatchFile

FormatName = Literal["otio", "edl", "xml", "vtt", "youtube", "csv"]
FORMATS = {
    "otio": ".otio",
    "edl": ".edl",
    "xml": ".xml",
    "vtt": ".chapters.vtt",
    "youtube": ".youtube.txt",
    "csv": ".csv",
}
"""Each with its file's ending."""
EDIT_LISTS = ("otio", "edl", "xml")
CHAPTERS = ("vtt", "youtube")

Matches = Sequence[tuple[Analysis, Sources | None]]


@explaining_files()
def export(
    analysis: Analysis,
    format: str,
    *,
    source: Sources | None = None,
    reel: Sequence[Cut] | None = None,
    verdicts: Sequence[Verdict] = (),
    rate: Fraction | None = None,
    drop_frame: bool | None = None,
    link_by_name: bool = False,
) -> str:
    """All the highlights, or the cuts of a `reel`, in one of FORMATS.

    An edit list takes its frame rate, first timecode and way of counting from `source`, unless told.
    It links to the recording by its path or, for someone on another machine, by its name alone.
    For a match of several files, `source` lists them in order, and each cut points into its own.
    """
    # A table of a match without highlights is rightly empty. One that an editor emptied is a mistake.
    from_result = reel is None and (analysis.highlights or verdicts)
    cuts = cuts_to_show(analysis.highlights, verdicts) if from_result else list(reel or ())
    return _written([(analysis, source)], format, cuts, reel is not None, rate, drop_frame, link_by_name)


@explaining_files()
def export_roundup(
    matches: Matches,
    format: str,
    reel: Sequence[Cut],
    *,
    rate: Fraction | None = None,
    drop_frame: bool | None = None,
    link_by_name: bool = False,
) -> str:
    """As `export`, for the cuts of a round-up. `matches` are those that it was made of, in that order."""
    return _written(matches, format, reel, True, rate, drop_frame, link_by_name)


def _written(
    matches: Matches,
    format: str,
    cuts: Sequence[Cut],
    joined: bool,
    rate: Fraction | None,
    drop_frame: bool | None,
    by_name: bool,
) -> str:
    if format not in FORMATS:
        raise InvalidInput(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    if not matches or (format not in CHAPTERS and any((cut.match or 1) > len(matches) for cut in cuts)):
        raise InvalidInput("these cuts are a round-up's: give all of its matches to export_roundup")
    if format == "vtt":
        return to_webvtt_chapters(cuts, joined=joined)
    if format == "youtube":
        return to_youtube_chapters(cuts, matches[0][0].result.duration_s, joined=joined)
    if format == "csv":
        return to_csv(cuts, [(it, _files(it, source if matches[1:] else None)) for it, source in matches])
    linked = link_files([(it.result, source) for it, source in matches], cuts, rate, drop_frame, by_name)
    return to_edit_list(cuts, linked, format)


def _files(analysis: Analysis, source: Sources | None) -> list[MatchFile]:
    return [file for _, file in files_of(analysis.result, source)] if source else analysis.result.files
