"""Scores the chat signal alone: of each video's five best clips, the share that hold a highlight.

DATA has a folder for each game, with NAME.chat.csv beside NAME.highlights.csv. With --fit, the built-in
weights are first fitted again, to every other video of each game. Those that the card names are never scored.
"""

import json
import math
import tempfile
import zipfile
from collections import defaultdict
from pathlib import Path

import click
import numpy as np
from sklearn.linear_model import LogisticRegression

import matchreel
from matchreel.datasets.labelled import LabelledRecording
from matchreel.datasets.layouts import load_dataset
from matchreel.evaluation.scoring import held_by
from matchreel.evidence import Moment
from matchreel.match.chat import read_chat
from matchreel.media.source import Source
from matchreel.models.files import BUILT_IN, Bundle, Models
from matchreel.signals.chat import KINDS, PART, Weights, count_messages, rises

_BEST = 5
_REACH_S = 15
_DATA = (
    "chat: {} Twitch videos of League of Legends and Dota 2, from sfu-db/Lightor_Exp (Jiang et al., "
    "arXiv:1910.12201), labelled by its authors and their crowd workers. Eight numbers were fitted to them, "
    "by logistic regression: a bias, and a weight for each kind of message. The same videos guided the "
    "delay, the smoothing and the model-written lists of words in signals/chat.py. No message or user is "
    "kept."
)
_TERMS = (
    "The chat data states no licence. It is not SoccerNet's, and none of it ships. To use no number that was "
    "fitted to it, give no chat."
)


def _fit(videos: list[LabelledRecording]) -> Bundle:
    rows, targets = [], list[bool]()
    for video in videos:
        counts = count_messages(read_chat(Source.from_path(video.input)))
        rows.append(np.column_stack(list(rises(counts, counts.shape[1]).values())))
        clips = [Moment(it, it - _REACH_S, it + _REACH_S, 0) for it in range(counts.shape[1])]
        targets += map(bool, held_by(clips, video.labels))
    model = LogisticRegression(alpha=50).fit(np.vstack(rows), targets)
    kinds = dict(zip(KINDS, model.coef_[0].astype(float).round(2), strict=True))
    weights = Weights(bias=round(float(model.intercept_[0]), 2), kinds=kinds)
    return Bundle.of(
        {PART: f"{weights.model_dump_json(indent=2)}\n".encode()},
        name="chat",
        data=_DATA.format(len(videos)),
        terms=_TERMS,
        # `evaluate` names a video with its game's folder, or without if it is given that folder.
        matches=sorted(name for video in videos for name in (video.match, Path(video.match).name)),
    )


def _by_rate_alone(folder: Path) -> Path:
    """The same detector, deaf to the words: all of their weight goes to the count of messages."""
    weights = Models().parse(PART, Weights)
    part = {"bias": weights.bias, "kinds": {"messages": sum(weights.kinds.values())}}
    Bundle.unnamed({PART: json.dumps(part).encode()}).save(folder / "rate.zip")
    return folder / "rate.zip"


def _report(title: str, videos: list[LabelledRecording], sport: str, model: Path | None) -> None:
    hits, lengths_s = defaultdict(list), []
    for video in videos:
        clips = matchreel.detect(video.input, sport=sport, model=model).highlights
        best = sorted(clips, key=lambda clip: -clip.score)[:_BEST]
        # A clip that is lacking is a miss.
        hits[Path(video.match).parent.name].append(sum(map(bool, held_by(best, video.labels))) / _BEST)
        lengths_s += [clip.end_s - clip.start_s for clip in best]
    for game, shares in hits.items():
        error = np.std(shares, ddof=1) / math.sqrt(len(shares))
        click.echo(f"{title}, {game}: {np.mean(shares):.1%} ± {error:.1%} over {len(shares)} videos")
    click.echo(f"{title}: {len(lengths_s)} clips, the longest {max(lengths_s):.0f} s")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--sport", default="esports")
@click.option("--fit", is_flag=True)
def main(data: Path, sport: str, fit: bool) -> None:
    videos = load_dataset(data).recordings
    with tempfile.TemporaryDirectory() as folder:
        if fit:
            chosen = [chat for game in data.iterdir() for chat in sorted(game.glob("*.chat.csv"))[::2]]
            _fit([video for video in videos if video.chat in chosen]).save(
                packed := Path(folder) / "chat.zip"
            )
            with zipfile.ZipFile(packed) as archive:
                archive.extractall(BUILT_IN / "chat")
        unseen = [video for video in videos if video.match not in Models().cards(PART)[0].matches]
        _report("chat", unseen, sport, None)
        _report("rate alone", unseen, sport, _by_rate_alone(Path(folder)))


if __name__ == "__main__":
    main()
