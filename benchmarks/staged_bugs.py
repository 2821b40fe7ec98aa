"""Score bugs in made-up styles, drawn over any pictures. A seed fixes each."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import av
import matplotlib
from PIL import Image, ImageDraw, ImageFont

from benchmarks.staged_scores import Moment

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
_EXTRAS = {"other match": 0.25, "ticker": 0.15, "crests": 0.3, "no panels": 0.1, "gloss": 0.3, "elastic": 0.3}
_SPORTS_EXTRAS = {
    "football": {"aggregate": 0.25, "added time": 0.2, "no clock": 0.15},
    "basketball": {"shot clock": 0.7, "fouls": 0.3, "ranks": 0.25, "records": 0.25},
}
_CLOCK_PLACES = {"": 7, "clock above": 1, "clock below": 1.5, "clock apart": 0.7}

Colour = tuple[int, int, int]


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
    """Any of _EXTRAS, _SPORTS_EXTRAS and _CLOCK_PLACES."""


def random_style(seed: int, sport: str, fonts: Sequence[Path] = FONTS) -> Style:
    dice = random.Random(seed)
    height = dice.choice((224, 360, 480, 480, 720, 720, 1080))
    first, second = dice.sample(dice.choices(_NAMES, (4, 1, 1))[0], 2)
    arrangement = dice.choices(ARRANGEMENTS, (4, 2, 1, 2, 1.5, 1))[0]
    shares = _EXTRAS | _SPORTS_EXTRAS.get(sport, {})
    chosen = {name for name, share in shares.items() if dice.random() < share}
    chosen.update(filter(None, dice.choices(list(_CLOCK_PLACES), list(_CLOCK_PLACES.values()))))
    # With neither names nor a clock, or beside other scores, not even a person could tell the bug.
    if arrangement in ("crests", "clock between") or chosen & {"other match", "ticker"}:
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
        score_size=dice.choice((1, 1, 1.15, 1.4, 1.8)),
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
    is_bare = "no panels" in style.extras
    draw, left = ImageDraw.Draw(row), 0.0
    for cell in cells:
        font = _font(style.font, round(em * cell.size))
        padding = 0.1 if cell.text == style.separator else 2 * style.padding
        width = font.getlength(cell.widest or cell.text) + padding * em
        for line in range(0 if is_bare else height):
            shine = round(70 * (0.5 - line / height)) * ("gloss" in style.extras)
            colour = (min(max(part + shine, 0), 255) for part in cell.colour)
            draw.line((left, line, left + width, line), (*colour, style.opacity))
        x, y = left + width / 2, height / 2
        if cell.text == "crest":
            draw.regular_polygon((x, y, 0.6 * em), 5, fill=cell.colour[::-1], outline="white", width=2)
            draw.circle((x, y), 0.2 * em, "orange")
        else:
            baseline = y - font.getbbox("0", anchor="ls")[1] / 2
            ink = "black" if sum(cell.colour) > 400 and not is_bare else "white"
            outline = is_bare * max(1, round(em / 16))
            draw.text((x, baseline), cell.text, ink, font, "ms", stroke_width=outline, stroke_fill="black")
        left += width
    return row.crop((0, 0, round(left), height))


def _clock_cells(style: Style, moment: Moment) -> list[_Cell]:
    colour, cells = style.colours[3], []
    if style.period_format:
        period = style.period_format.format(moment.period)
        period = period.replace("ordinal", ("1st", "2nd")[moment.period - 1])
        widest = style.period_format.format(0)[:3] + "0" * (len(period) - 3)
        cells.append(_Cell(period, colour, 0.8, widest))
    if "no clock" not in style.extras:
        cells.append(_Cell(f"{moment.clock_s // 60}:{moment.clock_s % 60:02d}", colour, widest="00:00"))
    if "shot clock" in style.extras:
        cells.append(_Cell(str(moment.clock_s % 24 + 1), _DARK[2], 0.95, "00"))
    return cells + [_Cell("+3", _LIGHT[1], 0.9)] * ("added time" in style.extras)


def _rows(style: Style, moment: Moment, widest: str) -> list[list[_Cell]]:
    *team_colours, score_colour, clock_colour = style.colours
    crests = [_Cell("crest", colour, widest="0") for colour in team_colours]
    home, away = (
        [crest] * ("crests" in style.extras)
        + [_Cell(rank, crest.colour, 0.6)] * ("ranks" in style.extras)
        + [_Cell(name, crest.colour, widest=max(style.teams, key=len))]
        + [_Cell(record, crest.colour, 0.55)] * ("records" in style.extras)
        for name, crest, rank, record in zip(style.teams, crests, "73", ("21-9", "18-6"), strict=True)
    )
    texts = [moment.cover[:2], moment.cover[2:]] if moment.cover else map(str, moment.score)
    if "elastic" in style.extras and not moment.cover:
        widest = "0" * len(str(max(moment.score)))
    first, second = (_Cell(text, score_colour, style.score_size, widest) for text in texts)
    scores = [first, _Cell(style.separator, score_colour), second]
    clock = _clock_cells(style, moment)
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
    if style.extras & _CLOCK_PLACES.keys():
        return [clock * ("clock above" in style.extras), main, clock * ("clock below" in style.extras), below]
    return [clock + main if style.clock_first else main + clock, below]


def draw_frame(picture: Image.Image, style: Style, moment: Moment, widest: str = "0") -> Image.Image:
    frame = picture.resize(
        (style.frame_height * 16 // 9 // 2 * 2, style.frame_height), Image.Resampling.BILINEAR
    )

    def paste(rows: list[Image.Image], place: tuple[float, float]) -> None:
        width = max(row.width for row in rows)
        left = round(place[0] * (frame.width - width))
        top = round(place[1] * (frame.height - sum(row.height for row in rows)))
        for row in rows:
            indent = (width - row.width) // 2 * (style.arrangement != "stacked")
            frame.paste(row, (left + indent, top), row)
            top += row.height

    place = style.places[(moment.period - 1) % len(style.places)]
    if not moment.hidden:
        paste([_row(cells, style) for cells in _rows(style, moment, widest) if cells], place)
        is_apart = "clock apart" in style.extras and style.arrangement not in ("stacked", "clock between")
        if is_apart and (clock := _clock_cells(style, moment)):
            paste([_row(clock, style)], (0.95 if place[0] < 0.5 else 0.05, place[1]))
    if "ticker" in style.extras:
        results = ("FEN 2-1 ASH FT", "LOW 0-0 KIR 67'", "DEL 3-3 YEW HT")
        turn = moment.clock_s // 20 % 3
        cells = [_Cell(result, _DARK[0], 0.7) for result in (results[turn:] + results)[:2]]
        paste([_row(cells, replace(style, score_size=0.7))], (0.3, float(place[1] < 0.5)))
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
                video.cctx.width, video.cctx.height = frame.size
            file.mux(video.encode(av.VideoFrame.from_image(frame)))
        file.mux(video.encode())
    return path
