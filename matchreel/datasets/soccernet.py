"""SoccerNet's own layout: a folder per game, with `Labels-v2.json` and each half's video or transcript."""

import csv
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from matchreel.core.text import decode_text
from matchreel.datasets.labelled import Dataset, Label, LabelledRecording
from matchreel.errors import InvalidInput, describe_invalid
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES
from matchreel.transcripts.reading import read_transcript

HALF_S = 2700

_VIDEOS = ("{}_224p.mkv", "{}_720p.mkv", "{}.mkv")
_TRANSCRIPTS = ("{}_asr.json", "{}_asr.vtt", "{}_asr.srt")
_SPLITS = ("train", "valid", "test")
_Time = Annotated[float, Field(allow_inf_nan=False)]


class _Annotation(BaseModel):
    game_time: str = Field(alias="gameTime", pattern=r"^\d - ")
    label: str
    position: _Time
    """Milliseconds into the half."""


class _LabelFile(BaseModel):
    annotations: list[_Annotation]


class _Link(BaseModel):
    label: str


class _Shot(_Annotation):
    """Its position is its end."""

    replay: str = ""
    link: _Link | None = None
    """The event that it replays."""


class _CameraFile(BaseModel):
    annotations: list[_Shot]


class _Interval(BaseModel):
    start_s: _Time
    end_s: _Time


_LABEL_FILE, _EDITOR_CUT = TypeAdapter(_LabelFile), TypeAdapter(list[_Interval])
_CAMERA_FILE = TypeAdapter(_CameraFile)


def read_soccernet(path: Path) -> list[LabelledRecording]:
    """One recording for each half under `path` that has a video or a transcript."""
    root = path.resolve()
    games = sorted(file.parent for file in root.rglob("Labels-v2.json"))
    languages = _spoken_languages(root)
    recordings = [half for game in games for half in _halves(game, languages)]
    if not recordings:
        raise InvalidInput(
            f"{path} has SoccerNet's labels, but no video (1_224p.mkv) or transcript (1_asr.json) beside them"
        )
    if len({recording.name for recording in recordings}) < len(recordings):
        raise InvalidInput(f"{path} holds the same game in two folders: keep one")
    return recordings


def _halves(game: Path, languages: dict[tuple[str, str], str]) -> Iterator[LabelledRecording]:
    annotations = _parse(game / "Labels-v2.json", _LABEL_FILE).annotations
    cameras = game / "Labels-cameras.json"
    shots = _parse(cameras, _CAMERA_FILE).annotations if cameras.is_file() else []
    for half in "12":
        media, transcript = (_first_present(game, half, names) for names in (_VIDEOS, _TRANSCRIPTS))
        if not media and not transcript:
            continue
        cut = game / f"{half}_editor_cut.json"
        yield LabelledRecording(
            # The folder's name has the date and the teams, and is the same wherever the data is kept.
            match=game.name,
            name=f"{game.name}/{half}",
            media=media,
            transcript=transcript,
            labels=tuple(
                Label(it.label, it.position / 1000, it.position / 1000, it.label in HIGHLIGHT_CLASSES)
                for it in annotations
                if it.game_time[0] == half
            ),
            language=languages.get((game.name, half)),
            split=next((part for part in reversed(game.parts[-4:-1]) if part in _SPLITS), None),
            editor_cut=tuple((it.start_s, it.end_s) for it in _parse(cut, _EDITOR_CUT))
            if cut.is_file()
            else None,
            least_duration_s=0 if media else HALF_S,
            other_transcripts=tuple(
                (file.stem.split("_", 2)[2], file) for file in sorted(game.glob(f"{half}_asr_*.json"))
            ),
            replays=_replays([it for it in shots if it.game_time[0] == half]),
        )


def with_transcripts(dataset: Dataset, name: str) -> Dataset:
    """The halves that have words in a file such as `1_asr_NAME.json`, with it in place of the usual one."""
    halves = [
        replace(one, transcript=path)
        for one in dataset.recordings
        if (path := dict(one.other_transcripts).get(name))
    ]
    if not (found := tuple(one for one in halves if one.transcript and read_transcript(one.transcript))):
        raise InvalidInput(f"no half has words in a file named 1_asr_{name}.json or 2_asr_{name}.json")
    empty = len(halves) - len(found)
    note = f"Read the {len(found)} halves that have `{name}` transcripts, and left out empty ones: {empty}."
    return replace(dataset, recordings=found, notes=(*dataset.notes, note))


def _replays(shots: list[_Shot]) -> tuple[Label, ...] | None:
    if not shots:
        return None
    return tuple(
        Label(shot.link.label if shot.link else None, before.position / 1000, shot.position / 1000, False)
        for before, shot in pairwise(sorted(shots, key=lambda shot: shot.position))
        if shot.replay == "replay"
    )


def _first_present(game: Path, half: str, names: tuple[str, ...]) -> Path | None:
    return next((file for name in names if (file := game / name.format(half)).is_file()), None)


def _parse[Parsed](file: Path, shape: TypeAdapter[Parsed]) -> Parsed:
    try:
        return shape.validate_json(decode_text(file.read_bytes(), str(file)))
    except ValidationError as error:
        raise InvalidInput(f"{file} is not in SoccerNet's format: {describe_invalid(error)[:300]}") from error


def _spoken_languages(root: Path) -> dict[tuple[str, str], str]:
    """By game and half, from a `languages.csv` at the top of the data, which may lie above `root`."""
    tables = (folder / "languages.csv" for folder in [root, *root.parents][:5])
    if (table := next(filter(Path.is_file, tables), None)) is None:
        return {}
    return {
        (Path(row["game"]).name, row["half"]): row["spoken_language"]
        for row in csv.DictReader(decode_text(table.read_bytes(), str(table)).splitlines())
        if all(map(row.get, ("game", "half", "spoken_language")))
    }
