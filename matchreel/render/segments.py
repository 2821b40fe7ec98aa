"""Encodes a scene's picture as segments of a few seconds, each to an exact number of frames.

Their borders lie on the recording's own grid, and each is kept under a name that says all that it shows.
So when a cut's edge moves or a caption changes, only the segments there are encoded again.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched, groupby, pairwise
from pathlib import Path

import numpy as np

from matchreel.core.progress import OnProgress
from matchreel.core.text import clock
from matchreel.errors import UnreadableMedia
from matchreel.media.streams import Stream
from matchreel.render.encoding import H264, encode, joinable, part_of
from matchreel.render.graphics import Graphics, Text
from matchreel.render.picture import Framing, finished, input_options, progressive, steady
from matchreel.render.scenes import Scene
from matchreel.render.shots import Places, crop_edges, cropped
from matchreel.settings import get_settings

_SEGMENT_S = 2
# The encoder gives a run of very few frames other decoding times, which would clash at the join.
_FEWEST_FRAMES = 6
_HEADERS_BYTES = 600
_KEPT_AT_ONCE = 10


@dataclass(frozen=True)
class Picture:
    """A scene's frames are counted from its first."""

    scene: Scene
    framing: Framing
    graphics: Graphics | None
    texts: Sequence[Text]
    folder: Path

    @property
    def segments(self) -> list[tuple[int, int]]:
        take = self.scene.take
        borders = range(-take.first % self._step, take.count - _FEWEST_FRAMES + 1, self._step)
        inner = [] if self.scene.card else [it for it in borders if it >= _FEWEST_FRAMES]
        return list(pairwise([0, *inner, take.count]))

    def path_of(self, segment: tuple[int, int]) -> Path:
        return self.folder / f"{self.segments.index(segment)}.mp4"

    def make(self, on_progress: OnProgress) -> None:
        """Leaves every segment at its path."""
        self.folder.mkdir()
        take, footage = self.scene.take, self.scene.take.footage
        video = footage.video_at(take.cut.peak_s)
        follows = self.framing.crops
        edges = (
            crop_edges(footage, self.framing, take.first, take.count) if follows else np.zeros(0, np.int32)
        )
        look = (H264, footage.rate, video["index"], self.framing, self.graphics and self.graphics.name)
        names = {
            (first, end): (
                look,
                take.first + first,
                end - first,
                edges[first:end].tobytes(),
                self._texts(first, end),
            )
            for first, end in self.segments
        }
        for segment, name in names.items():
            if content := footage.cache.get(name):
                self.path_of(segment).write_bytes(content)
        for is_made, group in groupby(self.segments, lambda segment: self.path_of(segment).exists()):
            if not is_made:
                run = list(group)
                self._encode(
                    run, video, edges, part_of(on_progress, run[0][0] / take.count, run[-1][1] / take.count)
                )
                for some in batched(run, _KEPT_AT_ONCE, strict=False):
                    footage.cache.put(*((names[it], self.path_of(it).read_bytes()) for it in some))
        on_progress(1)

    @property
    def _step(self) -> int:
        return round(_SEGMENT_S * self.scene.take.footage.rate)

    def _texts(self, first: int, end: int) -> list[Text]:
        """Those shown in a stretch, counted from its start."""
        shown = (it for it in self.texts if max(it.first, first) < min(it.end, end))
        return [it._replace(first=max(it.first, first) - first, end=min(it.end, end) - first) for it in shown]

    def _encode(
        self, run: Sequence[tuple[int, int]], video: Stream, edges: Places, on_progress: OnProgress
    ) -> None:
        take, footage, (first, _), (_, end) = self.scene.take, self.scene.take.footage, run[0], run[-1]
        rate, start_s = footage.rate, footage.time_of(take.first + first)
        decoded = footage.picture(start_s, video, **input_options(video))
        frames = steady(progressive(decoded, video, self.framing), rate)
        if self.framing.crops:
            frames = cropped(frames, edges[first:end], self.framing, float(rate), self.folder)
        frames = finished(frames, video, self.framing)
        if self.graphics:
            is_card = bool(self.scene.card)
            frames = self.graphics.card_ground(frames) if is_card else frames
            frames = self.graphics.drawn(frames, self._texts(first, end), rate, self.folder, is_card=is_card)
        options = H264 | joinable(rate) | {"vframes": end - first, "threads": get_settings().threads}
        dividing = {
            "force_key_frames": f"expr:not(mod(n+{take.first + first},{self._step}))",
            "format": "segment",
            "segment_frames": ",".join(str(until - first) for _, until in run),
            "segment_start_number": self.segments.index(run[0]),
            "segment_format_options": f"video_track_timescale={options.pop('video_track_timescale')}",
            "reset_timestamps": 1,
            "avoid_negative_ts": "disabled",
        }
        output = frames.output("%d.mp4", **options, **dividing)
        encode(output, footage.source, float((end - first) / rate), on_progress, cwd=self.folder)
        last = self.path_of(run[-1])
        if not last.exists() or last.stat().st_size < _HEADERS_BYTES:
            raise UnreadableMedia(
                f"{footage.source.name} has no picture at {clock(max(start_s - footage.start_s, 0))}"
            )
