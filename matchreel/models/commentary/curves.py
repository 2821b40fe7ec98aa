"""SoccerNet's classes of event, and the curves that the networks predict for them."""

import numpy as np

HIGHLIGHT_CLASSES = {
    "Goal": "goal",
    "Penalty": "penalty",
    "Red card": "red_card",
    "Yellow->red card": "red_card",
    "Yellow card": "yellow_card",
    "Direct free-kick": "free_kick",
    "Shots on target": "shot",
}
"""The classes that count as highlights, and the event that each is called in a result."""
CLASSES = (
    *HIGHLIGHT_CLASSES,
    "Shots off target",
    "Corner",
    "Kick-off",
    "Foul",
    "Offside",
    "Indirect free-kick",
    "Substitution",
    "Clearance",
    "Throw-in",
    "Ball out of play",
)
ANY_HIGHLIGHT = "Any highlight"
KINDS = (*CLASSES, ANY_HIGHLIGHT)
NEAR_S = 10
BLUR_S = 2.5
EVENT_AREA_S = BLUR_S * np.sqrt(2 * np.pi)
"""The area under an `at` curve for one event."""

AT = {kind: column for column, kind in enumerate(KINDS)}
"""Columns that are 1 at an event's instant, and fall away within seconds."""
NEAR = {kind: len(KINDS) + column for column, kind in enumerate(KINDS)}
"""Columns that are 1 within NEAR_S of an event."""
EDITOR = 2 * len(KINDS)
"""The column that is 1 where the broadcaster's summary shows the match."""
CURVES = EDITOR + 1
