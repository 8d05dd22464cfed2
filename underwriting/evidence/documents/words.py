"""The words on a page, whether they came from a PDF's text or from OCR."""

from collections.abc import Iterable
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def through(cls, points: Iterable[Iterable[float]]) -> "Box":
        xs, ys = zip(*points, strict=True)
        return cls(float(min(xs)), float(min(ys)), float(max(xs)), float(max(ys)))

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

    def turned(self, quarter_turns: int) -> "Box":
        """Where a box in fractions of a page is once the page has been turned clockwise."""
        box = self
        for _ in range(quarter_turns):
            box = Box(1 - box.bottom, box.left, 1 - box.top, box.right)
        return box

    def shared_width(self, other: "Box") -> float:
        """Negative, and the size of the gap, if one is wholly to the side of the other."""
        return min(self.right, other.right) - max(self.left, other.left)


@dataclass(frozen=True)
class Word:
    text: str
    box: Box  # In fractions of the page as it is displayed.
    level: Box  # On the page turned so that its lines are level, in one unit across and down.
    confidence: float = 1  # OCR's, in the least sure of its digits, or else of its letters.


@dataclass(frozen=True)
class Page:
    number: int  # From 1.
    words: tuple[Word, ...]

    @property
    def quarter_turns(self) -> int:
        """How many, clockwise, make the page upright: its words then lie as the level ones do."""
        if not self.words:
            return 0
        mid_x = fmean(word.level.x for word in self.words)
        mid_y = fmean(word.level.y for word in self.words)

        def likeness(turns: int) -> float:
            pairs = ((word.level, word.box.turned(turns)) for word in self.words)
            return sum((to.x - mid_x) * box.x + (to.y - mid_y) * box.y for to, box in pairs)

        return max(range(4), key=likeness)
