"""A TOML file that says where each application column comes from in someone else's layout."""

import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import IO, Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from underwriting.intake.cells import Difference, NumberCell, as_shown, quoted
from underwriting.intake.columns import COLUMNS, Column, Columns
from underwriting.intake.limits import MAX_MAP_TEXT
from underwriting.intake.problems import UnreadableFile
from underwriting.intake.values import Notation
from underwriting.lending.values import problems
from underwriting.plumbing.text import InvalidValue
from underwriting.plumbing.toml import InvalidToml, read_toml

CellReader = Callable[[Sequence[str]], str]

ROW_NUMBER = "#row"
PROBLEMS_SHOWN = 10

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_POSITION = re.compile(r"#([1-9][0-9]{0,3})")
_BAND = re.compile(r"([0-9]{1,9})\s*(?:\+|(?:-|–|to)\s*([0-9]{1,9}))")


def position_named(source: str) -> int | None:
    """`#3` is the third column, whatever its header. The result counts from 0."""
    return int(found[1]) - 1 if (found := _POSITION.fullmatch(source)) else None


def _value_key(value: str) -> str:
    return " ".join(value.casefold().split())


def _as_cell(value: Any) -> str:
    if isinstance(value, list | dict):
        raise ValueError("a value must be text, a number or a date")
    if type(value) in (int, Decimal):
        return NumberCell(f"{Decimal(value):f}")
    if len(text := str(value)) > MAX_MAP_TEXT:
        raise ValueError(f"a value may have at most {MAX_MAP_TEXT} characters")
    return text


def _lower_end(text: str) -> str:
    band = _BAND.fullmatch(text.strip())
    return min(filter(None, band.groups()), key=int) if band else text


Cell = Annotated[Any, AfterValidator(_as_cell)]
Factor = Annotated[Decimal, Field(gt=0, le=1_000_000)]


class Origin(BaseModel):
    """Where one column's text comes from, and what is done to it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    header: str | None = Field(None, alias="from", max_length=MAX_MAP_TEXT)
    pattern: str | None = Field(None, max_length=MAX_MAP_TEXT)
    constant: Cell = None
    values: dict[str, Cell] = {}
    otherwise: Cell = None
    lower_end: bool = False
    multiply: Factor | None = None
    divide: Factor | None = None
    subtract: str | None = Field(None, max_length=MAX_MAP_TEXT)  # another of the file's columns
    only_with: str | None = Field(None, max_length=MAX_MAP_TEXT)  # empty wherever that one is

    @model_validator(mode="before")
    @classmethod
    def _expand_rename(cls, entry: Any) -> Any:
        return {"from": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.header, self.pattern, self.constant].count(None) != 2:
            raise ValueError("give exactly one of from, pattern and constant")
        if self.subtract is not None and (self.header is None or self.values or self.lower_end):
            raise ValueError("subtract goes with from, and not with values or lower_end")
        if self.pattern is not None and not _PLACEHOLDER.search(self.pattern):
            raise ValueError("a pattern needs a {header} in it")
        return self

    @property
    def sources(self) -> list[str]:
        """Each is a header, a position or ROW_NUMBER."""
        own = _PLACEHOLDER.findall(self.pattern or "") if self.header is None else [self.header]
        return [*own, *(other for other in (self.subtract, self.only_with) if other is not None)]

    @property
    def is_scaled(self) -> bool:
        return bool(self.multiply or self.divide)

    def reader(self, positions: list[int], *, shown: bool) -> CellReader:
        """A function from a row's cells to this column's text, given where each source is.

        With `shown`, a workbook's number is taken with the text and zeros that its cell adds.
        """
        if self.only_with is None:
            return self._translating_reader(positions, shown=shown)
        read, needed = self._translating_reader(positions[:-1], shown=shown), positions[-1]
        is_blank = COLUMNS["amount"].is_blank
        return lambda cells: "" if is_blank(cells[needed]) else read(cells)

    def _translating_reader(self, positions: list[int], *, shown: bool) -> CellReader:
        if self.subtract is not None:
            return lambda cells: Difference(*(cells[position] for position in positions))
        read = self._plain_reader(positions, shown=shown or bool(self.values))
        if not (self.values or self.lower_end):
            return read
        translations = {_value_key(old): new for old, new in self.values.items()}

        def translate(cells: Sequence[str]) -> str:
            text: str = translations.get(_value_key(cell := read(cells)), cell)
            return _lower_end(text) if self.lower_end else text

        return translate

    def _plain_reader(self, positions: list[int], *, shown: bool) -> CellReader:
        if self.header is not None:
            [position] = positions
            return (lambda cells: as_shown(cells[position])) if shown else itemgetter(position)
        if self.pattern is None:
            return lambda cells: self.constant
        first, *literals = _PLACEHOLDER.split(self.pattern)[::2]

        def fill(cells: Sequence[str]) -> str:
            parts = [as_shown(cells[position]).strip() for position in positions]
            if sum(map(len, parts)) > MAX_MAP_TEXT:
                raise InvalidValue(f"A pattern makes more than {MAX_MAP_TEXT} characters of it.")
            # With nothing to fill in, "LC-{id}" must not become the reference "LC-".
            return first + "".join(map(str.__add__, parts, literals)) if any(parts) else ""

        return fill


class ColumnMap(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: dict[str, Origin] = {}
    ignore: list[str] = []
    notation: Notation = Notation()

    def check(self, columns: Columns) -> None:
        """Raises UnreadableFile if it does not suit the columns that an application now has."""
        for name, origin in self.columns.items():
            if name not in columns:
                fault = f"{quoted(name)} is not one of: {', '.join(columns)}"
            elif (origin.is_scaled or origin.lower_end) and not columns[name].is_number:
                fault = f"multiply, divide and lower_end are for numbers, not {name}"
            elif origin.subtract is not None and not columns[name].is_number:
                fault = f"subtract is for numbers, not {name}"
            elif origin.otherwise is not None and not _takes_one_of_a_list(columns[name]):
                fault = f"otherwise is for a column with a list of values, not {name}"
            else:
                continue
            raise UnreadableFile(f"The column map is not valid. columns: {fault}.")

    @property
    def sources(self) -> list[str]:
        return [source for origin in self.columns.values() for source in origin.sources]

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        try:
            return cls.model_validate(read_toml(file))
        except InvalidToml as error:
            raise UnreadableFile(f"The column map {error}.") from error
        except ValidationError as error:
            faults = "; ".join(problems(error)[:PROBLEMS_SHOWN])
            raise UnreadableFile(f"The column map is not valid. {faults}.") from error


def _takes_one_of_a_list(column: Column) -> bool:
    """Anywhere else, a catch-all would turn a slip into a figure."""
    return column.name == "purpose" or bool(column.figure.choices)
