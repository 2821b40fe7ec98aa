"""Finds score bugs with no template: text is sought where edges stay put while the picture moves."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from matchreel.media.stills import Image, Still
from matchreel.signals.picture.scoreboard.bug import Bug
from matchreel.signals.picture.scoreboard.clock import clock_runs
from matchreel.signals.picture.scoreboard.layout import layouts
from matchreel.signals.picture.scoreboard.ocr import Box, find_lines
from matchreel.signals.picture.scoreboard.words import Word, possible_clocks, read_words

_BLOCK = 24
_EDGE_HEIGHT = 360
_EDGE_CONTRAST = 40
# The share of a block's frames in which an edge must stay put.
_STEADY_SHARE = 0.3
# Frames are read as if they were this high. A second try takes the next height.
_READING_HEIGHTS = (720, 900, 560)
_MOST_LINES = 60
_NEW_EDGES = 60
_FIRST_SEARCHES, _SEARCHES_PER_BLOCK = 4, 0.34
_TRIAL_FRAMES = 6


def find_bugs(stills: Iterable[Still]) -> list[Bug]:
    """Every bug that was found, with its sightings. Only two blocks of frames are held at a time."""
    finder, remaining = BugFinder(), iter(stills)
    while block := list(islice(remaining, _BLOCK)):
        finder.add(block)
    return finder.bugs


class BugFinder:
    def __init__(self) -> None:
        self.bugs: list[Bug] = []
        self._search = _Search()
        self._earlier: list[Still] = []

    def add(self, block: list[Still]) -> None:
        bugs, search = self.bugs, self._search
        unexplained = _watch(bugs, block)
        # A bug with no clock may be another match's score, so the search goes on past it.
        while len(unexplained) >= max(2, len(block) // 5) and (bug := search.run(unexplained, bugs)):
            bugs.append(bug)
            _watch([bug], self._earlier)
            unexplained = _watch(bugs, block)
        search.allowance = min(search.allowance + _SEARCHES_PER_BLOCK, _FIRST_SEARCHES)
        self._earlier = block


def _watch(bugs: list[Bug], stills: list[Still]) -> list[Still]:
    """Returns the frames that show no bug with a clock."""
    return [still for still in stills if not [bug for bug in bugs if bug.watch(still) and bug.layout.clock]]


class _Search:
    """Reading a whole frame is slow, so it is rationed, and edges that were tried twice are let be."""

    def __init__(self) -> None:
        self.allowance: float = _FIRST_SEARCHES
        self._tries: NDArray[np.int64] | int = 0

    def run(self, stills: list[Still], known: list[Bug]) -> Bug | None:
        if self.allowance < 1:
            return None
        edges = [_edges(still.image) for still in stills]
        kept = [(before == after) & (after != 0) for before, after in pairwise(edges)]
        steady = np.sum(kept, axis=0, dtype=np.uint8) >= max(min(2, len(kept)), _STEADY_SHARE * len(kept))
        # Letters have edges close together both ways; the line of a border or a pitch does not.
        steady &= cv2.blur(steady.astype(np.float32), (15, 9)) > 0.12
        new = steady & (self._tries < 2)
        if new.sum() < _NEW_EDGES:
            return None
        self._tries = self._tries + cv2.dilate(steady.astype(np.uint8), np.ones((3, 3), np.uint8)).astype(int)
        usual = np.sign(np.sum(edges, axis=0, dtype=np.int8))
        shown = np.array([np.count_nonzero((each == usual) & new) for each in edges])
        clearest = [stills[place] for place in np.argsort(-shown, kind="stable")]
        height, width = stills[0].image.shape
        mask = np.asarray(
            cv2.resize(steady.astype(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST), np.uint8
        )
        regions, best = _regions(mask), None
        for attempt, reading_height in enumerate(_READING_HEIGHTS):
            image = clearest[attempt * len(clearest) // 5].image
            words = _words(image, regions, mask, reading_height / height)
            self.allowance -= 0.25 + sum(box.width * box.height for box in regions) / mask.size
            bug = _best_bug(words, image, mask, stills)
            if bug and (not best or bug.layout.merit > best.layout.merit):
                best = bug
            if attempt and best and best.layout.clock and best.layout.teams:
                break
            # Look again only where there were digits.
            digits = [word.box for word in words if word.number is not None or word.is_clock]
            if best and best.layout.clock:
                digits = [best.layout.box, best.layout.clock.box]
            regions = [region for region in regions if any(region.gap(box) == 0 for box in digits)]
            if not regions:
                break
        return best if best and not any(_repeats(best, other, stills) for other in known) else None


def _repeats(bug: Bug, known: Bug, stills: list[Still]) -> bool:
    same_place = all(
        a.box.gap(b.box) == 0 for a, b in zip(bug.layout.scores, known.layout.scores, strict=True)
    )
    seen_already = len(bug.sightings.keys() - known.sightings.keys()) < 2
    return same_place and seen_already and bug.layout.merit < known.layout.merit + 1


def _edges(image: Image) -> NDArray[np.int8]:
    """1 on the dark side of an edge, and -1 on the light side."""
    zoom = _EDGE_HEIGHT / image.shape[0]
    small = cv2.resize(
        image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    curvature = cv2.Laplacian(small, cv2.CV_16S, ksize=3)
    return (curvature > 2 * _EDGE_CONTRAST).astype(np.int8) - (curvature < -2 * _EDGE_CONTRAST)


def _regions(mask: Image) -> list[Box]:
    """Boxes that do not overlap, round the steady edges and far enough out to take in a changing clock."""
    height = mask.shape[0]
    covered = cv2.dilate(mask, np.ones((height // 16, height // 4), np.uint8))
    while True:
        stats = cv2.connectedComponentsWithStats(covered)[2].tolist()[1:]
        if all(width * tall == area for _, _, width, tall, area in stats):
            return [Box(left, top, left + width, top + tall) for left, top, width, tall, _ in stats]
        for left, top, width, tall, _ in stats:
            covered[top : top + tall, left : left + width] = 1


def _words(image: Image, regions: list[Box], mask: Image, zoom: float) -> list[Word]:
    lines = [
        line.moved(region.left, region.top)
        for region in regions
        for line in find_lines(region.crop(image), zoom)
        if 0.012 < line.height / image.shape[0] < 0.14
    ]
    steadiness = {line: line.grown(2 * line.height).crop(mask).mean() for line in lines}
    # On a crowded screen, as a game's is, the bug is near the top or the bottom.
    lines.sort(key=lambda line: min(line.y, 2 * (image.shape[0] - line.y)))
    steady = [line for line in lines if steadiness[line] > 0.01][:_MOST_LINES]
    return [word for line in steady for word in read_words(image, line)]


def _best_bug(words: list[Word], image: Image, mask: Image, stills: list[Still]) -> Bug | None:
    """The likeliest layout whose numbers behave like a score."""
    for layout in layouts(words, image.shape[0])[:4]:
        bug = Bug(layout, image, mask)
        _watch([bug], stills)
        sightings = list(bug.sightings.values())
        trial = sightings[:: max(1, len(sightings) // _TRIAL_FRAMES)]
        scores = [sighting.score for sighting in trial if sighting.score]
        # A shot clock falls all the time. A score falls seldom, and then mostly by one.
        falls = sum(min(1, max(0, a - c, b - d) / 2) for (a, b), (c, d) in pairwise(scores))
        if len(scores) >= max(2, len(trial) / 2) and falls <= 1 + len(scores) // 8:
            return bug if layout.clock else _with_a_clock(bug, image, mask, stills)
    return None


def _with_a_clock(bug: Bug, image: Image, mask: Image, stills: list[Still]) -> Bug:
    """One that is far from the score, or hard to read, has to be seen running."""
    layout = bug.layout
    clocks = possible_clocks([word for word in layout.words if word not in layout.scores])
    for clock in sorted(clocks, key=lambda clock: clock.box.gap(layout.box))[:3]:
        timed = Bug(replace(layout, clock=clock, merit=layout.merit + 0.3), image, mask)
        _watch([timed], stills)
        ticks = (sighting.tick for sighting in islice(timed.sightings.values(), _TRIAL_FRAMES))
        if any(run.rate for run in clock_runs([tick for tick in ticks if tick], None)):
            return timed
    return bug
