"""A PDF page's own text, if it says the same as the page shows.

The text is compared with a picture of the page. Words that leave no ink are dropped. If much
ink belongs to no word, or words lie on top of each other, the page needs OCR.
"""

import ctypes
import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import pypdfium2 as pdfium
from PIL import Image, ImageDraw, ImageFilter

from underwriting.evidence.documents.words import Box, Word

# Logos and signatures are ink without text too, so some is allowed, as a share of all the ink.
MAX_UNEXPLAINED_INK = 0.25
MAX_GARBLED_WORDS = 0.05
# Responds to the curves and corners of letters, and not to ruled lines or shaded bands.
_CORNERS = ImageFilter.Kernel((3, 3), (1, -1, 0, -1, 1, 0, 0, 0, 0), scale=1)


class _Letter(NamedTuple):
    text: str
    box: Box  # In the PDF's own coordinates.
    degrees: int


def complete_words(page: pdfium.PdfPage, image: Image.Image) -> list[Word] | None:
    grey = image.convert("L")
    words = [word for word in _words(page) if _leaves_ink(word, grey)]
    words = _without_repeats(words)
    garbled = sum(any(unicodedata.category(c)[0] == "C" for c in word.text) for word in words)
    if garbled > MAX_GARBLED_WORDS * len(words) or _overprinted(words):
        return None
    return words if _unexplained_ink(words, grey) <= MAX_UNEXPLAINED_INK else None


def _letters(page: pdfium.PdfPage) -> Iterator[_Letter | None]:
    """None stands for a space."""
    text, raw, matrix = page.get_textpage(), pdfium.raw, pdfium.raw.FS_MATRIX()
    for index in range(text.count_chars()):
        code = raw.FPDFText_GetUnicode(text, index)
        letter = "-" if code in (2, 0xAD) else chr(min(code, 0x10FFFF))  # Hyphens at a line's end.
        mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
        if letter.isspace() or mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            yield None
            continue
        raw.FPDFText_GetMatrix(text, index, matrix)
        degrees = round(math.degrees(math.atan2(matrix.b, matrix.a))) % 360
        yield _Letter(letter, Box(*text.get_charbox(index, loose=True)), degrees)


def _words(page: pdfium.PdfPage) -> Iterator[Word]:
    """Those that run the way most of the text does, which leaves out slanted watermarks."""
    letters = list(_letters(page))
    directions = Counter(letter.degrees for letter in letters if letter)
    degrees = max(directions, key=directions.__getitem__, default=0)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    run: list[tuple[_Letter, Box]] = []
    for letter in (*letters, None):
        level = None
        if letter and letter.degrees == degrees:
            level = Box.through(
                (x * cos + y * sin, x * sin - y * cos) for x, y in _ends(letter.box)
            )
        if run and not (level and _follows(run[-1][1], level)):
            text = unicodedata.normalize("NFKC", "".join(each.text for each, _ in run))
            shown = _displayed(page, Box.around(each.box for each, _ in run))
            yield Word(text, shown, Box.around(box for _, box in run))
            run = []
        if letter and level:
            run.append((letter, level))


def _ends(box: Box) -> tuple[tuple[float, float], ...]:
    return (box.left, box.top), (box.right, box.bottom)


def _follows(last: Box, box: Box) -> bool:
    near = last.left - 0.1 * box.height <= box.left <= last.right + 0.2 * box.height
    return near and abs(box.y - last.y) < 0.4 * box.height


def _displayed(page: pdfium.PdfPage, box: Box) -> Box:
    """Allows for the page's rotation and cropping."""
    size, across, down, points = 10**5, ctypes.c_int(), ctypes.c_int(), []
    for x, y in _ends(box):
        pdfium.raw.FPDF_PageToDevice(page, 0, 0, size, size, 0, x, y, across, down)
        points.append([min(max(each.value / size, 0), 1) for each in (across, down)])
    return Box.through(points)


def _pixels(word: Word, image: Image.Image, margin: int = 0) -> tuple[int, int, int, int]:
    left, top, right, bottom = map(
        round, (a * b for a, b in zip(word.box, image.size * 2, strict=True))
    )
    return left - margin, top - margin, right + margin, bottom + margin


def _leaves_ink(word: Word, grey: Image.Image) -> bool:
    shades = [
        shade for shade, count in enumerate(grey.crop(_pixels(word, grey)).histogram()) if count
    ]
    return bool(shades) and shades[-1] - shades[0] > 30


def _without_repeats(words: list[Word]) -> list[Word]:
    """Some programs make bold type by printing a word twice."""
    kept: dict[str, list[Word]] = {}
    for word in words:
        same = kept.setdefault(word.text, [])
        if not any(_on_top(word.level, other.level) for other in same):
            same.append(word)
    return [word for same in kept.values() for word in same]


def _overprinted(words: list[Word]) -> bool:
    """A figure that was covered and typed over is still in the text, under the new one."""
    figures = [word.level for word in words if sum(map(str.isdigit, word.text)) > 2]
    return any(_on_top(one, other) for i, one in enumerate(figures) for other in figures[:i])


def _on_top(one: Box, other: Box) -> bool:
    level = abs(one.y - other.y) < 0.4 * min(one.height, other.height)
    return level and one.shared_width(other) > 0.5 * min(one.width, other.width)


def _unexplained_ink(words: list[Word], grey: Image.Image) -> float:
    ink = grey.filter(_CORNERS).point(lambda strength: 255 * (strength > 25))
    pen = ImageDraw.Draw(ink)
    pen.rectangle((0, 0, ink.width - 1, ink.height - 1), outline=0)  # The filter skips the edge.
    total = ink.histogram()[255]
    for word in words:
        pen.rectangle(_pixels(word, ink, margin=2), fill=0)
    return ink.histogram()[255] / max(total, 1)
