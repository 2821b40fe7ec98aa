"""What happens in the sample match."""

from matchreel.transcripts.cues import Cue

DURATION_S = 150
GOAL_S = 47
SAVE_S = 116
KICK_OFF_S = 72
# The players are birds.
LINE_UPS = {"Red": ("Falcon", "Robin", "Sparrow"), "Blue": ("Heron", "Magpie", "Pelican")}

_LINES = {
    1: "Welcome back to the second half on a cold evening.",
    6: "The red team keep the ball at the back, in no hurry.",
    12: "Both managers have kept the same formation as last week.",
    18: "It is played sideways, and then back to the defender.",
    24: "A throw in near the halfway line.",
    30: "They have had more of the possession so far.",
    37: "Now the winger has some space on the right.",
    42: "He crosses into the box, the striker is there, he shoots!",
    47: "Goal! What a goal! Falcon scores, and the reds take the lead!",
    53: "A brilliant finish into the top corner. It is one nil!",
    59: "The keeper had no chance at all.",
    72: "The blue team get us going again.",
    78: "They pass it around in midfield, quite slowly.",
    84: "The substitutes are warming up along the side of the pitch.",
    91: "The visitors play at home next week, in the cup.",
    98: "It goes back to the defence once more.",
    107: "Here is a long ball forward, and he is through.",
    112: "A great chance for the blues, he shoots!",
    116: "What a save! A fantastic stop by the goalkeeper!",
    122: "That was so close to an equaliser.",
    131: "Things settle down again in the middle of the pitch.",
    138: "There is some light rain in the air now.",
    144: "The defenders pass it between them.",
}
COMMENTARY = [
    Cue(start_s=at_s, end_s=at_s + min(len(line) / 14, 4.5), text=line) for at_s, line in _LINES.items()
]
