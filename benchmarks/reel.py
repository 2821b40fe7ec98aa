"""Times a reel against plain ffmpeg commands that make the same cuts with the same encoder settings.

    python -m benchmarks.reel MATCH [--seconds 180]

The highlights are spread evenly over the match, since where they lie does not change the work.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import click

from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.cuts import Cut, CutList
from matchreel.render.encoding import AAC, H264
from matchreel.results import Analysis, Highlight, Result, Timeline

_CUT_S = 15


@click.command()
@click.argument("match", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seconds", default=180, show_default=True, help="The reel's length.")
def main(match: Path, seconds: int) -> None:
    duration_s = probe(Source.from_path(match)).claimed_duration_s or 0
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _spread_highlights(duration_s, max(seconds // _CUT_S, 1)).save(folder)
        reel = [
            sys.executable,
            "-m",
            "matchreel_cli",
            "reel",
            folder,
            "--source",
            match,
            "--seconds",
            seconds,
        ]
        ours_s = _timed(reel)
        cuts = CutList.of_reel(folder / "reel.mp4").cuts
        click.echo(f"{len(cuts)} cuts, {sum(cut.duration_s for cut in cuts):.0f} s from {duration_s:.0f} s")
        click.echo(f"matchreel reel, process start, snapping and levelling included: {ours_s:.1f} s")
        for name, plain in (
            ("trim and concat filters", _trimming),
            ("one -ss input a cut, and concat", _seeking),
        ):
            plain_s = _timed(plain(match, cuts, folder / "plain.mp4"))
            click.echo(f"one ffmpeg command, {name}: {plain_s:.1f} s, {plain_s / ours_s:.2f} times ours")


def _spread_highlights(duration_s: float, count: int) -> Analysis:
    peaks = [(place + 0.5) * duration_s / count for place in range(count)]
    highlights = [Highlight(start_s=peak - 9, end_s=peak + 9, peak_s=peak, score=0.8) for peak in peaks]
    result = Result(duration_s=duration_s, sport="general", model="none", signals={}, highlights=highlights)
    return Analysis(result=result, timeline=Timeline(threshold=0.5, score=[], signals={}), transcript=[])


def _trimming(match: Path, cuts: Sequence[Cut], out: Path) -> list[object]:
    """The usual recipe. It decodes the match up to the last cut."""
    trims = "".join(
        f"[0:v]trim={cut.start_s}:{cut.end_s},setpts=PTS-STARTPTS[v{place}];"
        f"[0:a]atrim={cut.start_s}:{cut.end_s},asetpts=PTS-STARTPTS[a{place}];"
        for place, cut in enumerate(cuts)
    )
    return _joining(["-i", match], trims + "".join(f"[v{n}][a{n}]" for n in range(len(cuts))), len(cuts), out)


def _seeking(match: Path, cuts: Sequence[Cut], out: Path) -> list[object]:
    """The floor for any reel that is encoded again: it decodes only the cuts."""
    inputs = [part for cut in cuts for part in ("-ss", cut.start_s, "-t", cut.duration_s, "-i", match)]
    return _joining(inputs, "".join(f"[{n}:v][{n}:a]" for n in range(len(cuts))), len(cuts), out)


def _joining(inputs: Sequence[object], pieces: str, count: int, out: Path) -> list[object]:
    encoding = [part for name, value in (H264 | AAC).items() for part in (f"-{name}", value)]
    graph = f"{pieces}concat=n={count}:v=1:a=1"
    return ["ffmpeg", "-nostdin", "-v", "error", "-y", *inputs, "-filter_complex", graph, *encoding, out]


def _timed(command: Sequence[object]) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
