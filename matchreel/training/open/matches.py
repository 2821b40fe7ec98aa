"""Makes up a match from a script: its commentary, and when each event happened.

Real commentators seldom say what the script has. So most lines are lost, or keep only a few of their words,
and a network has to make use of whatever single clue is left.
"""

import re
from dataclasses import dataclass, field
from random import Random

from matchreel.training.open.script import Template, Voice, expand
from matchreel.transcripts.cues import Cue

_PLAYERS = 26
_SCORE = re.compile(r"\d[-:]\d")
_NAME_OR_SCORE = re.compile(rf"0x|{_SCORE.pattern}")


@dataclass(frozen=True)
class Style:
    """A guess at how real commentary differs from the script."""

    unscripted: tuple[float, float]
    """The least and the greatest share of a commentator's lines that are not the script's."""
    kept: tuple[float, ...]
    """The shares of its words that such a line may keep."""
    plain: float
    """How often a rule that ends in `_word` is said."""
    jargon: float
    """The share of the sport's own words in idle talk."""
    muted: float = 0
    """The greatest share of a scene's rules that go unsaid in it."""
    fluent: float = 0
    """The share of idle talk that is a line from a scene without an event."""
    scoreless: float = 0
    """The share of scenes in which no scoreline is said."""
    slips: float = 1
    """Scales how often words are dropped, added, swapped or said out of their place."""


# No one guess is right for all commentators, so each network learns from another, and they vote.
STYLES = (
    Style(unscripted=(0.3, 0.85), kept=(0,), plain=0.2, jargon=0, muted=0.4, fluent=0.6, scoreless=0.4),
    Style(
        unscripted=(0.3, 0.95),
        kept=(0, 0.25, 0.6),
        plain=1,
        jargon=0.3,
        muted=0.6,
        fluent=0.6,
        scoreless=0.45,
    ),
    Style(unscripted=(0.2, 0.9), kept=(0, 0.3), plain=0.5, jargon=0.08, muted=0.4, fluent=0.4, scoreless=0.3),
)


@dataclass
class Match:
    """Each has a commentator of its own habits, so that no pace or style becomes a clue."""

    voice: Voice
    style: Style
    common: list[str]
    """Words, each about as often as the language uses it."""
    random: Random
    cues: list[Cue] = field(default_factory=list)
    events: list[tuple[float, str]] = field(default_factory=list)
    now_s: float = 0

    def __post_init__(self) -> None:
        uniform = self.random.uniform
        self._word_s, self._pause_s = uniform(0.25, 0.45), uniform(0.1, 1.2) ** 2
        self._delay_s = uniform(-2, 2)
        self._unscripted, self._aside = uniform(*self.style.unscripted), uniform(0.05, 0.35)
        self._stray, self._slips = uniform(0, 0.08) * self.style.slips, uniform(0, 0.12) * self.style.slips
        self._exclaims = self.random.choice((0, 0, 0.2, 0.6, 1))
        self._score = [self.random.choice((0, 0, 0, 1, 2)) for _ in range(2)]

    def play(self, duration_s: float) -> Match:
        random = self.random
        rates = [rate * random.uniform(0.4, 1.6) for rate in self.voice.rates]
        while self.now_s < duration_s:
            self.play_scene(random.choices(self.voice.scenes, rates)[0])
        return self

    def play_scene(self, scene: Template) -> None:
        random = self.random
        steps, muted = "".join(expand(scene, {}, random)).split(), random.uniform(0, self.style.muted)
        self._muted = {it.partition("*")[0] for it in steps if random.random() < muted}
        self._star, self._says_score = self._name("p", _PLAYERS), random.random() >= self.style.scoreless
        for step in steps:
            self._take(step)
        self.now_s += random.expovariate(1 / self._pause_s)

    def _take(self, step: str) -> None:
        random = self.random
        if step == "point":
            self._score[random.randrange(2)] += 1
        elif step[0] == "@":
            self.events.append((self.now_s - self._delay_s + random.gauss(0, 1.5), step[1:]))
        elif step[0] == "+":
            until_s = self.now_s + random.uniform(0, int(step))
            while self.now_s < until_s - 3 and random.random() < 0.6:
                self._say(self._anything())
            self.now_s = max(self.now_s, until_s)
        else:
            rule, _, most = step.partition("*")
            if rule.endswith("_word") and random.random() > self.style.plain:
                return
            for _ in range(random.randint(1, int(most or 1))):
                self._say(self._anything() if rule in self._muted else self._told(rule))
                if random.random() < self._aside:
                    self._say(self._anything())
                # Real talk uses every word out of its place, so no single line may be proof.
                if random.random() < self._stray:
                    self._say(self._reworded(random.choice(list(self.voice.rules))))

    def _told(self, rule: str) -> list[str]:
        return self._line(rule) if self.random.random() > self._unscripted else self._reworded(rule)

    def _line(self, rule: str) -> list[str]:
        words = "".join(map(self._fill, expand((f"{{{rule}}}",), self.voice.rules, self.random))).split()
        return words if self._says_score else [it for it in words if not _SCORE.search(it)]

    def _reworded(self, rule: str) -> list[str]:
        """Names and scorelines stay, as they do however a thing is put."""
        random, kept = self.random, self.random.choice(self.style.kept)
        return [
            word if random.random() < kept or _NAME_OR_SCORE.search(word) else self._word()
            for word in self._line(rule)
        ]

    def _anything(self) -> list[str]:
        if self.random.random() < self.style.fluent:
            return self._told(self.random.choice(self.voice.idle))
        slots = self.random.choices(
            ("{w}", "{p}", "{n}", "{x}", ","), (30, 2, 1, 0.5, 3), k=self.random.randint(2, 12)
        )
        words = map(self._fill, slots)
        return [*words, self.random.choice(".....,?!")]

    def _say(self, words: list[str]) -> None:
        random, said = self.random, []
        for word in words:
            luck = random.random()
            if luck > self._slips:
                said.append(word)
            if luck > 1 - 1.5 * self._slips:
                said.append(self._word())
        for place in range(len(said) - 1):
            if random.random() < 0.1 * self.style.slips:
                said[place], said[place + 1] = said[place + 1], said[place]
        text = " ".join(said) + random.choice((".", ".", ",", ""))
        text = text.replace("!.", "!").replace("..", ".").replace(".,", ",")
        if random.random() >= self._exclaims:
            text = text.replace("!", ".")
        length_s = 0.3 + len(said) * self._word_s * random.uniform(0.7, 1.4)
        pause_s = random.expovariate(1 / self._pause_s)
        # Whisper often lets a cue run on over the pause after it.
        end_s = self.now_s + length_s + pause_s * random.randrange(2)
        self.cues.append(Cue(start_s=self.now_s, end_s=end_s, text=text))
        self.now_s += length_s + pause_s

    def _fill(self, piece: str) -> str:
        match piece:
            case "{s}":
                return self._star if self.random.random() < 0.8 else self._name("p", _PLAYERS)
            case "{p}":
                return self._name("p", _PLAYERS)
            case "{k}" | "{t}":
                return self._name(piece[1], 2)
            case "{n}":
                return str(self.random.randint(2, 90))
            case "{a}" | "{b}":
                return str(self._score[piece == "{b}"] % 10)
            case "{x}" | "{y}":
                return str(self.random.choice((0, 0, 1, 1, 2, 2, 3, 4)))
            case "{w}":
                return self._word()
        return piece

    def _word(self) -> str:
        """The script has few of the words of most languages, so some are always unknown."""
        random = self.random
        if random.random() < 0.2:
            return self._name("w", 2000)
        return random.choice(self.voice.jargon if random.random() < self.style.jargon else self.common)

    def _name(self, kind: str, count: int) -> str:
        """No language has it, so the network reads it as any unknown word."""
        return f"{kind}0x{self.random.randrange(count)}"
