"""A stream's chat: TwitchDownloader's JSON, yt-dlp's live chat, or a table."""

import codecs
import json
import re
import tempfile
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, Self

import ijson
from pydantic import BaseModel, Field

from matchreel.core.tables import each_record
from matchreel.core.text import decode_text
from matchreel.core.times import parse_time
from matchreel.errors import InvalidInput, LimitExceeded
from matchreel.media.source import Source, content_digest
from matchreel.settings import get_settings

MAX_CHAT_BYTES = 1_000_000_000
MAX_TABLE_BYTES = 100_000_000
MAX_MESSAGES = 3_000_000

_OPENING_BYTES = _LONGEST_LINE_BYTES = 1_000_000
_LATE_S = 600
_YOUTUBE = re.compile(rb'"replayChatItemAction"\s*:')
_TWITCH = re.compile(rb'"content_offset_seconds"\s*:|"comments"\s*:\s*\[\s*\]')
_YOUTUBE_MESSAGES = ("liveChatTextMessageRenderer", "liveChatPaidMessageRenderer")
_HEADINGS = {
    "seconds": ("seconds", "time", "time in seconds", "offset", "second", "sec", "secs", "timestamp"),
    "user": ("user", "user name", "username", "user id", "author", "name"),
    "text": ("text", "message", "body", "comment", "msg"),
}


class Message(NamedTuple):
    time_s: float
    user: str | None
    text: str


class ChatFile(BaseModel):
    """A chat that comes beside a recording."""

    version: str
    """Changes whenever its content does. Only this goes into a cache key."""
    source: Source = Field(exclude=True)

    @classmethod
    def from_path(cls, path: str | Path) -> Self:
        source = Source.from_path(path)
        check_chat_size(source.name, Path(source.location).stat().st_size)
        with closing(read_chat(source)) as messages:
            next(messages)  # A wrong file is refused before the recording is decoded.
        return cls(version=content_digest(Path(source.location)), source=source)


def is_chat(source: Source) -> bool:
    """For a file that may as well be a transcript of the commentary."""
    if source.name.lower().endswith((".csv", ".tsv")):
        return True
    opening = source.read(_OPENING_BYTES)
    return bool(_YOUTUBE.search(opening) or _TWITCH.search(opening))


def check_chat_size(name: str, size_bytes: int) -> None:
    if size_bytes > MAX_CHAT_BYTES:
        raise LimitExceeded(f"{name} is over {MAX_CHAT_BYTES // 10**9} GB, the limit for a chat")


def read_chat(source: Source) -> Generator[Message]:
    """At least one message, in the file's order, without those from before the recording began."""
    name, count, limit_s = source.name, 0, get_settings().max_duration_s
    with _opened(source) as file:
        opening = file.read(_OPENING_BYTES)
        if opening.startswith((b"\x1f\x8b", b"PK\x03\x04")):
            raise InvalidInput(f"{name} is compressed: unpack it first")
        read = _youtube if _YOUTUBE.search(opening) else _twitch if _TWITCH.search(opening) else _table
        file.seek(len(codecs.BOM_UTF8) * opening.startswith(codecs.BOM_UTF8))
        for message in read(file, name):
            if not message.time_s >= 0:
                continue
            if message.time_s > limit_s:
                raise LimitExceeded(
                    f"{name} has a message at {message.time_s:.0f} s, past the limit of {limit_s / 3600:g} "
                    "hours: times must be seconds from the start of the recording"
                )
            if (count := count + 1) > MAX_MESSAGES:
                raise LimitExceeded(f"{name} has over {MAX_MESSAGES:,} messages, the limit for a chat")
            yield message
    if not count:
        raise InvalidInput(f"{name} has no chat messages in it")


@contextmanager
def _opened(source: Source) -> Iterator[IO[bytes]]:
    if not source.is_remote:
        check_chat_size(source.name, Path(source.location).stat().st_size)
        with Path(source.location).open("rb") as file:
            yield file
        return
    remote = source.remote_file()
    with tempfile.TemporaryFile() as copy, closing(remote.blocks(0)) as blocks:
        for block in blocks:
            check_chat_size(source.name, remote.size or copy.tell())
            copy.write(block)
        copy.seek(0)
        yield copy


def _twitch(file: IO[bytes], name: str) -> Iterator[Message]:
    """In a trimmed download, times still count from the start of the whole video."""
    beginning = file.tell()
    try:
        video = next(ijson.items(file, "video", use_float=True), None) or {}
        start_s = max(float(video.get("start") or 0), 0)
        file.seek(beginning)
        for comment in ijson.items(file, "comments.item", use_float=True):
            # A deleted account's messages have no commenter.
            who, said = comment.get("commenter") or {}, comment.get("message") or {}
            yield Message(
                float(comment["content_offset_seconds"]) - start_s,
                str(who.get("name") or who.get("display_name") or "") or None,
                str(said.get("body") or ""),
            )
    except (ijson.JSONError, UnicodeDecodeError) as error:
        raise InvalidInput(f"{name} is cut short, or is not valid JSON: download it again") from error
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError) as error:
        raise InvalidInput(f"{name} has a comment that is not as TwitchDownloader writes them") from error


def _youtube(file: IO[bytes], name: str) -> Iterator[Message]:
    for number, line in enumerate(iter(partial(file.readline, _LONGEST_LINE_BYTES), b""), start=1):
        try:
            messages = _youtube_messages(json.loads(line)) if line.strip() else []
        except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
            if number > 1 and not line.endswith(b"\n") and not file.read(1):
                return  # A live download that was stopped ends in half a line.
            raise InvalidInput(f"{name}, line {number}: it is not as yt-dlp writes a live chat") from error
        yield from messages


def _youtube_messages(line: Any) -> list[Message]:
    replay = line.get("replayChatItemAction") or {}
    # A replay has the time inside the action, and a live download beside it.
    time_s = int(replay.get("videoOffsetTimeMsec") or line.get("videoOffsetTimeMsec") or 0) / 1000
    items = (action.get("addChatItemAction", {}).get("item", {}) for action in replay.get("actions", ()))
    return [
        Message(
            time_s,
            str(it.get("authorExternalChannelId") or it.get("authorName", {}).get("simpleText") or "")
            or None,
            "".join(map(_youtube_text, it.get("message", {}).get("runs", ()))),
        )
        for item in items
        for kind in _YOUTUBE_MESSAGES
        # All that was said in the waiting room is given the time 0.
        if time_s and (it := item.get(kind))
    ]


def _youtube_text(run: Any) -> str:
    if emoji := run.get("emoji"):
        names = emoji.get("shortcuts") if emoji.get("isCustomEmoji") else None
        return f" {names[0] if names else emoji.get('emojiId', '')} "
    return str(run.get("text", ""))


def _table(file: IO[bytes], name: str) -> Iterator[Message]:
    if file.seek(0, 2) > MAX_TABLE_BYTES:
        raise LimitExceeded(f"{name} is over {MAX_TABLE_BYTES // 10**6} MB, the limit for a chat as a table")
    file.seek(0)
    has_text, has_decimal_point, time_s = False, False, 0.0
    for place, fields in each_record(decode_text(file.read(), name), name, _HEADINGS, ("seconds",)):
        typed, has_text = fields.get("seconds", ""), has_text or "text" in fields
        try:
            # Where times have had no decimal point, `1.002` after `998` is no step back to the start.
            point_may_group = not has_decimal_point and time_s > _LATE_S
            time_s = parse_time(typed.removeprefix("-"), point_may_group=point_may_group)
        except ValueError as error:
            raise InvalidInput(f"{name}, {place}: {error if typed else 'it has no time'}") from error
        has_decimal_point = has_decimal_point or ("." in typed and "," not in typed)
        time_s *= -1 if typed.startswith("-") else 1
        yield Message(time_s, fields.get("user"), fields.get("text", ""))
    if not has_text:
        raise InvalidInput(f"{name} has no chat messages in it: a chat's columns are seconds, user and text")
