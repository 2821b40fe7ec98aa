"""How well score bugs are read, real and staged, and what reading them costs."""

import csv
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import av
import click
from PIL import Image

from benchmarks.speed.measure import detect
from benchmarks.speed.media import ffmpeg, folder_options, joined_clips, match
from benchmarks.staged_bugs import FONTS, random_style, write_match
from benchmarks.staged_scores import RULES, random_match, shown_changes
from matchreel.match.scoreboard import Score, Scoreboard, ScoreChange
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.options import Options
from matchreel.signals.picture.scoreboard.reader import read_scoreboard
from matchreel.signals.picture.scoreboard.sampling import Picture
from matchreel.signals.stage import RecordedFile

_CHANGE_WITHIN_S, _CLOCK_WITHIN_S = 5, 2
_SPORTS = ("football", "basketball", "football", "rounds", "football", "rugby")


class Case(NamedTuple):
    path: Path
    sport: str
    teams: tuple[str, ...] | None
    changes: list[tuple[float, Score]]
    """Empty if there is no bug."""
    clocks: dict[float, int]


def _has_its_clock(change: ScoreChange, clocks: dict[float, int]) -> bool:
    """By the nearest labelled instant, allowing for the time between."""
    near_s = min(clocks, key=lambda at_s: abs(at_s - change.at_s), default=None)
    if near_s is None or abs(near_s - change.at_s) > 2 * _CHANGE_WITHIN_S:
        return bool(clocks) or change.clock is None
    slack_s = _CLOCK_WITHIN_S + abs(near_s - change.at_s)
    return change.clock is not None and abs(_seconds(change.clock) - clocks[near_s]) <= slack_s


def judge(case: Case, board: Scoreboard | None) -> Counter[str]:
    """A recording is right if every score is read in time and with its clock, and none is false."""
    changes = board.changes if board else []
    found = [
        change
        for at_s, score in case.changes
        for change in changes
        if change.score == score and abs(change.at_s - at_s) <= _CHANGE_WITHIN_S
    ]
    whole = sum(_has_its_clock(change, case.clocks) for change in found)
    false = (Counter(it.score for it in changes) - Counter(score for _, score in case.changes)).total()
    clocks = [(board.clock_at(at_s) if board else None, clock_s) for at_s, clock_s in case.clocks.items()]
    errors_s = [abs(read_s - clock_s) for read_s, clock_s in clocks if read_s is not None]
    on_time = sum(error_s <= _CLOCK_WITHIN_S for error_s in errors_s)
    teams = board.teams if board else None
    return Counter(
        {
            "recordings": 1,
            "right": whole == len(case.changes) and not false,
            "not read": bool(case.changes and not board),
            "scores": len(case.changes),
            "scores in time": len(found),
            "with their clock": whole,
            "false scores": false,
            "clocks": len(clocks),
            "clocks right": on_time,
            "clocks wrong": len(errors_s) - on_time,
            "teams right": str(teams).upper() == str(case.teams).upper(),
            "teams wrong": teams is not None and str(teams).upper() != str(case.teams).upper(),
        }
    )


def read(case: Case) -> Scoreboard | None:
    source = Source.from_path(case.path)
    media = probe(source)
    file = RecordedFile(duration_s=media.claimed_duration_s or 0, media=media)
    return read_scoreboard(Picture([(source, file)]), RULES[case.sport])


def _report(cases: Iterable[Case]) -> None:
    total = Counter[str]()
    for case in cases:
        board = read(case)
        total.update(counts := judge(case, board))
        click.echo(f"{case.path.name} {board and board.teams}: {dict(+counts)}")
    click.echo(f"In all: {dict(total)}")


def _rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def _seconds(clock: str) -> int:
    minutes, _, seconds = clock.split()[-1].rpartition(":")
    return 60 * int(minutes or 0) + int(float(seconds))


def _score(row: dict[str, str]) -> Score:
    return int(row["score1"]), int(row["score2"])


def real_cases(data: Path, work: Path) -> Iterator[Case]:
    folder = data / "scoreboards"
    for row in _rows(folder / "football" / "labels.csv"):
        path, teams = folder / "football" / row["file"], (row["team1"], row["team2"])
        if row["team1"]:
            yield Case(path, "football", teams, [(0, _score(row))], {1: _seconds(row["clock_at_1s"])})
        else:
            yield Case(path, "football", None, [], {})
    short = data / "broadcast" / "short"
    yield Case(short / "real-madrid-sevilla.mp4", "football", ("RMA", "SEV"), [(4, (0, 0))], {5: 283})
    yield Case(
        short / "zamalek-ahly-goal-and-replays.mp4", "football", ("ZSC", "ASC"), [(0, (1, 1))], {5: 5137}
    )
    rows = _rows(folder / "basketball.csv")
    changes = [(float(row["first_shown_s"]), (int(row["CLE"]), int(row["GS"]))) for row in rows]
    clocks = {float(row["first_shown_s"]): _seconds(row["clock"]) for row in rows}
    yield Case(folder / "basketball.mp4", "basketball", ("CLE", "GS"), changes, clocks)
    yield _arsenal(data, work)
    yield from _stills(folder / "stills", work)


def _arsenal(data: Path, work: Path) -> Case:
    changes: list[tuple[float, Score]] = []
    clocks, at_s = {}, 0.0
    for row in _rows(data / "broadcast" / "arsenal-anderlecht" / "clips.csv"):
        if score := {"00m45s.mkv": (0, 0), "25m42s.mkv": (1, 0), "28m03s.mkv": (2, 0)}.get(row["file"]):
            changes.append((at_s, score))
        clocks[at_s + 7] = int(row["start_s"]) + 7
        at_s += float(row["duration_s"])
    if not (work / "arsenal.mkv").exists():
        ffmpeg(*joined_clips(data, work), "-c", "copy", work / "arsenal.mkv")
    return Case(work / "arsenal.mkv", "football", ("ARL", "AND"), changes, clocks)


def _stills(folder: Path, work: Path) -> Iterator[Case]:
    """Each match's stills as a video. They were taken three seconds of play apart, or far more."""
    for teams, group in groupby(_rows(folder / "labels.csv"), lambda row: (row["team1"], row["team2"])):
        rows = [row for row in group if _score(row) != (11, 2)]  # Those two are of another map.
        held_s, sport = (3, "rounds") if len(rows) > 2 else (10, "football")
        path, listing = work / f"{'-'.join(teams)}.mp4", work / "stills.txt"
        lines = (f"file '{folder.resolve() / row['file']}'\n" for row in rows)
        listing.write_text("".join(lines), encoding="utf-8")
        shown = ("-r", f"1/{held_s}", "-f", "concat", "-safe", 0, "-i", listing, "-s", "1280x720")
        held = "fps=1/3" if held_s == 3 else "tpad=stop_mode=clone:stop=1,fps=1"
        if not path.exists():
            ffmpeg(*shown, "-vf", held, "-t", held_s * len(rows), "-preset", "superfast", path)
        timed = [(float(place * held_s), row) for place, row in enumerate(rows)]
        changes = [(next(run)[0], score) for score, run in groupby(timed, lambda each: _score(each[1]))]
        clocks = {at_s: _seconds(row["clock"]) for at_s, row in timed if row["clock"]}
        yield Case(path, sport, teams, changes, clocks)


def _footage(data: Path) -> list[Image.Image]:
    """Real play, advertising boards and all, from below its own bug."""
    pictures = []
    for path in sorted((data / "scoreboards" / "football").glob("*.mp4")):
        with av.open(str(path)) as file:
            frames = islice(file.decode(video=0), 0, None, 12)
            pictures += [frame.to_image().crop((100, 100, 1180, 670)) for frame in frames]
    return pictures


def staged_cases(data: Path, work: Path, seeds: range, fonts: list[Path]) -> Iterator[Case]:
    pictures: list[Image.Image] = []
    for seed in seeds:
        sport = _SPORTS[seed % len(_SPORTS)]
        style, moments = random_style(seed, sport, fonts), random_match(seed, sport, 100)
        path = work / f"staged-{seed}-{style.font.stem}.mp4"
        if not path.exists():
            pictures = pictures or _footage(data)
            write_match(path, style, moments, pictures, key_every_s=(2, 4, 4, 10, 10)[seed % 5])
        is_timed = "no clock" not in style.extras
        clocks = {float(at_s): it.clock_s for at_s, it in enumerate(moments) if is_timed and it.is_live}
        teams = None if style.arrangement == "crests" else style.teams
        yield Case(path, sport, teams, list(shown_changes(moments)), clocks)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command(help="The real bugs, all of which were seen while the reader was written.")
@folder_options
def real(data: Path, work: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    _report(real_cases(data, work))


@main.command(help="Made-up bugs over real footage. The reader was tuned on seeds below 1000.")
@folder_options
@click.option("--first-seed", default=1000)
@click.option("--matches", default=60)
@click.option("--fonts", type=click.Path(exists=True, path_type=Path), help="A folder of more fonts.")
def staged(data: Path, work: Path, first_seed: int, matches: int, fonts: Path | None) -> None:
    work.mkdir(parents=True, exist_ok=True)
    more = sorted(fonts.glob("*.[ot]tf")) if fonts else []
    _report(staged_cases(data, work, range(first_seed, first_seed + matches), [*FONTS, *more]))


@main.command(help="A 720p football job with the scoreboard and without it.")
@folder_options
@click.option("--minutes", default=90)
def cost(data: Path, work: Path, minutes: int) -> None:
    path = match(data, work, 60 * minutes)
    signals = Options(sport="football").resolved_sport().signals
    for name, chosen in (("with", signals), ("without", [it for it in signals if it != "scoreboard"])):
        before = os.times()
        seconds = detect(path, "--sport", "football", "--signals", ",".join(chosen)).seconds
        click.echo(f"{name}: {seconds:.1f} s, {sum(os.times()[2:4]) - sum(before[2:4]):.1f} s of CPU")


if __name__ == "__main__":
    main()
