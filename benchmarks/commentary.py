"""Times the commentary model on one transcript, and on the same one repeated to ten times its length.

python -m benchmarks.commentary 1_asr.json
"""

import math
import timeit
from functools import partial
from pathlib import Path

import click
import torch

from matchreel.models.commentary.model import CommentaryModel
from matchreel.models.files import Models
from matchreel.settings import get_settings
from matchreel.transcripts.cues import Cue
from matchreel.transcripts.reading import read_transcript


@click.command()
@click.argument("transcript", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(transcript: Path) -> None:
    torch.set_num_threads(get_settings().threads)
    model, cues = CommentaryModel.load(Models()), read_transcript(transcript)
    duration_s = math.ceil(max(cue.end_s for cue in cues))
    longer = [
        Cue(start_s=cue.start_s + offset_s, end_s=cue.end_s + offset_s, text=cue.text)
        for offset_s in range(0, 10 * duration_s, duration_s)
        for cue in cues
    ]
    once_s = min(timeit.repeat(partial(model.propose, cues, duration_s), number=1, repeat=3))
    tenfold_s = timeit.timeit(partial(model.propose, longer, 10 * duration_s), number=1)
    click.echo(f"{duration_s / 60:.0f} minutes of commentary: {once_s:.2f} s once loaded (best of 3)")
    click.echo(f"ten times as much: {tenfold_s / once_s:.1f} times as long")


if __name__ == "__main__":
    main()
