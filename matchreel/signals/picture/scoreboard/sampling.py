"""A match's picture as one run of stills, so that a bug, its score and its clock carry on across files."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from matchreel.media.source import Source
from matchreel.media.stills import Image, Still, key_frame_interval_s, still_size, stills
from matchreel.signals.stage import RecordedFile


@dataclass(frozen=True)
class Picture:
    files: Sequence[tuple[Source, RecordedFile]]

    @property
    def duration_s(self) -> float:
        return self.files[-1][1].end_s

    def key_frame_interval_s(self) -> float:
        keys = (it.duration_s / key_frame_interval_s(source, it.info) for source, it in self.files)
        return self.duration_s / sum(keys)

    def stills(
        self, spacing_s: float, *, key_frames_only: bool, between_s: tuple[float, float] | None = None
    ) -> Iterator[Still]:
        from_s, until_s = between_s or (0, self.duration_s)
        for source, file in self.files:
            own_s = round(max(from_s - file.start_s, 0), 3), round(min(until_s, file.end_s) - file.start_s, 3)
            if own_s[0] >= own_s[1]:
                continue
            for still in stills(
                source, file.info, spacing_s, key_frames_only=key_frames_only, between_s=between_s and own_s
            ):
                yield Still(round(file.start_s + still.time_s, 3), self._fitted(still.image))

    def _fitted(self, image: Image) -> Image:
        if len(self.files) == 1 or image.shape[::-1] == self._size:
            return image
        return np.asarray(cv2.resize(image, self._size, interpolation=cv2.INTER_CUBIC), np.uint8)

    @cached_property
    def _size(self) -> tuple[int, int]:
        """The width and height of the largest file's stills."""
        return max((still_size(it.info) for _, it in self.files), key=lambda size: size[1])
