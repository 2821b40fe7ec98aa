"""The sample's picture: a pitch from above, with dots for players."""

from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from matchreel.core.text import clock
from matchreel.sample.script import DURATION_S, GOAL_S, KICK_OFF_S, SAVE_S

WIDTH, HEIGHT, FRAME_RATE = 640, 360, 10

# The ball's way, as time, x and y.
_BALL = np.array(
    [
        *((0, 320, 190), (8, 170, 120), (16, 150, 260), (24, 300, 325), (34, 330, 200), (41, 520, 310)),
        *((GOAL_S - 1, 550, 200), (GOAL_S, 618, 178), (KICK_OFF_S - 8, 618, 178), (KICK_OFF_S, 320, 190)),
        *((82, 380, 100), (92, 360, 280), (102, 480, 190), (SAVE_S - 1, 110, 160), (SAVE_S, 38, 185)),
        *((124, 40, 190), (132, 300, 130), (DURATION_S, 220, 250)),
    ]
)
_FORMATION = [(120, y) for y in (90, 160, 220, 290)] + [(235, y) for y in (80, 150, 230, 300)]
_TEAM = np.array([*_FORMATION, (370, 150), (370, 230)])
_RED, _BLUE, _LINE = "#e8433a", "#3b7ddd", "#e9f5e9"


def frames() -> Iterator[bytes]:
    pitch, font, banner = _pitch(), ImageFont.load_default(16), ImageFont.load_default(64)
    players = np.concatenate([_TEAM, (WIDTH, 0) + _TEAM * (-1, 1)])
    phases = np.random.default_rng(0).uniform(0, 2 * np.pi, players.shape)
    for time_s in np.arange(DURATION_S * FRAME_RATE) / FRAME_RATE:
        frame = pitch.copy()
        draw = ImageDraw.Draw(frame)
        ball = np.array([np.interp(time_s, _BALL[:, 0], _BALL[:, axis]) for axis in (1, 2)])
        places = players + 0.4 * (ball - players) + 14 * np.sin(0.5 * time_s + phases)
        for number, place in enumerate([*places, (32, 190), (WIDTH - 32, 198)]):
            is_red = number < len(_TEAM) or number == len(players)
            draw.circle(tuple(place), 7, _RED if is_red else _BLUE, "white")
        draw.circle(tuple(ball), 4, "white", "black")
        draw.rounded_rectangle((20, 8, 220, 34), 5, "#10202e")
        draw.text((120, 21), f"RED {int(time_s >= GOAL_S)} - 0 BLUE    {clock(time_s)}", "white", font, "mm")
        if GOAL_S <= time_s < GOAL_S + 8:
            draw.text(
                (WIDTH / 2, 120), "GOAL!", "#ffe14d", banner, "mm", stroke_width=3, stroke_fill="#10202e"
            )
        yield frame.tobytes()


def _pitch() -> Image.Image:
    pitch = Image.new("RGB", (WIDTH, HEIGHT), "#2f8a45")
    draw = ImageDraw.Draw(pitch)
    for left in range(0, WIDTH, 128):
        draw.rectangle((left, 0, left + 63, HEIGHT), "#37964e")
    halves = ((24, 42, 320, 338), (319, 42, 616, 338))
    boxes = ((24, 110, 114, 270), (526, 110, 616, 270), (14, 165, 25, 215), (615, 165, 626, 215))
    for box in (*halves, *boxes):
        draw.rectangle(box, outline=_LINE, width=2)
    draw.circle((320, 190), 46, outline=_LINE, width=2)
    return pitch
