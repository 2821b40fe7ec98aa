"""Finds and reads lines of text with the two PP-OCR networks in RapidOCR's wheel.

RapidOCR's own pipeline returns finished strings and pads each to 320 pixels. A score needs the place
and the chance of each character, and is a third as wide, so the networks are called directly.
"""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cv2
import numpy as np
import onnxruntime
from numpy.typing import NDArray

from matchreel.media.stills import Image

_LINE_HEIGHT = 48
_DETECTOR_STRIDE = 32
_TEXT_CHANCE, _LINE_CHANCE = 0.2, 0.45
# The detector marks the core of a line. This share of its area over its perimeter is added all round.
_UNCLIP = 1.4


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def grown(self, x: float, y: float = 0) -> Box:
        return Box(self.left - x, self.top - y, self.right + x, self.bottom + y)

    def moved(self, x: float, y: float) -> Box:
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)

    def joined(self, other: Box) -> Box:
        return Box(*map(min, self[:2], other[:2], strict=True), *map(max, self[2:], other[2:], strict=True))

    def gap(self, other: Box) -> float:
        across = max(self.left - other.right, other.left - self.right, 0)
        down = max(self.top - other.bottom, other.top - self.bottom, 0)
        return float(np.hypot(across, down))

    def crop(self, image: Image) -> Image:
        """Always of the box's size: past the image's edge, its last pixels repeat."""
        size = (max(1, round(self.width)), max(1, round(self.height)))
        centre = (round(self.left) + (size[0] - 1) / 2, round(self.top) + (size[1] - 1) / 2)
        return np.asarray(cv2.getRectSubPix(image, size, centre), np.uint8)


@dataclass(frozen=True)
class Character:
    text: str
    x: float
    """Its middle, in the pixels of the image that was read."""
    chance: float


@cache
def _network(name: str) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # The inputs are too small to share out.
    weights = files("rapidocr") / "models" / f"PP-OCRv6_{name}_small.onnx"
    return onnxruntime.InferenceSession(str(weights), options, providers=["CPUExecutionProvider"])


@cache
def _alphabet() -> tuple[str, ...]:
    """The first is the blank that the recogniser gives between characters."""
    return ("", *_network("rec").get_modelmeta().custom_metadata_map["character"].splitlines(), " ")


def _run(name: str, image: NDArray) -> NDArray[np.float32]:
    colour = np.repeat((image.astype(np.float32) / 127.5 - 1)[None, None], 3, axis=1)
    return _network(name).run(None, {"x": colour})[0][0]


def find_lines(image: Image, zoom: float) -> list[Box]:
    """Level lines of text. `zoom` should make their letters 12 to 40 pixels high."""
    zoomed = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    below, beside = (-side % _DETECTOR_STRIDE for side in zoomed.shape)
    chances = _run("det", np.pad(zoomed, ((0, below), (0, beside))))[0]
    _, labels, stats, _ = cv2.connectedComponentsWithStats((chances > _TEXT_CHANCE).astype(np.uint8))
    lines = []
    for label, (left, top, width, height, _) in enumerate(stats.tolist()[1:], 1):
        core = np.s_[top : top + height, left : left + width]
        if min(width, height) >= 3 and chances[core][labels[core] == label].mean() >= _LINE_CHANCE:
            margin = _UNCLIP * width * height / (2 * (width + height)) - 0.5
            line = Box(left, top, left + width, top + height).grown(margin, margin)
            lines.append(Box(*(side / zoom for side in line)))
    return _joined([row for line in lines for row in _rows(line, lines)])


def _rows(line: Box, lines: list[Box]) -> list[Box]:
    """Two scores, one over the other, can be taken for one upright line. The lines beside them part it."""
    if line.width > 0.9 * line.height:
        return [line]
    beside = [it for it in lines if it.height < 0.7 * line.height and it.gap(line) < 3 * line.height]
    halves = ([it for it in beside if 0.1 < side * (it.y - line.y) / line.height < 0.4] for side in (-1, 1))
    rows = [min(half, key=line.gap) for half in halves if half]
    heights = [row.height for row in rows]
    # Two teams' rows are alike. A name over its smaller subtitle stands beside one tall digit.
    if len(rows) < 2 or min(heights) < 0.8 * max(heights):
        return [line]
    return [line._replace(top=row.top, bottom=row.bottom) for row in rows]


def _joined(lines: list[Box]) -> list[Box]:
    """Pieces of one line that overlap would have their characters read twice."""
    joined: list[Box] = []
    for line in sorted(lines, key=lambda line: -line.width):
        for place, wider in enumerate(joined):
            is_level = abs(wider.y - line.y) < 0.3 * wider.height
            if is_level and min(wider.right, line.right) - max(wider.left, line.left) > 0.4 * line.height:
                joined[place] = wider._replace(
                    left=min(wider.left, line.left), right=max(wider.right, line.right)
                )
                break
        else:
            joined.append(line)
    return joined


def read_line(image: Image, box: Box, *, digit_weight: float = 1, stretch: float = 1) -> list[Character]:
    """`digit_weight` says how much likelier digits are here than in ordinary text."""
    width = max(16, 8 * round(stretch * box.width * _LINE_HEIGHT / box.height / 8))
    # Cut to a fraction of a pixel, since small text is only six of them high.
    across, down = box.width / width, box.height / _LINE_HEIGHT
    to_image = np.array([[across, 0, box.left + (across - 1) / 2], [0, down, box.top + (down - 1) / 2]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    line = cv2.warpAffine(
        image, to_image, (width, _LINE_HEIGHT), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    chances = _run("rec", cv2.normalize(line, line, 0, 255, cv2.NORM_MINMAX))
    alphabet = _alphabet()
    # The weight decides between characters, never between a character and a blank or a space.
    gaps = chances.argmax(axis=1)
    chances = chances[:, 1:-1]
    chances[:, [alphabet.index(digit) - 1 for digit in "0123456789"]] *= digit_weight
    best = np.where((gaps == 0) | (gaps == len(alphabet) - 1), gaps, chances.argmax(axis=1) + 1)
    shares = chances.max(axis=1) / (chances.sum(axis=1) + 1e-9)
    starts = np.flatnonzero(np.diff(best, prepend=-1)).tolist()
    return [
        Character(
            alphabet[best[start]],
            box.left + (start + end) / 2 * box.width / len(best),
            float(shares[start:end].max()),
        )
        for start, end in zip(starts, [*starts[1:], len(best)], strict=True)
        if best[start]
    ]
