"""The folder that each input's result is written to."""

import json
from itertools import count
from pathlib import Path

from matchreel.media.source import as_text
from matchreel.results import Analysis

_SOURCE = "source.json"
RESULT_FILES = ("highlights.json", "timeline.json", "timeline.png", "transcript.vtt", _SOURCE)


def write_result_folder(analysis: Analysis, source: Path, out: Path) -> Path:
    from matchreel.exports.timeline_plot import plot_timeline

    folder = claim_folder(source, out)
    analysis.save(folder)
    plot_timeline(analysis, folder / "timeline.png")
    return folder


def claim_folder(source: Path, out: Path) -> Path:
    """`out/<stem>`, or `<stem>-2` and so on where that holds another input's result."""
    # A stem of dots alone would name another folder.
    stem, recording = source.stem if source.stem.strip(".") else source.name, source.resolve()
    stem = as_text(stem)
    folders = (out / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    return next(f for f in folders if recording_path(f) == recording or _claim(f, recording))


def recording_path(folder: Path) -> Path | None:
    """Where the input lay when this result was written."""
    try:
        return Path(json.loads((folder / _SOURCE).read_bytes())["path"])
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _claim(folder: Path, recording: Path) -> bool:
    if any((folder / name).exists() for name in RESULT_FILES):
        return False
    folder.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.mkdir(exist_ok=True)
        with (folder / _SOURCE).open("x", encoding="utf-8") as file:  # Of two runs at once, one wins.
            json.dump({"path": str(recording)}, file)
    except FileExistsError:
        return False
    return True
