"""Finds which of the three layouts a folder of labelled data has, and reads it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from matchreel.core.text import tidied
from matchreel.datasets.label_files import read_label_file
from matchreel.datasets.labelled import Clip, Dataset, LabelledRecording
from matchreel.datasets.soccernet import read_soccernet
from matchreel.errors import InvalidInput
from matchreel.match.chat import is_chat
from matchreel.media.source import Source
from matchreel.transcripts.reading import TRANSCRIPT_SUFFIXES

STILL_SUFFIXES = (".jpg", ".jpeg", ".png")
_LABEL_SUFFIXES = (".csv", ".tsv")
_CHAT_ENDINGS = (".chat.csv", ".chat.tsv", ".chat.json", ".live_chat.json")
_MEDIA = re.compile(
    r"\.(mp4|m4[va]|mov|mkv|mka|webm|ts|m2ts|mts|mpe?g|avi|flv|wmv|wma|mxf|3gp"
    r"|og[gav]|opus|wav|aiff?|caf|flac|mp3|aac|e?ac3)",
    re.IGNORECASE,
)
# A slip in one of many label files must not cost the others. More than that is a wrong format.
_MOST_FAULTY_SHARE = 0.05
_SPLITS = {"train": "train", "valid": "valid", "val": "valid", "validation": "valid", "test": "test"}
_HIGHLIGHT_FOLDERS = ("highlight", "highlights", "positive", "positives")
_PART_OF_MATCH = re.compile(
    r"[\W_]*(?<![a-z])((half|part|period|quarter|h|q)[\W_]*\d|(1st|2nd|first|second)[\W_]*half)$",
    re.IGNORECASE,
)


def load_dataset(path: Path, highlights: Sequence[str] = ()) -> Dataset:
    """`highlights` names the labels, or the folders of clips, that count in place of the usual ones."""
    if not path.exists():
        raise InvalidInput(f"no data at {path}")
    root = path if path.is_dir() else path.parent
    files = _files(path)
    wanted = {label_key(name) for name in highlights}
    if any(file.name == "Labels-v2.json" for file in files):
        dataset = Dataset(path, recordings=tuple(read_soccernet(root)), sport="football")
    else:
        dataset = _labelled_recordings(path, root, files)
    if dataset.recordings:
        return replace(dataset, recordings=_relabelled(dataset.recordings, wanted)) if wanted else dataset
    return Dataset(path, clips=_clips(root, files, wanted))


def label_key(name: str) -> str:
    """The same for `Free kick`, `free-kick` and `FREE_KICK`."""
    return re.sub(r"[\W_]+", "_", tidied(name).casefold()).strip("_") or name


def _stem(file: Path) -> str:
    """`final` for `final.mp4`, for `final.chat.csv`, and for `final.highlights.csv` beside that."""
    if file.name.lower().endswith(_CHAT_ENDINGS):
        return Path(file.stem).stem
    stem = file.stem.removesuffix(".highlights")
    has_chat = stem != file.stem and any(file.with_name(stem + it).exists() for it in _CHAT_ENDINGS)
    return stem if has_chat and file.suffix.lower() in _LABEL_SUFFIXES else file.stem


def _is_chat(file: Path) -> bool:
    return file.name.lower().endswith(_CHAT_ENDINGS) or (
        file.suffix.lower() == ".json" and is_chat(Source.from_path(file))
    )


def _files(path: Path) -> list[Path]:
    if path.is_file():
        return sorted(file for file in path.parent.iterdir() if _stem(file).lower() == _stem(path).lower())
    return sorted(
        file
        for file in path.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "__MACOSX")) for part in file.relative_to(path).parts)
    )


def _labelled_recordings(path: Path, root: Path, files: list[Path]) -> Dataset:
    namesakes = defaultdict(list)
    for file in files:
        namesakes[file.parent, _stem(file).lower()].append(file)
    recordings, unlabelled, orphans, faults = [], [], [], []
    for group in namesakes.values():
        chats = [file for file in group if len(group) > 1 and _is_chat(file)]
        group = [file for file in group if file not in chats]
        labels = _only(file for file in group if file.suffix.lower() in _LABEL_SUFFIXES)
        media = [file for file in group if _MEDIA.fullmatch(file.suffix)]
        transcripts = [file for file in group if file.suffix.lower() in TRANSCRIPT_SUFFIXES]
        if labels and (media or transcripts or chats):
            inputs, chat = (_only(media), _only(transcripts)), _only(chats)
            try:
                recordings.append(replace(_recording(labels, *inputs, root), chat=chat))
            except InvalidInput as fault:
                faults.append(fault)
        elif labels:
            orphans.append(labels)
        else:
            unlabelled += media
    if len(faults) > _MOST_FAULTY_SHARE * len(recordings):
        raise faults[0]
    notes = [
        f"Files left out for want of {lack}: {len(left)}, such as {left[0].relative_to(root)}"
        for left, lack in ((unlabelled, "a CSV of the same name"), (orphans, "a recording of the same name"))
        if left
    ]
    notes += [f"Left out a recording for its labels: {fault}" for fault in faults]
    return Dataset(path, recordings=tuple(recordings), notes=tuple(notes))


def _only(files: Iterable[Path]) -> Path | None:
    first, *others = [*files, None]
    if first and others[0]:
        raise InvalidInput(f"both {first} and {others[0].name} could belong to one recording: keep one")
    return first


def _recording(labels: Path, media: Path | None, transcript: Path | None, root: Path) -> LabelledRecording:
    name = labels.relative_to(root).with_name(_stem(labels))
    folders = [part for part in name.parent.parts if part.lower() not in _SPLITS]
    stem = "" if folders and name.name in ("1", "2") else _PART_OF_MATCH.sub("", name.name)
    found = read_label_file(labels)
    return LabelledRecording(
        match="/".join(filter(None, [*folders, stem])) or root.resolve().name,
        name=name.as_posix(),
        media=media,
        transcript=transcript,
        labels=tuple(found.labels),
        bad_clips=tuple(found.bad_clips),
        typed=True,
        split=next((_SPLITS[part.lower()] for part in name.parent.parts if part.lower() in _SPLITS), None),
    )


def _relabelled(recordings: Sequence[LabelledRecording], wanted: set[str]) -> tuple[LabelledRecording, ...]:
    _check_known(wanted, {label.name for one in recordings for label in one.labels if label.name}, "label")
    return tuple(
        replace(
            one,
            labels=tuple(replace(it, highlight=label_key(it.name or "") in wanted) for it in one.labels),
        )
        for one in recordings
    )


def _clips(root: Path, files: list[Path], wanted: set[str]) -> tuple[Clip, ...]:
    paths = [
        file
        for file in files
        if file.parent != root and (_MEDIA.fullmatch(file.suffix) or file.suffix.lower() in STILL_SUFFIXES)
    ]
    folders = {file.parent.name for file in paths}
    _check_known(wanted, folders, "folder")
    wanted = wanted or set(_HIGHLIGHT_FOLDERS)
    clips = tuple(
        Clip(file, label_key(file.parent.name) in wanted, file.parent.parent.relative_to(root).as_posix())
        for file in paths
    )
    if not any(clip.highlight for clip in clips):
        raise InvalidInput(
            f"{root} holds no labelled data: expected SoccerNet's Labels-v2.json, recordings each beside "
            "a CSV of the same name, or clips in folders named `highlight` and `other` "
            "(name other folders with --highlight)"
        )
    return clips


def _check_known(wanted: set[str], names: set[str], kind: str) -> None:
    if unknown := wanted - set(map(label_key, names)):
        raise InvalidInput(
            f"no {kind} is named {min(unknown)!r}: the data has {', '.join(sorted(names)[:40])}"
        )
