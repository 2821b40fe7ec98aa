"""Scores `--look-for` on SoccerNet's English halves, with wishes that are there and wishes that are not.

python -m benchmarks.look_for soccernet/valid
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import click

from matchreel.datasets.labelled import LabelledRecording
from matchreel.datasets.soccernet import read_soccernet
from matchreel.detectors.deciding import find_clips
from matchreel.evidence import Moment
from matchreel.match.players import parse_players
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.detect import gather_evidence

_LABELLED = {
    "a corner": "Corner",
    "an offside": "Offside",
    "a yellow card": "Yellow card",
    "a substitution": "Substitution",
}
_ABSENT = (
    "a clutch",
    "a slam dunk",
    "a streaker",
    "a home run",
    "a pit stop",
    "a dog on the pitch",
    "a floodlight failure",
    "a knockout punch",
)
_NAMES = 20
# A corner is called when it is won, and labelled when it is taken.
_SLACK_S = 20


def _clips(half: LabelledRecording, wishes: Sequence[str]) -> Iterator[tuple[str, list[Moment]]]:
    """As if each were looked for alone, but with one reading of the commentary."""
    evidence = gather_evidence(half.input, Options(look_for=tuple(wishes)))
    heard = evidence.series["zero_shot"]
    for place, wish in enumerate(wishes):
        series = evidence.series | {"zero_shot": heard | {"events": heard["events"][:, [place]]}}
        yield wish, find_clips(replace(evidence, series=series), Options(look_for=(wish,)), Models())[1]


def _line_up(half: LabelledRecording) -> set[str]:
    file = half.input.with_name("players.csv")
    return {it.name for it in parse_players(file.read_text(encoding="utf-8"), file.name)}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--halves", default=4)
def main(data: Path, halves: int) -> None:
    every = [it for it in read_soccernet(data) if it.input.with_name("players.csv").exists()]
    draw, everybody = random.Random(0), {name for half in every for name in _line_up(half)}
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for half in draw.sample([it for it in every if it.language == "en"], halves):
        for wish, clips in _clips(half, [*_LABELLED, *_ABSENT]):
            events = [it for it in half.labels if it.name == _LABELLED.get(wish)]
            held = [[c.start_s - _SLACK_S <= e.time_s <= c.end_s + _SLACK_S for e in events] for c in clips]
            counts[wish if wish in _LABELLED else "absent descriptions"].update(
                searches=1,
                with_a_clip=bool(clips),
                clips=len(clips),
                clips_at_an_event=sum(map(any, held)),
                events=len(events),
                events_found=sum(map(any, zip(*held, strict=True))),
            )
        own = _line_up(half)
        for kind, names in (("the match's players", own), ("other matches' players", everybody - own)):
            for _, clips in _clips(half, draw.sample(sorted(names), min(_NAMES, len(names)))):
                counts[kind].update(searches=1, with_a_clip=bool(clips), clips=len(clips))
    for kind, count in counts.items():
        click.echo(f"{kind}: {', '.join(f'{name} {number:d}' for name, number in count.items())}")


if __name__ == "__main__":
    main()
