"""Times reels: against plain ffmpeg at the same encoder settings, built again after a change, and branded.

    python -m benchmarks.reel MATCH [--seconds 180] [--trimming]

The highlights are spread evenly over the match, since where they lie does not change the work. Their titles,
scores and commentary are staged. Every time is that of a whole process.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click
from PIL import Image

from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.cuts import Cut, CutList
from matchreel.render.encoding import AAC, H264
from matchreel.results import Analysis, Highlight, Result, ScoreboardReport, ShownScore, Timeline
from matchreel.transcripts.cues import Cue

_CUT_S = 15
_SAID = "He crosses into the box, and the striker is there!"


class _Cost(NamedTuple):
    wall_s: float
    cpu_s: float

    def against(self, other: _Cost) -> str:
        return (
            f"{self.wall_s:.1f} s against {other.wall_s:.1f}, {self.wall_s / other.wall_s:.2f} times "
            f"(CPU {self.cpu_s:.1f} s against {other.cpu_s:.1f}, {self.cpu_s / other.cpu_s:.2f} times)"
        )


@click.command()
@click.argument("match", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--seconds", default=180, show_default=True, help="The reel's length.")
@click.option("--shape", "shapes", multiple=True, default=["source", "9:16"], help="Of the branded reels.")
@click.option("--trimming", is_flag=True, help="Also time the usual trim and concat filters, which is slow.")
def main(match: Path, seconds: int, shapes: tuple[str, ...], trimming: bool) -> None:
    duration_s = probe(Source.from_path(match)).claimed_duration_s or 0
    analysis = _spread_highlights(duration_s, max(seconds // _CUT_S, 1))
    with tempfile.TemporaryDirectory() as scratch:
        folder, out = Path(scratch), Path(scratch) / "reel.mp4"

        def reel(shown: Analysis, cache: str, *options: object) -> _Cost:
            shown.save(folder)
            command = [sys.executable, "-m", "matchreel_cli", "reel", folder, "--source", match, "--out", out]
            return _timed(
                [*command, "--seconds", seconds, *options], MATCHREEL_CACHE_DIR=f"{scratch}/{cache}"
            )

        first = reel(analysis, "plain")
        cuts = CutList.of_reel(out).cuts
        click.echo(f"{len(cuts)} cuts, {sum(cut.duration_s for cut in cuts):.0f} s from {duration_s:.0f} s")
        for plain in [_seeking, _trimming] if trimming else [_seeking]:
            cost = _timed(plain(match, cuts, folder / "plain.mp4"))
            click.echo(f"plain, against ffmpeg {plain.__name__.lstrip('_')}: {first.against(cost)}")
        for name, change in _changes(analysis.highlights[0]).items():
            changed = analysis.model_copy(deep=True)
            changed.highlights[0] = changed.highlights[0].model_copy(update=change)
            click.echo(
                f"built again, one cut {name}, against the first: {reel(changed, 'plain').against(first)}"
            )
        Image.new("RGBA", (512, 512), "#c8102e").save(folder / "logo.png")
        (folder / "brand.toml").write_text('logo = "logo.png"')
        dressed = ("--brand", folder / "brand.toml", "--subtitles", "burn", "--title", "All the goals")
        for place, shape in enumerate(shapes):
            bare = (
                first
                if shape == "source"
                else reel(analysis, f"bare-{place}", "--shape", shape, "--no-score")
            )
            branded = reel(analysis, f"branded-{place}", "--shape", shape, *dressed)
            click.echo(f"branded and captioned, against plain, shape {shape}: {branded.against(bare)}")


def _changes(clip: Highlight) -> dict[str, dict[str, float]]:
    """The first frees time, which other cuts then take."""
    moved = {name: getattr(clip, name) + 20 for name in ("start_s", "peak_s", "end_s")}
    return {"shortened": {"start_s": clip.peak_s - 5, "end_s": clip.peak_s + 5}, "replaced": moved}


def _spread_highlights(duration_s: float, count: int) -> Analysis:
    peaks = [(place + 0.4) * duration_s / count for place in range(count)]
    facts = {"score": 0.8, "title": "Sánchez 29' (2-0)", "scoreline": (2, 0)}
    highlights = [
        Highlight.model_validate({"start_s": at - 9, "end_s": at + 9, "peak_s": at} | facts) for at in peaks
    ]
    board = ScoreboardReport(teams=("ARS", "AND"), changes=[ShownScore(at_s=0, score=(1, 0))])
    return Analysis(
        result=Result(
            duration_s=duration_s,
            sport="general",
            model="none",
            signals={},
            scoreboard=board,
            highlights=highlights,
        ),
        timeline=Timeline(threshold=0.5, score=[], signals={}),
        transcript=[Cue(start_s=at_s, end_s=at_s + 3, text=_SAID) for at_s in range(0, int(duration_s), 3)],
    )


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


def _timed(command: Sequence[object], **variables: str) -> _Cost:
    def now() -> _Cost:
        return _Cost(time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    start = now()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)
    return _Cost(*(after - before for before, after in zip(start, now(), strict=True)))


if __name__ == "__main__":
    main()
