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
from matchreel.render.verdicts import Verdict, cuts_to_show
from matchreel.results import Analysis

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


def check_export(format: str, reel: Sequence[Cut]) -> None:
    if format not in ("vtt", "youtube") and any(cut.match for cut in reel):
        raise InvalidInput("a round-up of several matches is exported only as chapters: vtt or youtube")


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
    if format not in FORMATS:
        raise InvalidInput(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
    check_export(format, reel or ())
    # A table of a match without highlights is rightly empty. One that an editor emptied is a mistake.
    from_result = reel is None and (analysis.highlights or verdicts)
    cuts = cuts_to_show(analysis.highlights, verdicts) if from_result else list(reel or ())
    if format == "csv":
        return to_csv(cuts, analysis.transcript, analysis.result.files)
    if format == "vtt":
        return to_webvtt_chapters(cuts, joined=reel is not None)
    if format == "youtube":
        return to_youtube_chapters(cuts, analysis.result.duration_s, joined=reel is not None)
    return to_edit_list(cuts, link_files(source, analysis.result, rate, drop_frame, link_by_name), format)
