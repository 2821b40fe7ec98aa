"""Scores feeds and line-ups on SoccerNet's games that have `feed.csv` and `players.csv`.

python -m benchmarks.feeds soccernet/valid

Each half starts at an offset that the detector is not told. Stage outputs are cached, so a second run costs
only the placing.
"""

import json
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import click

from matchreel.datasets.labelled import Label, LabelledRecording
from matchreel.datasets.soccernet import HALF_S, read_soccernet
from matchreel.evidence import Evidence
from matchreel.match.feed import FeedEvent, parse_feed
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel.models.files import Models
from matchreel.options import Options
from matchreel.pipeline.detect import gather_evidence, local_options
from matchreel.pipeline.result import analysis_of
from matchreel.results import Highlight, Result
from matchreel.transcripts.cues import Cue, moved_later
from matchreel.transcripts.reading import read_transcript

_LONGEST_LEAD_IN_S, _LONGEST_INTERVAL_S = 900, 1200
_SAME_GOAL_S = 120


@dataclass(frozen=True)
class Recording:
    """One half or both, with the whole match's feed."""

    evidence: Evidence
    labels: list[Label]
    feed: tuple[FeedEvent, ...]
    scorers: dict[Label, str]


def games(data: Path) -> list[list[LabelledRecording]]:
    found = [list(halves) for _, halves in groupby(read_soccernet(data), lambda half: half.match)]
    found = [it for it in found if len(it) == 2 and it[0].input.with_name("feed.csv").exists()]
    return sorted(found, key=lambda halves: random.Random(halves[0].match).random())


def recordings(
    game: Sequence[LabelledRecording], options: Options, halves: str, spoken: Path | None
) -> Iterator[Recording]:
    folder = game[0].input.parent
    feed = parse_feed((folder / "feed.csv").read_text(encoding="utf-8"), "feed.csv")
    for part in [[half] for half in game] if halves == "apart" else [game]:
        draw = random.Random(part[0].name)
        files, labels, scorers = list[list[Cue]](), list[Label](), {}
        file_start_s, start_s = 0.0, draw.uniform(0, _LONGEST_LEAD_IN_S)
        for half in part:
            said = _transcript(half, spoken)
            files.append(moved_later(said, start_s - file_start_s))
            for label in (it for it in half.labels if it.name in HIGHLIGHT_CLASSES):
                at_s = label.time_s + start_s
                labels.append(Label(HIGHLIGHT_CLASSES[label.name or ""], at_s, at_s))
                if label.name == "Goal" and (scorer := _scorer(feed, int(half.name[-1]), label.time_s)):
                    scorers[labels[-1]] = scorer
            if halves == "files":
                file_start_s = start_s + max(it.end_s for it in said)
            start_s += max(HALF_S, *(it.end_s for it in said), *(it.end_s for it in half.labels))
            start_s += draw.uniform(0, _LONGEST_INTERVAL_S)
        files = files if halves == "files" else [[cue for file in files for cue in file]]
        yield Recording(_evidence(files, options, folder / "players.csv"), labels, feed, scorers)


def _transcript(half: LabelledRecording, spoken: Path | None) -> list[Cue]:
    return read_transcript(_original(half, spoken) if spoken else half.input)


def _original(half: LabelledRecording, spoken: Path) -> Path:
    return spoken.joinpath(*half.input.parts[-5:]).with_stem(f"{half.input.stem}_original")


def _is_spoken(half: LabelledRecording, spoken: Path) -> bool:
    """A few of the untranslated transcripts are empty."""
    return (file := _original(half, spoken)).exists() and file.stat().st_size > 1000


def _evidence(files: list[list[Cue]], options: Options, players: Path) -> Evidence:
    with tempfile.TemporaryDirectory() as scratch:
        paths = [Path(scratch, f"{number}.json") for number in range(len(files))]
        for path, cues in zip(paths, files, strict=True):
            segments = {place: (it.start_s, it.end_s, it.text) for place, it in enumerate(cues)}
            path.write_text(json.dumps({"segments": segments}))
        return gather_evidence(paths, options, players=players)


def _scorer(feed: Sequence[FeedEvent], half: int, time_s: float) -> str | None:
    """The player of the feed's nearest goal, by the true kick-off."""
    off_s = {
        it: abs(60 * (it.minute + it.added) - 30 - HALF_S * (half - 1) - time_s)
        for it in feed
        if it.event == "goal" and it.minute and (it.minute > 45) == (half == 2)
    }
    nearest = min(off_s, key=lambda it: off_s[it], default=None)
    return nearest.player if nearest and off_s[nearest] < _SAME_GOAL_S else None


def _holds(clip: Highlight, label: Label) -> bool:
    return clip.event == label.name and clip.start_s <= label.time_s <= clip.end_s


def tally(recording: Recording, result: Result) -> Counter[str]:
    counts, clips = Counter[str](), result.highlights
    for kind, names in (("goals", ("goal",)), ("cards", ("yellow_card", "red_card"))):
        labels = [it for it in recording.labels if it.name in names]
        named = [it for it in clips if it.event in names]
        counts[kind] += len(labels)
        counts[f"{kind} found"] += sum(any(_holds(clip, it) for clip in named) for it in labels)
        counts[f"{kind} named"] += len(named)
        counts[f"{kind} named right"] += sum(any(_holds(clip, it) for it in labels) for clip in named)
    for label, scorer in recording.scorers.items():
        counts["scorers"] += 1
        for clip in (it for it in clips if it.start_s <= label.time_s <= it.end_s):
            counts["scorers given"] += bool(clip.players)
            counts["scorers right"] += clip.players[:1] == [scorer]
            counts["scorers found"] += _holds(clip, label)
            counts["scorers found right"] += _holds(clip, label) and clip.players[:1] == [scorer]
    counts["recordings"] += 1
    counts["refused"] += any("another match" in warning for warning in result.warnings)
    counts["used"] += any("feed" in clip.evidence for clip in clips)
    counts["clips"] += len(clips)
    counts["seconds"] += round(sum(clip.end_s - clip.start_s for clip in clips))
    return counts


_EVENT_ROWS = {
    "goals in a clip of that name": ("goals found", "goals"),
    "cards in a clip of that name": ("cards found", "cards"),
    "clips named goal that hold one": ("goals named right", "goals named"),
    "clips named as a card that hold one": ("cards named right", "cards named"),
}
_SCORER_ROWS = {
    "the scorer is first, of goals in a clip of that name": ("scorers found right", "scorers found"),
    "the scorer is first, of all goals": ("scorers right", "scorers"),
    "the scorer is first, of goals whose clip names a player": ("scorers right", "scorers given"),
}
_BELIEF_ROWS = {
    "the feed gave a highlight": ("used", "recordings"),
    "the feed was called another match's": ("refused", "recordings"),
}
_REPORTS = {
    "With its feed": _EVENT_ROWS | _BELIEF_ROWS,
    "With no feed": _EVENT_ROWS | _SCORER_ROWS,
    "With another game's feed, and no line-up": _BELIEF_ROWS,
}


def score(scored: Sequence[Recording], options: Options) -> None:
    totals, models = [Counter[str]() for _ in _REPORTS], Models()
    for place, recording in enumerate(scored):
        own = recording.evidence
        # Its own line-up would give the other's feed away.
        mixed_up = replace(own, feed=scored[place - 2].feed, players=())
        for counts, evidence in zip(totals, (replace(own, feed=recording.feed), own, mixed_up), strict=True):
            counts += tally(recording, analysis_of(evidence, options, models).result)
    for (title, rows), counts in zip(_REPORTS.items(), totals, strict=True):
        click.echo(
            f"{title}: {counts['clips']} clips, of {counts['seconds'] / max(counts['clips'], 1):.1f} s"
        )
        for row, (part, whole) in rows.items():
            click.echo(
                f"  {row}: {counts[part]} of {counts[whole]}, {counts[part] / max(counts[whole], 1):.1%}"
            )


_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


@click.command()
@click.argument("data", type=_FOLDER)
@click.option("--sport", default="football", show_default=True)
@click.option("--signals", multiple=True, help="In place of the sport's own.")
@click.option("--sample", type=click.IntRange(3), help="Score this many games.")
@click.option(
    "--halves",
    type=click.Choice(["joined", "files", "apart"]),
    default="joined",
    help="In one file, as the two files of one match, or each alone with the whole match's feed.",
)
@click.option("--spoken", type=_FOLDER, help="Score only the games that are untranslated in this folder.")
def main(
    data: Path, sport: str, signals: tuple[str, ...], sample: int | None, halves: str, spoken: Path | None
) -> None:
    options = local_options(sport, signals=signals or None)
    usable = [it for it in games(data) if not spoken or all(_is_spoken(half, spoken) for half in it)]
    score([it for game in usable[:sample] for it in recordings(game, options, halves, spoken)], options)


if __name__ == "__main__":
    main()
