"""What a header row says: which cell holds which application column."""

import re
from collections.abc import Collection, Sequence
from difflib import SequenceMatcher

from underwriting.intake.column_map import ColumnMap, Origin, header_key
from underwriting.intake.columns import COLUMNS
from underwriting.intake.limits import UnreadableFile
from underwriting.intake.values import quoted, snake_case

_TOTAL = re.compile(r"((grand|sub)[ -]?)?(totals?|sum)\b(?![._-]\w)", re.IGNORECASE)
_LETTER = re.compile(r"[^\W\d_]")
_ALIKE = 0.8
# Words that make a header look meant for a column. They are reported, never assumed: an APR is
# not the note rate, and a "term" of 5 may be years.
_TELLTALES = {
    "applicant_address": {"address"},
    "received_on": {"received"},
    "term_months": {"term", "tenor"},
    "annual_rate": {"rate", "apr"},
    "credit_score": {"score", "fico"},
    "open_trade_lines": {"tradelines"},
    "late_payments": {"late"},
    "serious_delinquencies": {"delinquencies"},
    "bankruptcies": {"bankruptcy"},
    "monthly_debt": {"debt", "debts"},
    "current_dti": {"dti"},
    "verified_annual_income": {"verified"},
    "income_verification": {"verification"},
}


def wanted_headers(column_map: ColumnMap) -> set[str]:
    mapped = (header for origin in column_map.columns.values() for header in origin.headers)
    return {header_key(header) for header in (*COLUMNS, *mapped)}


class Layout:
    """Refuses a header under which a supplied figure would be lost or taken for another."""

    def __init__(self, header: Sequence[str], column_map: ColumnMap) -> None:
        self.header = [cell.strip() for cell in header]
        self._keys = [header_key(cell) for cell in header]
        self._named_width = max(index for index, key in enumerate(self._keys) if key) + 1
        self._positions = {key: index for index, key in enumerate(self._keys) if key}

        ignored = {header_key(name) for name in column_map.ignore}
        self.origins = self._origins(column_map, ignored)
        used = {header_key(name) for origin in self.origins.values() for name in origin.headers}
        self.unused = [self.header[at] for key, at in self._positions.items() if key not in used]
        unexplained = [name for name in self.unused if header_key(name) not in ignored]
        # Whoever wrote a map has looked through the headers, so then only misspellings count.
        near_misses = self._near_misses(unexplained, by_meaning=not column_map.columns)
        if faults := self._duplicates(used) + self._missing() + near_misses:
            raise UnreadableFile("\n".join(faults))
        self._readers = [origin.reader(self._positions) for origin in self.origins.values()]

    def texts(self, cells: list[str]) -> list[str]:
        """The text for each of `origins`, in order."""
        if len(cells) < len(self.header):
            cells = cells + [""] * (len(self.header) - len(cells))
        return [read(cells) for read in self._readers]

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

    def is_summary(self, filled: Sequence[str]) -> bool:
        """Whether a row's filled cells are a totals line or the header again."""
        if _TOTAL.match(filled[0]):
            return not any(_LETTER.search(cell) for cell in filled[1:])
        return filled[0] in self.header and filled == [cell for cell in self.header if cell]

    def _origins(self, column_map: ColumnMap, ignored: Collection[str]) -> dict[str, Origin]:
        mapped = column_map.columns
        taken = {header_key(origin.header) for origin in mapped.values() if origin.header}
        origins = {}
        for name in COLUMNS:
            key = header_key(name)
            if name in mapped:
                origins[name] = mapped[name]
            elif key in self._positions and key not in ignored and key not in taken:
                origins[name] = Origin.model_validate(name)
        return origins

    def _duplicates(self, used: set[str]) -> list[str]:
        return [
            f"The header {quoted(self.header[self._positions[key]])} appears more than once."
            for key in sorted(used)
            if self._keys.count(key) > 1
        ]

    def _missing(self) -> list[str]:
        faults = [
            f"The column map takes {name} from {quoted(header)}, which is not in the file."
            for name, origin in self.origins.items()
            for header in origin.headers
            if header_key(header) not in self._positions
        ]
        absent = [name for name in COLUMNS if COLUMNS[name].required and name not in self.origins]
        if absent:
            faults.append(
                f"Required columns are missing: {', '.join(absent)}. "
                "Add them, or say where they are in a column map (--map)."
            )
        return faults

    def _near_misses(self, unexplained: Sequence[str], *, by_meaning: bool) -> list[str]:
        unfilled = [name for name in COLUMNS if name not in self.origins]
        faults = []
        for header in unexplained:
            likeness = {name: _likeness(header, name, by_meaning) for name in unfilled}
            if likeness and likeness[name := max(unfilled, key=likeness.__getitem__)] >= _ALIKE:
                faults.append(
                    f"The header {quoted(header)} looks like {name}. Rename it, map it (--map), "
                    "or leave it out (--ignore-column)."
                )
        return faults


def _likeness(header: str, name: str, by_meaning: bool) -> float:
    header = header[:100]
    words = set(snake_case(header).split("_"))
    telling = words & _TELLTALES.get(name, set()) or words >= set(name.split("_"))
    spelling = SequenceMatcher(None, header_key(header), header_key(name)).ratio()
    return max(spelling, _ALIKE if by_meaning and telling else 0)
