"""The words in a picture of a page, which may be tilted, sideways or upside down."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby

import numpy as np
from PIL import Image

from underwriting.evidence.documents import ocr_models
from underwriting.evidence.documents.ocr_models import LineReader, LineReading, Points
from underwriting.evidence.documents.words import Box, Word

FINDING_PIXELS = 1_300_000  # Lines are found in a smaller picture, and read from the full one.
TYPE_HEIGHT = 0.8  # The share of a found line's height that is type, and not margin.


def recognise(image: Image.Image) -> list[Word]:
    lines = _find_lines(image)
    if _sideways(lines):
        turned = _find_lines(image.transpose(Image.Transpose.ROTATE_90))
        lines = np.stack([image.width - turned[..., 1], turned[..., 0]], axis=-1)
    lines = lines[_lengths(lines) > 0.6 * _heights(lines)]
    if not len(lines):
        return []
    if _upside_down(image, lines):
        lines = np.roll(lines, 2, axis=1)
    levelled = _level(lines)
    return [
        word
        for line, level, reading in zip(lines, levelled, _read_lines(image, lines), strict=True)
        for word in _words(reading, line / image.size, level)
    ]


def _find_lines(image: Image.Image) -> Points:
    scale = min(2, math.sqrt(FINDING_PIXELS / (image.width * image.height)))
    size = [max(32, round(side * scale / 32) * 32) for side in image.size]
    small = image.resize((size[0], size[1]), Image.Resampling.LANCZOS)
    lines: Points = ocr_models.find_lines(small) * image.size / size
    return lines


def _lengths(lines: Points) -> Points:
    return np.asarray(np.linalg.norm(lines[:, 1] - lines[:, 0], axis=1))


def _heights(lines: Points) -> Points:
    return np.asarray(np.linalg.norm(lines[:, 3] - lines[:, 0], axis=1))


def _sideways(lines: Points) -> bool:
    return bool(_heights(lines).sum() > _lengths(lines).sum())


def _upside_down(image: Image.Image, lines: Points) -> bool:
    """Whether a few lines of middling length read better the other way up."""
    sample = lines[np.argsort(abs(_lengths(lines) / _heights(lines) - 6))[:5]]

    def ease(lines: Points) -> float:
        return float(np.mean([reading.sureness for reading in _read_lines(image, lines)]))

    upright = ease(sample)
    return upright < 0.95 and ease(np.roll(sample, 2, axis=1)) > upright


def _read_lines(image: Image.Image, lines: Points) -> list[LineReading]:
    reader = LineReader()

    def read(line: Points, length: float, height: float) -> LineReading:
        corners = line[[0, 3, 2, 1]].flatten().tolist()
        size = max(1, round(length)), max(1, round(height))
        strip = image.transform(size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC)
        return reader.read(strip)

    with ThreadPoolExecutor(ocr_models.THREADS) as pool:
        return list(pool.map(read, lines, _lengths(lines), _heights(lines)))


def _level(lines: Points) -> list[Box]:
    """Where each line would be if the page had been photographed square on.

    The lines' own slopes give the tilt roughly. Then nearby tilts are tried, also ones that change
    down the page as perspective makes them, and the one that best lines up the rows wins.
    """
    lengths, heights = _lengths(lines), _heights(lines)
    runs = (lines[:, 1] - lines[:, 0]) * lengths[:, None]
    along = runs.sum(axis=0) / np.linalg.norm(runs.sum(axis=0))
    centres = lines.mean(axis=1) - lines.mean(axis=(0, 1))
    x, y = centres @ along, centres @ (-along[1], along[0])
    height, depth = np.median(heights), y / max(np.ptp(y), 1)
    one, other = np.nonzero(np.triu(abs(y[:, None] - y) < 3 * height, 1))

    def alignment(rows: Points) -> float:
        return float(np.exp(-(((rows[one] - rows[other]) / (0.15 * height)) ** 2)).sum())

    slopes = sorted(np.linspace(-0.02, 0.02, 21), key=abs)
    fans = sorted(np.linspace(-0.06, 0.06, 21), key=abs)
    rows = max((y - (slope + fan * depth) * x for slope in slopes for fan in fans), key=alignment)
    across, down = lengths / 2, heights * TYPE_HEIGHT / 2
    boxes = np.stack([x - across, rows - down, x + across, rows + down], axis=1)
    return [Box(*box) for box in boxes.tolist()]


def _words(reading: LineReading, line: Points, level: Box) -> Iterator[Word]:
    """Splits a line at its spaces."""
    if reading.sureness < 0.6:
        return
    runs = groupby(reading.letters, lambda letter: letter.text.isspace())
    words = [list(letters) for is_space, letters in runs if not is_space]
    steps = [letter.step for letters in words for letter in letters]
    half_letter = max(1.0, float(np.median(np.diff(steps))) / 2 if len(steps) > 1 else 1)
    for letters in words:
        word = "".join(letter.text for letter in letters)
        start = max(0, (letters[0].step + 0.5 - half_letter) / reading.steps)
        end = min(1, (letters[-1].step + 0.5 + half_letter) / reading.steps)
        edges = (line[0], line[1]), (line[3], line[2])
        corners = [a + (b - a) * share for a, b in edges for share in (start, end)]
        matters = str.isdigit if any(map(str.isdigit, word)) else str.isalpha
        yield Word(
            word,
            Box.through(np.clip(corners, 0, 1)),
            level._replace(
                left=level.left + level.width * start, right=level.left + level.width * end
            ),
            min((letter.sureness for letter in letters if matters(letter.text)), default=1),
        )
