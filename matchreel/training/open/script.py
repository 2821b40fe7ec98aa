"""Reads a commentary script: the scenes of each sport, and the lines that may be said in them."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from matchreel.core.text import decode_text
from matchreel.errors import InvalidInput, describe_invalid
from matchreel.models.open_commentary.manifest import Worths

SCENES_FILE = "scenes.toml"
SLOTS = frozenset("spktnabxyw")
STEP = re.compile(r"point|\+\d{1,3}|@\w+|\w+(?:\*[1-9])?")

Template = tuple["str | list[Template]", ...]
"""Text, `{name}`s and lists of alternatives."""
Rules = dict[str, list[Template]]

_PIECE = re.compile(r"[()|]|\{\w+\}|[^()|{]+|\{")
_LINES = TypeAdapter(dict[str, dict[str, str]])


class _Sport(BaseModel):
    model_config = ConfigDict(extra="forbid")

    share: float = Field(gt=0, le=1000)
    events: Worths
    scenes: dict[str, tuple[Annotated[float, Field(gt=0, le=1000)], str]] = Field(min_length=1)


class Size(BaseModel):
    """Of each network's training."""

    model_config = ConfigDict(extra="forbid")

    hours: float = Field(default=300, ge=1, le=5000)
    passes: float = Field(default=3.5, gt=0, le=100)
    common_words: int = Field(default=7000, ge=0, le=20_000)


class _Scenes(BaseModel):
    model_config = ConfigDict(extra="allow")

    __pydantic_extra__: dict[str, _Sport]
    training: Size = Size()


@dataclass(frozen=True, eq=False)
class Voice:
    """One sport, as it is told in one language."""

    sport: str
    language: str
    share: float
    """Of all the matches."""
    scenes: list[Template]
    rates: list[float]
    rules: Rules

    @cached_property
    def words(self) -> Counter[str]:
        """How often each is written."""
        lines = (line for templates in self.rules.values() for line in templates)
        text = " ".join(piece for line in lines for piece in _pieces(line) if piece[0] != "{")
        return Counter(re.findall(r"[^\W\d_]+", text.lower()))

    @cached_property
    def jargon(self) -> list[str]:
        """To draw from. A rare word has more than its share, since its place in the script is half chance."""
        return [word for word, count in self.words.items() for _ in range(round(2 * count**0.6))]

    @cached_property
    def idle(self) -> list[str]:
        """To draw from: the rules that are said when nothing happens, each about as often."""
        random = Random(0)
        scenes = ("".join(expand(it, {}, random)) for it in random.choices(self.scenes, self.rates, k=500))
        steps = " ".join(it for it in scenes if "@" not in it).split()
        return [rule for step in steps if (rule := step.partition("*")[0]) in self.rules]


@dataclass(frozen=True)
class Script:
    path: Path
    voices: list[Voice]
    worths: dict[str, dict[str, float]]
    """By sport and event: how surely it is a highlight."""
    size: Size

    @classmethod
    def read(cls, folder: Path) -> Self:
        outline = _load(folder / SCENES_FILE, TypeAdapter(_Scenes))
        sports = outline.__pydantic_extra__
        files = [(file.stem, _load(file, _LINES)) for file in sorted(folder.glob("lines/**/*.toml"))]
        voices = []
        for name, sport in sports.items():
            told_in = sorted({stem for stem, lines in files if name in lines})
            if not told_in:
                raise InvalidInput(f"no file in {folder / 'lines'} has lines for [{name}]")
            scenes = [parse(steps) for _, steps in sport.scenes.values()]
            rates = [rate for rate, _ in sport.scenes.values()]
            # `en-translated` adds its lines to those of `en`.
            told = {
                stem: _rules([lines for it, lines in files if it in (stem, stem.partition("-")[0])], name)
                for stem in told_in
            }
            # More lines take more matches to learn.
            counts = {stem: 1 + sum(map(len, rules.values())) for stem, rules in told.items()}
            for stem, rules in told.items():
                share = sport.share * counts[stem] / sum(counts.values())
                voice = Voice(name, stem.partition("-")[0], share, scenes, rates, rules)
                _check(voice, sport, f"[{name}] in {stem}.toml")
                voices.append(voice)
        if not voices:
            raise InvalidInput(f"{folder / SCENES_FILE} has no sport")
        return cls(folder, voices, {name: sport.events for name, sport in sports.items()}, outline.training)


def parse(text: str) -> Template:
    groups: list[list[list[str | list[Template]]]] = [[[]]]
    for piece in _PIECE.findall(text):
        if piece == "(":
            groups.append([[]])
        elif piece in "|)" and len(groups) == 1:
            raise InvalidInput(f"{piece!r} stands outside brackets in {text[:80]!r}")
        elif piece == "|":
            groups[-1].append([])
        elif piece == ")":
            choice = [tuple(it) for it in groups.pop()]
            groups[-1][-1].append(choice)
        else:
            groups[-1][-1].append(piece)
    if len(groups) > 1:
        raise InvalidInput(f"a bracket is left open in {text[:80]!r}")
    return tuple(groups[0][0])


def expand(template: Template, rules: Mapping[str, list[Template]], random: Random) -> Iterator[str]:
    """One way of saying it, in pieces. Slots are left as they are."""
    for piece in template:
        choice = piece if isinstance(piece, list) else piece[0] == "{" and rules.get(piece[1:-1])
        if choice:
            yield from expand(random.choice(choice), rules, random)
        elif isinstance(piece, str):
            yield piece


def _pieces(template: Template) -> Iterator[str]:
    for piece in template:
        if isinstance(piece, str):
            yield piece
        else:
            for alternative in piece:
                yield from _pieces(alternative)


def _rules(sources: list[dict[str, dict[str, str]]], sport: str) -> Rules:
    rules: Rules = {}
    for source in sources:
        for name, lines in (*source.get("common", {}).items(), *source.get(sport, {}).items()):
            rules.setdefault(name, []).extend(parse(it.strip()) for it in lines.splitlines() if it.strip())
    return {name: templates for name, templates in rules.items() if templates}


def _check(voice: Voice, sport: _Sport, where: str) -> None:
    for step in " ".join(piece for scene in voice.scenes for piece in _pieces(scene)).split():
        name = step.lstrip("@").partition("*")[0]
        known = sport.events if step[0] == "@" else voice.rules
        if not STEP.fullmatch(step) or not (step == "point" or step[0] == "+" or name in known):
            raise InvalidInput(f"{where}: the step {step[:40]!r} names no rule or event")
    for name, scene in zip(sport.scenes, voice.scenes, strict=True):
        if voice.rules.keys().isdisjoint(re.findall(r"(?<![@\w])\w+", " ".join(_pieces(scene)))):
            raise InvalidInput(f"{where}: the scene {name[:40]!r} says nothing")
    needs = {
        name: {piece[1:-1] for it in templates for piece in _pieces(it) if piece[0] == "{"} - SLOTS
        for name, templates in voice.rules.items()
    }
    while ready := [name for name, its_needs in needs.items() if not its_needs]:
        needs = {name: its_needs.difference(ready) for name, its_needs in needs.items() if its_needs}
    if needs:
        name, missing = min(needs.items(), key=lambda item: item[1] <= needs.keys())
        raise InvalidInput(
            f"{where}: {name} uses {{{min(missing)}}}, which is missing or leads back to itself"
        )


def _load[Parsed](file: Path, shape: TypeAdapter[Parsed]) -> Parsed:
    try:
        return shape.validate_python(tomllib.loads(decode_text(file.read_bytes(), file.name)))
    except tomllib.TOMLDecodeError as error:
        raise InvalidInput(f"{file} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InvalidInput(f"{file}: {describe_invalid(error)[:300]}") from error
