"""A page as cells of text, money and dates, and what lies beside, above and below each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal

from django.utils.functional import cached_property

from underwriting.evidence.documents import printed
from underwriting.evidence.documents.found import Found
from underwriting.evidence.documents.vocabulary import COLUMN_HEADING, FILLER, spelling
from underwriting.evidence.documents.words import Box, Word
from underwriting.plumbing.text import strip_controls

# Distances on a page are counted in heights of the type at that place.
PHRASE_GAP = 0.7
SENTENCE_WORDS = 6
MIN_CONFIDENCE = 0.75


@dataclass(eq=False)
class Cell:
    text: str
    level: Box
    box: Box
    confidence: float
    is_text: bool = True
    value: date | Decimal | None = None  # Money has no sign: stubs mark deductions in many ways.
    phrase: str = ""  # The whole run of words that this was cut from.
    starts_phrase: bool = True
    in_sentence: bool = False
    row: list["Cell"] = field(default_factory=list, repr=False)

    @cached_property
    def key(self) -> str:
        """The letters alone, as the vocabulary is written."""
        return spelling(self.text, mend=self.confidence < 1) if self.is_text else ""

    @property
    def is_money(self) -> bool:
        return isinstance(self.value, Decimal)

    @property
    def is_date(self) -> bool:
        return isinstance(self.value, date)

    @property
    def amount(self) -> Decimal:
        assert isinstance(self.value, Decimal)
        return self.value

    @property
    def day(self) -> date:
        assert isinstance(self.value, date)
        return self.value

    @property
    def is_legible(self) -> bool:
        return self.confidence >= MIN_CONFIDENCE

    def says(self, pattern: re.Pattern[str]) -> bool:
        return bool(self.key and pattern.fullmatch(self.key))

    def to_the_right(self) -> list["Cell"]:
        return self.row[self.row.index(self) + 1 :]

    def to_the_left(self) -> list["Cell"]:
        """The nearest first."""
        return self.row[: self.row.index(self)][::-1]


class Layout:
    def __init__(self, page: int, words: Sequence[Word]) -> None:
        self.page = page
        day_first = printed.puts_day_first(" ".join(word.text for word in words))
        rows = (
            [cell for phrase in _phrases(row) for cell in _cells(phrase, day_first)]
            for row in _rows(words)
        )
        self.rows = [row for row in rows if row]
        for row in self.rows:
            for cell in row:
                cell.row = row
        self.cells = [cell for row in self.rows for cell in row]
        self.texts = [cell for cell in self.cells if cell.is_text]
        self._row_numbers = {cell: number for number, row in enumerate(self.rows) for cell in row}

    def rows_above(self, cell: Cell) -> list[list[Cell]]:
        """The nearest first."""
        return self.rows[: self._row_numbers[cell]][::-1]

    def rows_below(self, cell: Cell) -> list[list[Cell]]:
        return self.rows[self._row_numbers[cell] + 1 :]

    def above(self, cell: Cell, within: float) -> Cell | None:
        return next(_in_line(cell, self.rows_above(cell), within), None)

    def below(self, cell: Cell, within: float) -> Cell | None:
        return next(self.column_below(cell, within), None)

    def column_below(self, cell: Cell, within: float) -> Iterator[Cell]:
        return _in_line(cell, self.rows_below(cell), within)

    def wordings(self, cell: Cell) -> list[str]:
        """What a label says: with the line above if it may have wrapped, and then by itself."""
        upper = self.above(cell, within=1.6)
        if upper and upper.is_text and not values_after(upper) and not upper.text.endswith(":"):
            return [upper.key + cell.key, cell.key]
        return [cell.key]

    def found(self, value: object, *cells: Cell) -> Found:
        box = Box(*(round(edge, 4) for edge in Box.around(cell.box for cell in cells)))
        return Found(value=strip_controls(str(value)), page=self.page, box=box)


def values_after(label: Cell) -> list[Cell]:
    """The money and dates on a label's row, up to the next label."""
    values = []
    for cell in label.to_the_right():
        if _is_label(cell):
            break
        if cell.value is not None:
            values.append(cell)
    return values


def money_after(label: Cell) -> list[Cell]:
    return [cell for cell in values_after(label) if cell.is_money]


def label_before(value: Cell) -> Cell | None:
    return next(filter(_is_label, value.to_the_left()), None)


def misalignment(one: Cell, other: Cell) -> float:
    """Columns may be set flush left, flush right or centred."""
    a, b = one.level, other.level
    return min(abs(a.left - b.left), abs(a.right - b.right), abs(a.x - b.x))


def phrase_cells(cell: Cell) -> list[Cell]:
    """This cell and the rest of its phrase."""
    cells = [cell]
    for other in cell.to_the_right():
        if other.starts_phrase:
            break
        cells.append(other)
    return cells


def _is_label(cell: Cell) -> bool:
    """Any text but filler, or a word that joins two dates."""
    if not cell.key:
        return False
    if cell.key in ("to", "thru", "through"):
        return sum(each.is_date for each in cell.to_the_left()[:1] + cell.to_the_right()[:1]) < 2
    if cell.says(FILLER) and not any(map(str.isdigit, cell.text)):  # Not so "401(k)".
        return not (cell.key in ("usd", "hrs") or any(each.key for each in cell.to_the_left()[:1]))
    return True


def _in_line(cell: Cell, rows: Iterable[list[Cell]], within: float) -> Iterator[Cell]:
    """From each row, the cell that most overlaps this one from side to side."""
    for row in rows:
        best = max(row, key=lambda other: other.level.shared_width(cell.level))
        height = max(cell.level.height, best.level.height)
        if best.level.shared_width(cell.level) > 0:
            if abs(best.level.y - cell.level.y) > within * height:
                return
            yield best


def _rows(words: Sequence[Word]) -> list[list[Word]]:
    rows: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.level.y):
        if rows and _belongs(word.level, [each.level for each in rows[-1]]):
            rows[-1].append(word)
        else:
            rows.append([word])
    return [sorted(row, key=lambda word: word.level.left) for row in rows]


def _belongs(word: Box, row: list[Box]) -> bool:
    middle = row[len(row) // 2]
    return word.y - middle.y < 0.25 * (word.height + middle.height) and not any(
        word.shared_width(other) > word.height and word.y - other.y > 0.3 * word.height
        for other in row
    )


def _phrases(row: list[Word]) -> Iterator[list[Word]]:
    phrase = [row[0]]
    for word in row[1:]:
        last = phrase[-1].level
        height = min(last.height, word.level.height)
        if word.level.left - last.right > PHRASE_GAP * height:
            yield phrase
            phrase = []
        phrase.append(word)
    yield phrase


def _cells(phrase: list[Word], day_first: bool) -> list[Cell]:
    """Cuts a phrase at each value, colon and bar."""
    text = " ".join(word.text for word in phrase)
    pieces: list[tuple[printed.Printed, bool]] = []
    position = 0
    for value in (*printed.values_in(text, day_first), printed.Printed(len(text), len(text), None)):
        for label in re.finditer(r"[^\s:|•·][^:|•·]*:?", text[position : value.start]):
            if any(map(str.isalpha, label[0])):
                spans = _headings_apart(label[0].rstrip(), position + label.start())
                pieces += [(printed.Printed(*span, None), True) for span in spans]
        if value.end > value.start:
            pieces.append((value, False))
        position = value.end
    # A sentence is a message to the employee, or to this reader. Money in one is not a figure.
    in_sentence = len(re.findall(r"\b[a-z]{2,}\b", text)) >= SENTENCE_WORDS or any(
        len(re.findall(r"[a-zA-Z]{2,}", text[piece.start : piece.end])) > SENTENCE_WORDS
        for piece, _ in pieces
    )
    cells = [_cut(phrase, text, piece, is_text) for piece, is_text in pieces]
    for cell in cells:
        cell.starts_phrase, cell.in_sentence = cell is cells[0], in_sentence
        if in_sentence and cell.is_money:
            cell.value = None
    return cells


def _headings_apart(text: str, offset: int) -> list[tuple[int, int]]:
    """The headings of narrow columns can run together, as in "Rate Current YTD"."""
    words = [word.span() for word in re.finditer(r"\S+", text)]
    spans = []
    while words:
        start = words[0][0]
        ends = [end for _, end in words[:5] if COLUMN_HEADING.fullmatch(spelling(text[start:end]))]
        if not ends:
            return [(offset, offset + len(text))]
        spans.append((offset + start, offset + ends[-1]))
        words = [word for word in words if word[0] > ends[-1]]
    return spans


def _cut(phrase: list[Word], text: str, piece: printed.Printed, is_text: bool) -> Cell:
    words, levels, offset = [], [], 0
    for word in phrase:
        first, last = max(piece.start - offset, 0), min(piece.end - offset, len(word.text))
        if first < last:
            left, letter = word.level.left, word.level.width / len(word.text)
            levels.append(
                word.level._replace(left=left + first * letter, right=left + last * letter)
            )
            words.append(word)
        offset += len(word.text) + 1
    return Cell(
        text=text[piece.start : piece.end],
        level=Box.around(levels),
        box=Box.around(word.box for word in words),
        confidence=min(word.confidence for word in words),
        is_text=is_text,
        value=piece.value,
        phrase=text,
    )
