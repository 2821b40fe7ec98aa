"""Whether a real recording's highlights stay the same at another gain, in another container or chunking."""

import tempfile
from pathlib import Path

import click

from benchmarks.speed.media import ffmpeg
from matchreel.options import Options
from matchreel.pipeline.detect import analyse
from matchreel.results import Highlight

_CHANGES = {
    "remuxed.mp4": ("-c", "copy"),
    "remuxed.ts": ("-c", "copy"),
    "20 dB down.mkv": ("-af", "volume=-20dB", "-c:v", "copy", "-c:a", "pcm_s24le"),
    "encoded again.mkv": ("-c:v", "copy", "-c:a", "libopus", "-b:a", "64k"),
}


def _comparison(original: list[Highlight], changed: list[Highlight]) -> str:
    moves_s = [min((abs(clip.peak_s - it.peak_s) for it in changed), default=99) for clip in original]
    kept = [any(it.start_s <= clip.peak_s <= it.end_s for it in changed) for clip in original]
    lost = [clip.score for clip, is_kept in zip(original, kept, strict=True) if not is_kept]
    new = [
        it.score for it in changed if not any(clip.start_s <= it.peak_s <= clip.end_s for clip in original)
    ]
    return (
        f"{sum(kept)} of {len(kept)} kept, {sum(s <= 1 for s in moves_s)} within 1 s; lost {lost}, new {new}"
    )


@click.command(help=__doc__)
@click.argument("recording", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(recording: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, arguments in _CHANGES.items():
            ffmpeg("-i", recording, *arguments, Path(scratch) / name)
        for sport in ("general", "football"):
            options = Options(sport=sport)
            original = analyse(recording, options).highlights
            changes = {name: analyse(Path(scratch) / name, options) for name in _CHANGES}
            for name, changed in (
                changes | {"2-minute chunks": analyse(recording, options, chunk_s=120)}
            ).items():
                click.echo(f"{sport}, {name}: {_comparison(original, changed.highlights)}")


if __name__ == "__main__":
    main()
