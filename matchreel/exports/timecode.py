"""SMPTE timecode at any rate. OpenTimelineIO's stops at 60 frames a second."""

import re
from dataclasses import dataclass
from fractions import Fraction

_DAY_S = 24 * 3600


@dataclass(frozen=True)
class Timebase:
    rate: Fraction
    drop_frame: bool = False

    @property
    def nominal(self) -> int:
        """The frames in one second of timecode: 30 at 29.97."""
        return round(self.rate)

    @property
    def is_ntsc(self) -> bool:
        return self.rate == Fraction(1000 * self.nominal, 1001)

    @property
    def is_countable(self) -> bool:
        return self.is_ntsc or self.rate == self.nominal

    @property
    def can_drop_frames(self) -> bool:
        return self.is_ntsc and self.nominal % 30 == 0

    def label(self, frame: int) -> str:
        dropped = self._dropped(self.drop_frame)
        tens, into_ten = divmod(frame, 600 * self.nominal - 9 * dropped)
        minutes = max(into_ten - dropped, 0) // (60 * self.nominal - dropped)
        seconds, frames = divmod(frame + dropped * (9 * tens + minutes), self.nominal)
        seconds %= _DAY_S
        clock = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
        return f"{clock}{';' if self.drop_frame else ':'}{frames:02}"

    def frame(self, label: str, labelled_at: int) -> int:
        """The frame that bears the label, whose last field counts `labelled_at` to the second."""
        hours, minutes, seconds, frames = map(int, re.findall(r"\d+", label))
        minutes += 60 * hours
        frames = min(frames * self.nominal // labelled_at, self.nominal - 1)
        dropped = self._dropped(is_drop_frame(label)) * (minutes - minutes // 10)
        return (60 * minutes + seconds) * self.nominal + frames - dropped

    def _dropped(self, dropping: bool) -> int:
        """The labels left out at the start of each minute but every tenth."""
        return self.nominal // 15 if dropping and self.can_drop_frames else 0


def is_drop_frame(label: str) -> bool:
    return label.count(":") < 3
