"""What a header row says: which cell holds which application column."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher

from underwriting.intake import address
from underwriting.intake.cells import FormattedNumber, as_typed, header_key, quoted
from underwriting.intake.column_map import ROW_NUMBER, ColumnMap, Origin, position_named
from underwriting.intake.columns import Column, Columns
from underwriting.intake.limits import MAX_COLUMNS
from underwriting.intake.problems import Problem, UnreadableFile
from underwriting.intake.values import snake_case
from underwriting.lending.figures import CO
from underwriting.lending.kinds import Kind

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum)\b(?![._-]\w)", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_HEADING = re.compile(r"[^\W\d_]+:? [^,;\t|]+")  # Words, and not a row with another separator.
_SPLIT_NUMBER = re.compile(r"\$?[1-9][0-9]{0,2},[0-9]{3}(\.[0-9]+)?")
_READ_AS_SHOWN = (Kind.TEXT, Kind.MONTHS)  # A cell may show 2 as "LN-0002", or 3 as "3 years".
_IDS = ("reference", "applicant_id", "co_applicant_id")
_OF_SECOND = re.compile(r"co([\W_]|app|borr)", re.IGNORECASE)
_WHOSE = re.compile("^(co)?applicant")
_ALIKE = 0.8
_PERIODS = {
    "hours": re.compile(r"hour|\bhr\b"),
    "weeks": re.compile(r"week|wkly|\bwk\b"),
    "months": re.compile(r"month|mthly|\b(mo|mth)s?\b"),
    "years": re.compile(r"annu|year|\byrs?\b"),
}


def wanted_headers(column_map: ColumnMap, columns: Columns) -> set[str]:
    named = (source for source in column_map.sources if _is_header(source))
    return {header_key(header) for header in (*columns, *named)} - {""}


def least_width(column_map: ColumnMap) -> int:
    """How far the map's positions reach. A column that it names by position needs no header."""
    positions = (position_named(source) for source in column_map.sources)
    return max((at + 1 for at in positions if at is not None), default=0)


class Layout:
    """Refuses a header under which a supplied figure would be lost or taken for another."""

    def __init__(
        self, header: Sequence[str], column_map: ColumnMap, columns: Columns, *, is_workbook: bool
    ) -> None:
        self.columns = columns
        self.header = [cell.strip() for cell in header]
        if is_workbook:
            self.header += [""] * (least_width(column_map) - len(header))
        named = {at: cell for at, cell in enumerate(self.header) if header_key(cell)}
        if len(named) > MAX_COLUMNS:
            raise UnreadableFile(f"The file has more than the limit of {MAX_COLUMNS:,} columns.")
        self._filled_header = list(filter(None, self.header))
        self._positions: dict[str, list[int]] = defaultdict(list)
        for at, cell in named.items():
            self._positions[header_key(cell)].append(at)
        self._named_width = max(max(named) + 1, least_width(column_map))

        ignored = {header_key(name) for name in column_map.ignore}
        self.origins = self._origins(column_map, ignored)
        self._used = {
            name: [at for source in origin.sources for at in self._find(source)]
            for name, origin in self.origins.items()
        }
        heeded = {at: cell for at, cell in named.items() if header_key(cell) not in ignored}
        address_parts = {
            name: address.find_parts(heeded, name)
            for name in ("applicant_address", "co_applicant_address")
            if name in self.origins and self.origins[name].header
        }
        used = {at for parts in address_parts.values() for at in parts.values()}
        used = used.union(*self._used.values())
        self.unused = [cell for at, cell in named.items() if at not in used]
        # A column's own header is no misspelling, even if the map fills that column from elsewhere.
        explained = ignored | {header_key(name) for name in self.origins}
        unexplained = [cell for cell in self.unused if header_key(cell) not in explained]
        # Whoever wrote a map has looked through the headers, so then only misspellings count.
        near_misses = self._near_misses(unexplained, by_meaning=not column_map.columns)
        if problems := [*self._unfound(), *self._other_periods(), *near_misses]:
            raise UnreadableFile(*problems)

        self._numbers_rows = ROW_NUMBER in column_map.sources
        self._readers = {
            name: origin.reader(
                self._used[name],
                shown=is_workbook and self.columns[name].figure.kind in _READ_AS_SHOWN,
            )
            for name, origin in self.origins.items()
        }
        for name, parts in address_parts.items():
            if parts:
                self._readers[name] = address.joined(self._readers[name], parts)

    def texts(self, row_number: int, cells: list[str]) -> list[str]:
        """The text for each of `origins`, in order. Raises InvalidValue."""
        cells = self._completed(row_number, cells)
        return [read(cells) for read in self._readers.values()]

    def bare_ids(self, row_number: int, cells: list[str]) -> dict[str, str]:
        """By column, each id whose cell has a format, as it is without it: `2` for `LN-0002`."""
        cells = self._completed(row_number, cells)
        return {
            name: self._readers[name](list(map(as_typed, cells))).strip()
            for name in _IDS
            if any(isinstance(cells[at], FormattedNumber) for at in self._used.get(name, ()))
        }

    def _completed(self, row_number: int, cells: list[str]) -> list[str]:
        if len(cells) < self._named_width:
            cells = cells + [""] * (self._named_width - len(cells))
        return [*cells, str(row_number)] if self._numbers_rows else cells

    def allow_trailing_separators(self, sample: Sequence[Sequence[str]]) -> None:
        """Some programs end each row with a separator, but not the header.

        An unquoted `25,000` also makes a row one cell longer. So most of the sample must be that
        long, and not all of those may hold such a number.
        """
        longer = [row for row in sample if len(row) == len(self.header) + 1 and not row[-1].strip()]
        money = [
            at for name, used in self._used.items() if self.columns[name].is_money for at in used
        ]
        if 2 * len(longer) > sum(len(row) > 1 for row in sample) and not all(
            any(_SPLIT_NUMBER.fullmatch(",".join(row[at : at + 2])) for at in money)
            for row in longer
        ):
            self.header.append("")

    def misalignment(self, cells: Sequence[str]) -> str:
        """Why the cells of a text file's row may not be under their headers, if they may not."""
        if len(cells) > len(self.header) or "".join(cells[self._named_width :]).strip():
            return (
                f"Has more cells ({len(cells)}) than the header has names ({self._named_width}). "
                "Put quotation marks around a value with a separator in it."
            )
        if len(cells) < self._named_width:
            return (
                f"Has fewer cells ({len(cells)}) than the header has names ({self._named_width}). "
                "Keep a separator for each empty cell."
            )
        return ""

    def is_summary(self, cells: Sequence[str], filled: Sequence[str]) -> bool:
        """Whether a row is a totals line, a section's heading or the header again."""
        if _TOTAL.match(filled[0]):
            return not any(_LETTER.search(cell) for cell in filled[1:])
        if len(filled) == 1 and _HEADING.fullmatch(filled[0]):
            # A name by itself is an application with the rest missing.
            name = set(self._used["applicant_name"]) - set(self._used["reference"])
            return not any(any(cells[at : at + 1]) for at in name)
        return filled == self._filled_header

    def _find(self, source: str) -> list[int]:
        if source == ROW_NUMBER:
            return [-1]  # `texts` puts it last.
        if (at := position_named(source)) is not None:
            return [at] if at < len(self.header) else []
        return self._positions.get(header_key(source), [])

    def _origins(self, column_map: ColumnMap, ignored: Collection[str]) -> dict[str, Origin]:
        mapped = column_map.columns
        taken = {at for each in mapped.values() if each.header for at in self._find(each.header)}
        origins = {}
        for name in self.columns:
            if name in mapped:
                origins[name] = mapped[name]
            elif set(self._find(name)) - taken and header_key(name) not in ignored:
                origins[name] = Origin.model_validate(name)
        return origins

    def _unfound(self) -> Iterator[Problem]:
        for name, origin in self.origins.items():
            for source in dict.fromkeys(origin.sources):
                if not (found := self._find(source)):
                    yield Problem(
                        f"The column map takes {name} from {quoted(source)}, "
                        "which is not in the file."
                    )
                elif len(found) > 1:
                    yield Problem(
                        f"The header {quoted(self.header[found[-1]])} appears more than once. "
                        f'Choose one by its position in a column map: {name} = "#{found[0] + 1}" '
                        f'or "#{found[1] + 1}".',
                        "map",
                    )
        absent = [
            name
            for name in self.columns
            if self.columns[name].required and name not in self.origins
        ]
        if absent:
            yield Problem(
                f"Required columns are missing: {', '.join(absent)}. "
                "Add them, or say where they are in a column map.",
                "map",
            )

    def _other_periods(self) -> Iterator[Problem]:
        for name, origin in self.origins.items():
            if not self.columns[name].is_number or origin.is_scaled or not (own := _periods(name)):
                continue
            for header in (self.header[at] for at in self._used[name] if at >= 0):
                if (theirs := _periods(header)) and own[0] not in theirs:
                    yield Problem(
                        f"The header {quoted(header)} speaks of {theirs[0]}, but {name} of "
                        f"{own[0]}. Give it `multiply` or `divide` in the column map, such as "
                        "multiply = 12, or multiply = 1 if it is right as it is."
                    )

    def _near_misses(self, unexplained: Sequence[str], *, by_meaning: bool) -> Iterator[Problem]:
        unfilled = [name for name in self.columns if name not in self.origins]
        for header in unexplained:
            likeness = {
                name: _likeness(header, self.columns[name], by_meaning) for name in unfilled
            }
            if likeness and likeness[name := max(unfilled, key=likeness.__getitem__)] >= _ALIKE:
                yield Problem(
                    f"The header {quoted(header)} looks like {name}. Rename it, name it in a "
                    "column map, or leave it out.",
                    "ignore_column",
                )


def _is_header(source: str) -> bool:
    return source != ROW_NUMBER and position_named(source) is None


def _periods(header: str) -> list[str]:
    words = snake_case(header[:100]).replace("_", " ")
    return [period for period, sign in _PERIODS.items() if sign.search(words)]


def _likeness(header: str, column: Column, by_meaning: bool) -> float:
    """How much a header looks like this column's, from 0 to 1.

    A close one is only reported, and never read as the column: an APR is not the note rate.
    """
    header, name, telltales = header[:100], column.name, set(column.figure.telltales.split())
    if name.startswith(CO) and not _OF_SECOND.match(header):
        return 0  # or `credit_scores` would look like `co_credit_score`
    words = set(snake_case(header).split("_"))
    telling = words & telltales or words >= set(name.split("_"))
    one, other = header_key(header), header_key(name)
    if _WHOSE.match(one) and _WHOSE.match(other):  # `applicant_age` is no `applicant_state`
        one, other = _WHOSE.sub("", one), _WHOSE.sub("", other)
    spelling = SequenceMatcher(None, one, other).ratio()
    return max(spelling, _ALIKE if by_meaning and telling else 0)
