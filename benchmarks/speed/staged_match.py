"""The synthetic sample, repeated to length, with all that may come with a match."""

import random
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from PIL import Image

from benchmarks.speed.media import ffmpeg
from matchreel.sample.script import COMMENTARY, DURATION_S, GOAL_S
from matchreel.transcripts.cues import moved_later
from matchreel.transcripts.webvtt import to_webvtt

SCORER = "Falcon"
_MESSAGES_A_SECOND = 5


@dataclass(frozen=True)
class StagedMatch:
    recording: Path
    captions: Path
    players: Path
    feed: Path
    chat: Path
    brand: Path
    duration_s: int

    @classmethod
    def write(cls, sample: Path, folder: Path, repeats: int) -> Self:
        folder.mkdir()
        names = ("match.mp4", "match.vtt", "players.csv", "feed.csv", "chat.csv", "brand.toml")
        recording, captions, players, feed, chat, brand = (folder / name for name in names)
        starts_s = range(0, repeats * DURATION_S, DURATION_S)
        ffmpeg("-stream_loop", repeats - 1, "-i", sample, "-c", "copy", "-movflags", "+faststart", recording)
        captions.write_text(to_webvtt(cue for at_s in starts_s for cue in moved_later(COMMENTARY, at_s)))
        sample.with_suffix(".players.csv").copy(players)
        goals = (f"{at_s + GOAL_S},goal,{SCORER},Red\n" for at_s in starts_s)
        feed.write_text("".join(["time,event,player,team\n", *goals]))
        chat.write_text("".join(["seconds,user,text\n", *(row for at_s in starts_s for row in _chat(at_s))]))
        Image.new("RGBA", (512, 512), "#c8102e").save(folder / "logo.png")
        brand.write_text('logo = "logo.png"')
        return cls(recording, captions, players, feed, chat, brand, repeats * DURATION_S)


def _chat(start_s: int) -> list[str]:
    chance, count = random.Random(start_s), _MESSAGES_A_SECOND * DURATION_S
    said = [(chance.uniform(0, DURATION_S), "who is on the bench") for _ in range(count)]
    said += [(GOAL_S + chance.uniform(5, 20), "GOAL") for _ in range(count // 2)]
    return [f"{start_s + at_s:.1f},viewer{chance.randrange(2000)},{text}\n" for at_s, text in said]
