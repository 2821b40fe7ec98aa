"""Made-up commentary, and folders in SoccerNet's layout."""

import json

from matchreel.transcripts.cues import Cue

ROUTINE = [
    "They keep the ball at the back, in no hurry.",
    "It is played sideways, and then back to the defender.",
    "Both managers have kept the same formation as last week.",
    "A throw-in near the halfway line.",
    "They have had more of the possession so far.",
    "He finds the full-back, who looks for a pass inside.",
    "The visitors play at home next week, in the cup.",
]
# Each line's time is counted from the event.
GOAL = [
    (-7, "He has space on the right, and gets to the byline."),
    (-3, "The cross comes in, Okafor!"),
    (1, "Goal! Goal! Okafor scores!"),
    (5, "What a finish from Okafor, and it is 1-0!"),
    (10, "They take the lead after twenty minutes, his ninth goal of the season."),
    (22, "Look at it again, the defender loses him at the far post."),
    (28, "And he heads it into the net. A great goal, the keeper had no chance."),
    (36, "From this angle you can see that he was onside when he scored."),
]
GOAL_AS_SPOKEN = {
    "es": "Llega el centro al área, remata Okafor|¡Gol! ¡Gol! ¡Gol de Okafor!|Qué golazo, uno a cero"
    "|Se adelanta el equipo en el marcador|Lo vemos otra vez, nada pudo hacer el portero en el gol",
    "de": "Die Flanke kommt in den Strafraum, Okafor!|Tor! Tor! Okafor trifft!|Ein Treffer, eins zu null"
    "|Die Führung nach zwanzig Minuten|Hier sehen wir das Tor noch einmal, keine Chance für den Torwart",
    "fr": "Le centre dans la surface, Okafor !|But ! But ! Le but d'Okafor !|Quel but, un à zéro"
    "|L'ouverture du score après vingt minutes|On revoit ce but, le gardien ne pouvait rien faire",
    "ru": "Подача в штрафную, удар Окафора!|Гол! Гол! Окафор забивает!|Какой гол, один-ноль"
    "|Хозяева открывают счёт в этом матче|Смотрим повтор этого гола, вратарь был бессилен",
}
CARD = [
    (-7, "Oh, that is a late challenge, a foul."),
    (-2, "And the referee reaches for his pocket."),
    (1, "Yellow card for Lindqvist, the first booking of the match."),
]
SENDING_OFF = [
    *CARD[:2],
    (1, "It is a red card! Lindqvist is sent off!"),
    (6, "They are down to ten men."),
]
SAVED_PENALTY = [
    (-60, "He goes down in the box, and it is a penalty!"),
    (-54, "Penalty, says the referee. He points to the spot."),
    (-30, "Okafor will take the penalty."),
    (-3, "Okafor steps up, he shoots."),
    (1, "Saved! What a save! The keeper stops the penalty!"),
]
SCORED_PENALTY = [
    *SAVED_PENALTY[:-1],
    (1, "And he sends the keeper the wrong way, it is 1-0."),
    (8, "Okafor makes no mistake from the spot."),
]
RECAP = [
    (0, "If you have just joined us, Okafor scored the only goal in the first half."),
    (6, "And there is news of a goal in the other game, where Leeds now lead 2-1."),
]


def commentary(duration_s, passages):
    """Routine talk, with each of `passages` (time: lines) in its place."""
    lines = [(at_s + offset_s, text) for at_s, passage in passages.items() for offset_s, text in passage]
    lines += [
        (time_s, ROUTINE[time_s // 6 % len(ROUTINE)])
        for time_s in range(0, duration_s - 4, 6)
        if not any(at_s + its[0][0] - 4 < time_s < at_s + its[-1][0] + 8 for at_s, its in passages.items())
    ]
    return [Cue(start_s=time_s, end_s=time_s + 3.5, text=text) for time_s, text in sorted(lines)]


def write_transcript(path, cues):
    segments = {str(number): [cue.start_s, cue.end_s, cue.text] for number, cue in enumerate(cues)}
    path.write_text(json.dumps({"segments": segments}))


def write_game(folder, events, cues):
    """One half: `events` are pairs of a time and a class."""
    folder.mkdir(parents=True)
    annotations = [
        {
            "gameTime": f"1 - {time_s // 60:02}:{time_s % 60:02}",
            "label": label,
            "position": str(time_s * 1000),
        }
        for time_s, label in events
    ]
    (folder / "Labels-v2.json").write_text(json.dumps({"annotations": annotations}))
    write_transcript(folder / "1_asr.json", cues)
    return folder
