"""Made-up matches with score bugs in made-up styles, drawn over any pictures. A seed fixes each."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import matplotlib
from PIL import Image, ImageDraw, ImageFont

from matchreel.match.scoreboard import Score
from matchreel.sports import ScoringRules

RULES = {
    "football": ScoringRules(steps=(1,), clock="up"),
    "basketball": ScoringRules(steps=(1, 2, 3), clock="down"),
    "rounds": ScoringRules(),
    "rugby": ScoringRules(),
}
ARRANGEMENTS = ("names outside", "names first", "names inside", "stacked", "clock between", "crests")
_FONTS = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
FONTS = [
    _FONTS / f"{name}.ttf"
    for name in ("DejaVuSans-Bold", "DejaVuSans", "DejaVuSansMono-Bold", "STIXGeneralBol")
]
_NAMES = (
    ("RIV", "HAR", "OAK", "BOL", "SUD", "IST", "MON", "DOR", "VAL", "NOR", "GLE", "PQN", "KB", "Z9"),
    ("RIVERTON", "HARBOUR", "OAK HILL", "EASTFIELD", "PORT VALE", "LIONS"),
    ("Riverton", "Harbour", "Eastfield", "Montréal", "Wolves"),
)
_DARK = ((12, 14, 30), (20, 30, 110), (130, 10, 30), (10, 80, 40), (50, 50, 55), (70, 20, 100))
_LIGHT = ((250, 250, 250), (250, 215, 40), (120, 240, 220), (215, 215, 225))
_PLACES = ((0.05, 0.06), (0.5, 0.03), (0.95, 0.06), (0.5, 0.93), (0.05, 0.92), (0.95, 0.92))

Colour = tuple[int, int, int]


class Moment(NamedTuple):
    """One second of a match."""

    score: Score
    clock_s: int
    period: int = 1
    hidden: bool = False
    cover: str | None = None
    """A graphic in place of the scores."""
    is_replay: bool = False
    """Shown again, with the bug as it then was."""

    @property
    def is_live(self) -> bool:
        return not (self.hidden or self.is_replay)


@dataclass(frozen=True)
class Style:
    teams: tuple[str, str] = ("RIV", "HAR")
    arrangement: str = "names outside"
    font: Path = FONTS[0]
    frame_height: int = 360
    size: float = 0.04
    """The font's size over the frame's height."""
    score_size: float = 1
    places: tuple[tuple[float, float], ...] = (_PLACES[0],)
    """One for each period, in turn."""
    separator: str = "-"
    padding: float = 0.4
    colours: tuple[Colour, Colour, Colour, Colour] = (_DARK[1], _DARK[2], _LIGHT[0], _DARK[0])
    opacity: int = 255
    clock_first: bool = False
    period_format: str = ""
    extras: frozenset[str] = field(default_factory=frozenset)
    """Any of: aggregate, shot clock, fouls, other match, crests, no clock."""


def random_style(seed: int, sport: str, fonts: Sequence[Path] = FONTS) -> Style:
    dice = random.Random(seed)
    height = dice.choice((224, 360, 480, 480, 720, 720, 1080))
    first, second = dice.sample(dice.choices(_NAMES, (4, 1, 1))[0], 2)
    extras = {"football": ["aggregate", "no clock"], "basketball": ["shot clock", "shot clock", "fouls"]}
    arrangement = dice.choices(ARRANGEMENTS, (4, 2, 1, 2, 1.5, 1))[0]
    chosen = {name for name in [*extras.get(sport, []), "other match", "crests"] if dice.random() < 0.3}
    if arrangement in ("crests", "clock between") or "other match" in chosen:
        chosen.discard("no clock")
    periods = {
        "football": ["", "", "{}T", "{}H"],
        "basketball": ["Q{}", "ordinal"],
        "rounds": ["ROUND {}", ""],
    }
    return Style(
        teams=(first, second),
        arrangement=arrangement,
        font=dice.choice(fonts),
        frame_height=height,
        size=max(dice.uniform(0.026, 0.05), 9 / height),
        score_size=dice.choice((1, 1, 1.15, 1.4)),
        places=tuple(dice.sample(_PLACES, dice.choice((1, 1, 1, 2)))),
        separator=dice.choice(("-", "-", "", "", "|", ":")),
        padding=dice.uniform(0.25, 0.8),
        colours=(
            dice.choice(_DARK),
            dice.choice(_DARK + _LIGHT),
            dice.choice(_DARK + _LIGHT),
            dice.choice(_DARK + _LIGHT),
        ),
        opacity=dice.choice((255, 255, 225, 190)),
        clock_first=dice.random() < 0.4,
        period_format=dice.choice(periods.get(sport, [""])),
        extras=frozenset(chosen),
    )


def random_match(seed: int, sport: str, seconds: int) -> list[Moment]:
    """Two periods and a break. Replays hide the bug or show it as it was, and some goals are taken back."""
    dice = random.Random(f"match {seed}")
    most = {"football": 3, "basketball": dice.choice((9, 60, 99)), "rounds": 10, "rugby": 25}[sport]
    steps = {"basketball": (1, 2, 2, 3), "rugby": (2, 3, 5)}.get(sport, (1,))
    score = [dice.randint(max(0, most - 8), most) for _ in range(2)]
    rate = 1 if sport in ("football", "rugby") else -1
    clock_s, period = dice.randint(200, 700) if rate < 0 else dice.randint(0, 2400), 1
    moments: list[Moment] = []

    def play(length: int, *, runs: bool = True, hidden: bool = False, cover: str | None = None) -> None:
        nonlocal clock_s
        for _ in range(length):
            moments.append(Moment((score[0], score[1]), clock_s, period, hidden, cover))
            clock_s += rate * runs

    while len(moments) < seconds - 30:
        play(dice.randint(10, 18))
        if period == 1 and len(moments) > seconds / 2 - 10:
            play(8, hidden=True)
            period, clock_s = 2, 2700 if rate > 0 else 720
            continue
        build_up = moments[-8:]
        side, step = dice.randrange(2), dice.choice(steps)
        play(dice.choice((0, 0, 3)), cover="GOAL" if sport == "football" else f"+{step}")
        score[side] += step
        play(dice.randint(3, 6), runs=sport != "basketball")
        if (replay := dice.random()) < 0.65:
            play(8, hidden=True)
        if replay < 0.2:
            moments[-8:] = [old._replace(is_replay=True) for old in build_up]
        if sport == "football" and dice.random() < 0.2:
            play(14)
            score[side] -= step
            play(55)
    play(max(12, seconds - len(moments)))
    return moments


class _Cell(NamedTuple):
    text: str
    colour: Colour
    size: float = 1
    widest: str = ""
    """Text that sets the cell's width, so that it stays put."""


@cache
def _font(path: Path, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(path, size)


def _row(cells: Sequence[_Cell], style: Style) -> Image.Image:
    em = style.size * style.frame_height
    height = round(1.35 * em * style.score_size)
    row = Image.new("RGBA", (3 * style.frame_height, height))
    draw, left = ImageDraw.Draw(row), 0.0
    for cell in cells:
        font = _font(style.font, round(em * cell.size))
        padding = 0.1 if cell.text == style.separator else 2 * style.padding
        width = font.getlength(cell.widest or cell.text) + padding * em
        draw.rectangle((left, 0, left + width, height), (*cell.colour, style.opacity))
        x, y = left + width / 2, height / 2
        if cell.text == "crest":
            draw.regular_polygon((x, y, 0.6 * em), 5, fill=cell.colour[::-1], outline="white", width=2)
            draw.circle((x, y), 0.2 * em, "orange")
        else:
            baseline = y - font.getbbox("0", anchor="ls")[1] / 2
            draw.text((x, baseline), cell.text, "black" if sum(cell.colour) > 400 else "white", font, "ms")
        left += width
    return row.crop((0, 0, round(left), height))


def _rows(style: Style, moment: Moment, widest: str) -> list[list[_Cell]]:
    *team_colours, score_colour, clock_colour = style.colours
    crests = [_Cell("crest", colour, widest="0") for colour in team_colours]
    home, away = (
        [crest] * ("crests" in style.extras) + [_Cell(name, crest.colour, widest=max(style.teams, key=len))]
        for name, crest in zip(style.teams, crests, strict=True)
    )
    texts = [moment.cover[:2], moment.cover[2:]] if moment.cover else map(str, moment.score)
    first, second = (_Cell(text, score_colour, style.score_size, widest) for text in texts)
    scores = [first, _Cell(style.separator, score_colour), second]
    minutes, seconds = divmod(moment.clock_s, 60)
    clock = [_Cell(f"{minutes}:{seconds:02d}", clock_colour, widest="00:00")] * (
        "no clock" not in style.extras
    )
    if style.period_format:
        period = style.period_format.format(moment.period).replace(
            "ordinal", ("1st", "2nd")[moment.period - 1]
        )
        clock.insert(
            0, _Cell(period, clock_colour, 0.8, style.period_format.format(0)[:3] + "0" * (len(period) - 3))
        )
    if "shot clock" in style.extras:
        clock.append(_Cell(str(moment.clock_s % 24 + 1), _DARK[2], 0.95, "00"))
    below = [_Cell("AGG 3-2", clock_colour, 0.75)] * ("aggregate" in style.extras)
    below += [_Cell(f"FOULS {count}", clock_colour, 0.6) for count in (2, 4) if "fouls" in style.extras]
    if style.arrangement == "stacked":
        return [[*home, first], [*away, second], clock + below]
    if style.arrangement == "clock between":
        return [[*home, first, *clock, second, *away[::-1]], below]
    main = {
        "names outside": [*home, *scores, *away[::-1]],
        "names first": [*home, first, *away, second],
        "names inside": [first, *home, *away[::-1], second],
        "crests": [crests[0], *scores, crests[1]],
    }[style.arrangement]
    return [clock + main if style.clock_first else main + clock, below]


def draw_frame(picture: Image.Image, style: Style, moment: Moment, widest: str = "0") -> Image.Image:
    frame = picture.resize(
        (style.frame_height * 16 // 9 // 2 * 2, style.frame_height), Image.Resampling.BILINEAR
    )

    def paste(rows: list[Image.Image], place: tuple[float, float]) -> None:
        left = round(place[0] * (frame.width - max(row.width for row in rows)))
        top = round(place[1] * (frame.height - sum(row.height for row in rows)))
        for row in rows:
            frame.paste(row, (left, top), row)
            top += row.height

    place = style.places[(moment.period - 1) % len(style.places)]
    if not moment.hidden:
        paste([_row(cells, style) for cells in _rows(style, moment, widest) if cells], place)
    paste([_row([_Cell("SPORT 1 HD", _DARK[4], 0.8)], style)], (0.97, 0.35))
    if "other match" in style.extras:
        other = _Cell(f"ELM {moment.period}-0 TAY", _DARK[0], 0.8)
        paste([_row([other], style)], (0.03, 0.5))
    return frame


def write_match(
    path: Path, style: Style, moments: Sequence[Moment], pictures: Sequence[Image.Image], key_every_s: int = 4
) -> Path:
    """One frame a second, in H.264."""
    widest = "0" * len(str(max(max(moment.score) for moment in moments)))
    with av.open(str(path), "w") as file:
        options = {
            "preset": "superfast",
            "threads": "1",
            "crf": "27",
            "g": str(key_every_s),
            "sc_threshold": "0",
        }
        video = file.add_stream("libx264", 1, options)
        for second, moment in enumerate(moments):
            frame = draw_frame(pictures[second % len(pictures)], style, moment, widest)
            if not second:
                video.width, video.height = frame.size
            file.mux(video.encode(av.VideoFrame.from_image(frame)))
        file.mux(video.encode())
    return path


def shown_changes(moments: Sequence[Moment]) -> list[tuple[int, Score]]:
    """The first score, then each change, with the second in which it is first shown."""
    changes: list[tuple[int, Score]] = []
    for second, moment in enumerate(moments):
        if moment.is_live and not moment.cover and (not changes or changes[-1][1] != moment.score):
            changes.append((second, moment.score))
    return changes
