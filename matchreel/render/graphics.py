"""Where a video's captions, titles, score and logo go, and how they are drawn."""

import hashlib
import io
import math
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, Literal, NamedTuple

import ffmpeg

from matchreel.errors import InvalidInput
from matchreel.render.brand import Brand
from matchreel.render.encoding import require_filter
from matchreel.render.lettering import (
    Font,
    as_bt601,
    ass_colour,
    columns,
    marked_up,
    read_font,
    readable_on,
    shortened,
)
from matchreel.render.picture import Size

Kind = Literal["caption", "title", "score", "card"]

# Sizes are shares of the picture's shorter side.
_SIZES = {"caption": 0.062, "title": 0.054, "score": 0.044, "card": 0.1}
_UPRIGHT = 1.15
"""Text is larger there, as the shorter side is then a phone's."""
_LOGO, _CARD_LOGO = (0.2, 0.11), (0.45, 0.24)
_MARGIN = 0.05
# Phone apps cover these shares of an upright video with their own buttons and text.
_COVERED_TOP, _COVERED_FOOT, _COVERED_SIDE = 0.14, 0.25, 0.12
# A broadcaster's own graphics lie above this, and a crop may keep a part of them.
_UNDER_THE_BUG = 0.13
_BANNER_MARGIN = 0.014
_SMALLEST_TITLE, _SMALLEST_IN_A_BANNER = 0.7, 0.6
"""A long one shrinks so far before it is shortened, since it ends with the player's name."""
_COLUMN = 0.56
"""A letter's width, for its size."""
_MOST_LINES = {"title": 2, "score": 1, "card": 6}
_MOST_LOGO_PIXELS = 40_000_000
_SCRIPT, _LOGO_FILE, _FONTS = "graphics.ass", "logo.png", "fonts"


class Text(NamedTuple):
    first: int
    end: int
    """The frame after its last."""
    kind: Kind
    markup: str


class _Logo(NamedTuple):
    png: bytes
    left: int
    top: int


class Graphics:
    """Those of one video."""

    def __init__(
        self, canvas: Size, brand: Brand | None, *, has_captions: bool, reshaped: bool = False
    ) -> None:
        self._canvas, self._look = canvas, brand or Brand()
        (width, height), look = canvas, self._look
        self._font = read_font(look.font) if look.font else Font()
        unit, self._is_wide, is_upright = min(canvas), width > 1.1 * height, height > 1.5 * width
        self._side = _MARGIN * unit
        self._top = height * (_COVERED_TOP if is_upright else _MARGIN if self._is_wide else _UNDER_THE_BUG)
        self._foot = height * (_COVERED_FOOT if is_upright else 0.06)
        self._sizes = {kind: share * unit * (_UPRIGHT if is_upright else 1) for kind, share in _SIZES.items()}
        self._sizes["caption"] *= look.caption_size
        self._inset = _COVERED_SIDE * width if is_upright else self._side
        self._caption_lines = 1 if self._is_wide else 2
        self._above_captions = self._foot + has_captions * 1.2 * self._caption_lines * self._sizes["caption"]
        # A banner holds the text clear of the play, and hides the stump of the bug. On a phone, the app does.
        self._banner = 0
        if brand and reshaped and not is_upright:
            rows = 1.34 * (self._sizes["score"] + self._sizes["title"])
            self._banner = 2 * round(max(self._top, rows + 2 * _BANNER_MARGIN * unit) / 2)
            self._top = (self._banner - rows) / 2
        self._logos = {is_card: self._logo(look.logo, is_card) for is_card in (False, True) if look.logo}
        beside = self._side + (_LOGO[0] + 0.04) * unit * (look.logo is not None)
        is_left = look.logo_corner == "top-left" and not self._is_wide
        header = (beside, self._side) if is_left else (self._side, beside)
        self._margins = dict.fromkeys(("caption", "card"), (self._inset, self._inset))
        self._margins |= dict.fromkeys(("title", "score"), (header[0] + 0.014 * unit, header[1]))
        self._header = self._styles()
        files = (look.font.read_bytes() if look.font else b"", *(it.png for it in self._logos.values()))
        places = [(logo.left, logo.top) for logo in self._logos.values()]
        self.name = (
            self._header,
            look.colour,
            self._banner,
            places,
            hashlib.sha256(b"".join(files)).hexdigest(),
        )
        """Differs for any other look."""

    @property
    def phrase_columns(self) -> int:
        """Of a caption, which then keeps to its lines."""
        return round((1 + 0.8 * (self._caption_lines - 1)) * self._line_columns("caption"))

    def markup(self, kind: Kind, text: str) -> str:
        width, zoom = self._line_columns(kind), 1.0
        if kind == "title":
            least = _SMALLEST_IN_A_BANNER if self._banner else _SMALLEST_TITLE
            zoom = min(max(width / max(columns(text), 1), least), 1)
            width = int(width / zoom)
        text = shortened(text, _MOST_LINES[kind] * width) if kind in _MOST_LINES else text
        return f"{{\\fs{zoom * self._sizes[kind]:.1f}}}" * (zoom < 1) + marked_up(text, self._font, width)

    def score_markup(self, minute: str, score: str) -> str:
        """Side by side, the minute on the accent."""
        accent = f"\\1c{ass_colour(readable_on(self._look.accent))}&\\3c{ass_colour(self._look.accent)}&"
        chips = [(f"{{{accent}}}", minute), ("{\\r}", score)]
        return "\\h".join(f"{tag}\\h{self.markup('score', text)}\\h" for tag, text in chips if text)

    def card_ground(self, frames: Any) -> Any:
        """The first frame, held, as a blur under the brand's colour."""
        held = frames.filter("trim", end_frame=1).filter("gblur", sigma=min(self._canvas) / 40, steps=2)
        held = held.filter("drawbox", color=f"{as_bt601(self._look.colour)}@0.85", t="fill")
        return held.filter("tpad", stop=-1, stop_mode="clone")

    def drawn(
        self, frames: Any, texts: Sequence[Text], rate: Fraction, scratch: Path, *, is_card: bool
    ) -> Any:
        """ffmpeg must run in `scratch`."""
        if self._banner and not is_card:
            frames = frames.filter("drawbox", h=self._banner, color=as_bt601(self._look.colour), t="fill")
        if logo := self._logos.get(is_card):
            (scratch / _LOGO_FILE).write_bytes(logo.png)
            picture = ffmpeg.input(_LOGO_FILE).filter("scale", out_color_matrix="bt709", out_range="tv")
            frames = ffmpeg.filter(
                [frames, picture.filter("format", "yuva420p")], "overlay", logo.left, logo.top
            )
        if not texts:
            return frames
        require_filter("ass", "drawing text", "libass")
        (scratch / _FONTS).mkdir(exist_ok=True)
        if self._look.font and not (link := scratch / _FONTS / "brand").exists():
            link.symlink_to(self._look.font.absolute())
        events = (
            f"Dialogue: {layer},{_time(it.first / rate)},{_time(it.end / rate)},{it.kind},{it.markup}\n"
            for layer, it in enumerate(texts)  # libass would move apart texts that touch in one layer.
        )
        (scratch / _SCRIPT).write_text(self._header + "".join(events), encoding="utf-8")
        return frames.filter("ass", filename=_SCRIPT, fontsdir=_FONTS, shaping="complex")

    def _line_columns(self, kind: Kind) -> int:
        return max(int((self._canvas[0] - sum(self._margins[kind])) / (_COLUMN * self._sizes[kind])), 4)

    def _styles(self) -> str:
        look, sizes, (width, height) = self._look, self._sizes, self._canvas
        ink, row = look.text_colour or readable_on(look.colour), 1.34 * sizes["score"] + 0.17 * sizes["title"]
        # In a wide picture the broadcaster's own bug is at the top. Alignments are laid out as a keypad.
        corner, edge = (1, self._above_captions + 0.01 * height) if self._is_wide else (7, self._top)
        is_boxed = look.caption_style == "box"
        around = look.colour if is_boxed else readable_on(look.caption_colour)
        card_alignment, card_margin = (8, 0.47 * height) if self._logos else (5, 0.0)
        styles: dict[str, tuple[str, str, int, float, int, float]] = {
            "caption": (
                look.caption_colour,
                around,
                3 if is_boxed else 1,
                0.14 if is_boxed else 0.08,
                2,
                self._foot,
            ),
            "score": (ink, look.colour, 3, 0.17, corner, edge + 0.17 * sizes["score"]),
            "title": (
                *((ink, look.colour) if self._banner else (look.colour, ink)),
                3,
                0.17,
                corner,
                edge + row,
            ),
            "card": (ink, look.colour, 1, 0, card_alignment, card_margin),
        }
        lines = (
            f"Style: {kind},{self._font.family},{sizes[kind]:.2f},{ass_colour(fill)},{ass_colour(border)},"
            f"{-self._font.is_bold},{border_style},{share * sizes[kind]:.2f},{alignment},"
            # An encoding of -1 lets the text choose its direction.
            f"{self._margins[kind][0]:.0f},{self._margins[kind][1]:.0f},{margin:.0f},"
            f"{1 if kind == 'score' else -1}\n"
            for kind, (fill, border, border_style, share, alignment, margin) in styles.items()
        )
        return (
            f"[Script Info]\nScriptType: v4.00+\nPlayResX: {width}\nPlayResY: {height}\n"
            "ScaledBorderAndShadow: yes\nKerning: yes\nYCbCr Matrix: TV.601\n"
            "[V4+ Styles]\nFormat: Name,Fontname,Fontsize,PrimaryColour,OutlineColour,Bold,BorderStyle,"
            f"Outline,Alignment,MarginL,MarginR,MarginV,Encoding\n{''.join(lines)}"
            "[Events]\nFormat: Layer,Start,End,Style,Text\n"
        )

    def _logo(self, path: Path, is_card: bool) -> _Logo:
        from PIL import Image, ImageOps

        width, height = self._canvas
        room_x, room_y = (share * min(width, height) for share in (_CARD_LOGO if is_card else _LOGO))
        try:
            with Image.open(path, formats=("PNG", "JPEG", "WEBP")) as opened:
                if math.prod(opened.size) > _MOST_LOGO_PIXELS:
                    raise ValueError("it has over 40 million pixels")
                image = ImageOps.exif_transpose(opened).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            raise InvalidInput(f"cannot read the brand's logo, {path.name}: {error}") from error
        image = image.crop(image.getbbox())
        scale = min(room_x / image.width, room_y / image.height)
        across, down = (max(2 * round(side * scale / 2), 2) for side in image.size)
        image.resize((across, down), Image.Resampling.LANCZOS).save(png := io.BytesIO(), "PNG")
        top = (self._banner - down) / 2 if self._banner else self._top
        left, top = {
            "card": ((width - across) / 2, 0.43 * height - down),
            "top-left": (self._side, top),
            "top-right": (width - self._side - across, top),
            "bottom-right": (width - self._inset - across, height - self._above_captions - down),
        }["card" if is_card else self._look.logo_corner]
        return _Logo(png.getvalue(), round(left), round(top))


def _time(time_s: Fraction) -> str:
    """The hundredth of a second that comes just before a frame."""
    minutes, hundredths = divmod(max(math.floor(time_s * 100 - Fraction(1, 5)), 0), 6000)
    return f"{minutes // 60}:{minutes % 60:02}:{hundredths / 100:05.2f}"
