"""HLS playlists and their segments (RFC 8216). ffmpeg sees none, so it opens nothing that one names."""

from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from urllib.parse import urljoin

import m3u8
from cryptography.hazmat.primitives import ciphers, padding

from matchreel.errors import InvalidInput, LimitExceeded, UnreadableMedia
from matchreel.media.remote import TIMEOUT_S
from matchreel.media.source import Source
from matchreel.media.web import Dial, WebFile, file_name, is_url

_MAX_PLAYLIST_BYTES, _MAX_SEGMENTS = 50_000_000, 200_000
_MAX_HEADER_BYTES, _KEY_BYTES = 10_000_000, 16


@dataclass(frozen=True)
class Resource:
    address: str
    """A URL, or an absolute path where a local playlist names a local file."""
    start: int = 0
    length: int | None = None


@dataclass(frozen=True)
class Segment:
    number: int
    """Its media sequence number."""
    duration_s: float
    media: Resource | None
    """None where the playlist marks a gap."""
    starts_over: bool = False
    """Whether timestamps, and maybe the format, break off before it."""
    header: Resource | None = None
    """What must come before it: a fragmented MP4's initialisation section."""
    key: tuple[str, bytes] | None = None
    """The address of its AES-128 key, and the initialisation vector."""


@dataclass(frozen=True)
class Playlist:
    address: str
    """Read this again for a live one's new segments."""
    segments: list[Segment]
    is_finished: bool
    target_duration_s: float
    version: str | None


def is_playlist(start: bytes) -> bool:
    return start.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(b"#EXTM3U")


class PlaylistReader:
    def __init__(self, dial: Dial | None = None, timeout_s: float = TIMEOUT_S) -> None:
        self._web_file = partial(WebFile, dial=dial, timeout_s=timeout_s)
        self._key = lru_cache(maxsize=8)(lambda address: self._open(address).read(_KEY_BYTES + 1))

    def tracks(self, address: str) -> list[Playlist]:
        """A media playlist alone. Of a master, its best variant, and that one's sound if it lies apart."""
        parsed, base, version = self._parse(address)
        if not (variants := parsed["playlists"]):
            return [_media_playlist(parsed, address, base, version)]
        best = max(
            variants,
            key=lambda it: ("resolution" in it["stream_info"], it["stream_info"].get("bandwidth", 0)),
        )
        group = ("AUDIO", best["stream_info"].get("audio"))
        sounds = [it for it in parsed["media"] if (it.get("type"), it.get("group_id")) == group]
        sound: dict[str, Any] = max(sounds, key=lambda it: it.get("default") == "YES", default={})
        uris = dict.fromkeys(filter(None, (best["uri"], sound.get("uri"))))
        return [self.playlist(_resolve(base, uri)) for uri in uris]

    def playlist(self, address: str) -> Playlist:
        parsed, base, version = self._parse(address)
        if parsed["playlists"]:
            raise UnreadableMedia(f"{_name(address)} is a master playlist inside another")
        return _media_playlist(parsed, address, base, version)

    def header(self, segment: Segment) -> bytes:
        if segment.header is None:
            return b""
        content = b""
        for block in self._blocks(segment.header):
            if len(content := content + block) > _MAX_HEADER_BYTES:
                raise LimitExceeded(f"{_name(segment.header.address)} is too large to open a stream")
        # A key covers it only if it was named first, and the parser does not keep that order.
        is_clear = content[4:8] == b"ftyp" or content[:189:188] == b"GG"
        return content if is_clear else b"".join(self._decrypted(iter([content]), segment))

    def media(self, segment: Segment) -> Iterator[bytes]:
        """In the clear, and without its header."""
        return self._decrypted(self._blocks(segment.media), segment) if segment.media else iter(())

    def _decrypted(self, blocks: Iterator[bytes], segment: Segment) -> Iterator[bytes]:
        if segment.key is None:
            yield from blocks
            return
        address, vector = segment.key
        try:
            key = ciphers.algorithms.AES128(self._key(address))
            decrypt, unpad = (
                ciphers.Cipher(key, ciphers.modes.CBC(vector)).decryptor(),
                padding.PKCS7(128).unpadder(),
            )
            for block in blocks:
                yield unpad.update(decrypt.update(block))
            yield unpad.update(decrypt.finalize()) + unpad.finalize()
        except ValueError as error:
            raise UnreadableMedia(
                f"the key {_name(address)} does not open segment {segment.number}"
            ) from error

    def _open(self, address: str) -> WebFile | Source:
        return self._web_file(address) if is_url(address) else Source.from_path(address)

    def _blocks(self, resource: Resource) -> Iterator[bytes]:
        left = resource.length
        if is_url(resource.address):
            last_byte = None if left is None else resource.start + left - 1
            blocks = self._web_file(resource.address, last_byte=last_byte).blocks(resource.start)
        else:
            blocks = _file_blocks(Source.from_path(resource.address), resource.start)
        with closing(blocks):
            for block in blocks:
                yield block[:left]
                if left is not None and (left := left - len(block)) <= 0:
                    return
        if left:
            raise UnreadableMedia(f"{_name(resource.address)} is shorter than its playlist says")

    def _parse(self, address: str) -> tuple[dict[str, Any], str, str | None]:
        """Its tags, the address that its own are relative to, and its version."""
        content = (file := self._open(address)).read(_MAX_PLAYLIST_BYTES + 1)
        if not is_playlist(content):
            raise UnreadableMedia(f"{_name(address)} is not an HLS playlist")
        if len(content) > _MAX_PLAYLIST_BYTES or content.count(b"#EXTINF") > _MAX_SEGMENTS:
            raise LimitExceeded(
                f"a playlist may have {_MAX_PLAYLIST_BYTES // 10**6} MB and {_MAX_SEGMENTS:,} segments"
            )
        try:
            parsed = m3u8.parse(content.decode("utf-8-sig"))
        except (ValueError, LookupError) as error:
            raise UnreadableMedia(f"{_name(address)} is a damaged playlist") from error
        return (
            (parsed, file.address, file.version)
            if isinstance(file, WebFile)
            else (parsed, file.location, None)
        )


def _media_playlist(parsed: dict[str, Any], address: str, base: str, version: str | None) -> Playlist:
    segments, previous = list[Segment](), None
    try:
        for number, tags in enumerate(
            (it for it in parsed["segments"] if "uri" in it), parsed["media_sequence"]
        ):
            previous = media = _resource(base, tags, previous)
            header = _resource(base, tags["init_section"], None) if "init_section" in tags else None
            starts_over = tags["discontinuity"] or bool(segments and header != segments[-1].header)
            key = _key(base, tags.get("key"), number)
            if not 0 <= tags["duration"] < 1e9:
                raise ValueError
            segments.append(
                Segment(
                    number, tags["duration"], None if tags["gap_tag"] else media, starts_over, header, key
                )
            )
    except (ValueError, LookupError, OverflowError) as error:
        raise UnreadableMedia(f"{_name(address)} is a damaged playlist") from error
    is_finished = parsed["is_endlist"] or parsed["playlist_type"] == "vod"
    return Playlist(address, segments, is_finished, parsed.get("targetduration", 6), version)


def _resource(base: str, tags: dict[str, Any], previous: Resource | None) -> Resource:
    address = _resolve(base, tags["uri"])
    if not tags.get("byterange"):
        return Resource(address)
    length, _, start = tags["byterange"].partition("@")
    follows_on = previous.start + (previous.length or 0) if previous else 0
    if int(length) <= 0 or int(start or 0) < 0:
        raise ValueError
    return Resource(address, int(start or follows_on), int(length))


def _key(base: str, tags: dict[str, str] | None, number: int) -> tuple[str, bytes] | None:
    if tags is None or tags["method"] == "NONE":
        return None
    if tags["method"] != "AES-128" or tags.get("keyformat", "identity") != "identity":
        raise InvalidInput(f"{_name(base)} is protected by DRM, or by encryption other than AES-128")
    return _resolve(base, tags["uri"]), (int(tags["iv"], 16) if "iv" in tags else number).to_bytes(_KEY_BYTES)


def _resolve(base: str, uri: str) -> str:
    if not is_url(base):
        return uri if is_url(uri) else str(Path(base).parent / uri)
    if not is_url(address := urljoin(base, uri)):
        raise InvalidInput(
            f"{_name(base)} names a file that is not on the web, which a remote playlist may not"
        )
    return address


def _name(address: str) -> str:
    return file_name(address) if is_url(address) else Path(address).name


def _file_blocks(source: Source, start: int) -> Generator[bytes]:
    with Path(source.location).open("rb") as file:
        file.seek(start)
        yield from iter(partial(file.read, 1 << 20), b"")
