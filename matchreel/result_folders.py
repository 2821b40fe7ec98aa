"""The folder that each input's result is written to."""

import json
from collections import Counter
from pathlib import Path

from matchreel.results import Analysis


def result_folders(inputs: list[Path], out: Path) -> list[Path]:
    """`out/<stem>` for each input. Those that share a stem get a number, so that none overwrites another."""
    # A stem of dots alone would name another folder, and some file systems ignore letter case.
    stems = [path.stem if path.stem.strip(".") else path.name for path in inputs]
    taken = {stem.casefold() for stem in stems}
    seen: Counter[str] = Counter()
    folders = []
    for stem in stems:
        name = stem
        while seen[stem.casefold()] and name.casefold() in taken:
            seen[stem.casefold()] += 1
            name = f"{stem}-{seen[stem.casefold()]}"
        seen[stem.casefold()] = seen[stem.casefold()] or 1
        taken.add(name.casefold())
        folders.append(out / name)
    return folders


def write_result_folder(analysis: Analysis, source: Path, folder: Path) -> None:
    from matchreel.timeline_plot import plot_timeline

    analysis.save(folder)
    (folder / "source.json").write_text(json.dumps({"path": str(source.resolve())}), encoding="utf-8")
    plot_timeline(analysis, folder / "timeline.png")
