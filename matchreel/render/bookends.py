"""What a reel opens and closes on: a brand's own clips, and a title card."""

from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import Self

from matchreel.errors import InvalidInput
from matchreel.media.frames import picture_length_s
from matchreel.media.probe import probe
from matchreel.media.source import Source
from matchreel.render.brand import Brand, check_clip_length
from matchreel.render.cuts import Cut
from matchreel.render.footage import Footage
from matchreel.render.options import ReelOptions
from matchreel.render.scenes import Scene
from matchreel.render.sound import read_sound
from matchreel.render.takes import Take

_CARD_S = 2


@dataclass(frozen=True)
class Bookends:
    opening: Footage | None = None
    title: str | None = None
    closing: Footage | None = None

    @classmethod
    def of(cls, brand: Brand | None, title: str | None) -> Self:
        brand = brand or Brand()
        return cls(_footage(brand.opening), title, _footage(brand.closing))

    def taken_from(self, options: ReelOptions) -> ReelOptions:
        """With the time that is left for the cuts."""
        own_s = sum(it.duration_s for it in (self.opening, self.closing) if it) + _CARD_S * bool(self.title)
        if options.seconds - own_s < 1:
            raise InvalidInput(
                f"the title card and the brand's clips take {own_s:.1f} s, so allow a longer reel"
            )
        return options.model_copy(update={"seconds": options.seconds - own_s})

    def around(self, scenes: list[Scene], scratch: Path) -> list[Scene]:
        first = scenes[0].take
        if not first.footage.info.video:
            return scenes
        rate = first.footage.rate
        card = (
            [Scene(replace(first, count=int(_CARD_S * rate), sound=None), card=self.title)]
            if self.title
            else []
        )
        opening = [_scene(self.opening, rate, scratch / "opening.raw")] if self.opening else []
        closing = [_scene(self.closing, rate, scratch / "closing.raw")] if self.closing else []
        return [*opening, *card, *scenes, *closing]


def _footage(path: Path | None) -> Footage | None:
    if path is None:
        return None
    info = probe(source := Source.from_path(path))
    duration_s = picture_length_s(source, info) if info.video else 0
    check_clip_length(source.name, duration_s or None)  # Its index may have said otherwise.
    return Footage(source, info, info.tracks_to_hear(None), duration_s)


def _scene(footage: Footage, rate: Fraction, sound_path: Path) -> Scene:
    footage = replace(footage, shared_rate=rate)
    count = max(footage.frame_count, 1)
    start_s, end_s = footage.time_of(0), footage.time_of(count)
    cut = Cut(start_s=start_s, end_s=end_s, peak_s=start_s, score=0, event=None, highlights=())
    return Scene(
        Take(
            footage,
            cut,
            0,
            count,
            read_sound(footage, start_s, end_s, sound_path) if footage.tracks else None,
        )
    )
