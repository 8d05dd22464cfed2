"""A TOML file that says where each application column comes from in someone else's layout."""

import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from operator import itemgetter
from typing import IO, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from underwriting.intake.columns import COLUMNS
from underwriting.intake.limits import MAX_MAP_BYTES, MB, UnreadableFile
from underwriting.intake.values import Figure, Notation, quoted
from underwriting.lending.values import problems

CellReader = Callable[[Sequence[str]], str]

_PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
_NOT_A_NAME = re.compile(r"[\W_]+")


def header_key(header: str) -> str:
    """Headers match whatever their case, spacing and punctuation."""
    return _NOT_A_NAME.sub("", header.casefold())


def _value_key(value: str) -> str:
    return " ".join(value.casefold().split())


def _as_text(value: Any) -> Any:
    if type(value) in (int, float):
        return Figure(f"{Decimal(str(value)):f}")
    return str(value)


class Origin(BaseModel):
    """Where one column's text comes from."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    header: str | None = Field(None, alias="from")
    pattern: str | None = None
    constant: Any = None
    values: dict[str, Any] = {}

    @model_validator(mode="before")
    @classmethod
    def _expand_rename(cls, entry: Any) -> Any:
        return {"from": entry} if isinstance(entry, str) else entry

    @model_validator(mode="after")
    def _check(self) -> Self:
        if [self.header, self.pattern, self.constant].count(None) != 2:
            raise ValueError("give exactly one of from, pattern and constant")
        if self.pattern is not None and not self.headers:
            raise ValueError("a pattern needs a {header} in it")
        if any(isinstance(value, list | dict) for value in (self.constant, *self.values.values())):
            raise ValueError("a value must be text, a number or a date")
        return self

    @property
    def headers(self) -> list[str]:
        return _PLACEHOLDER.findall(self.pattern or "") if self.header is None else [self.header]

    def reader(self, positions: Mapping[str, int]) -> CellReader:
        """A function from a row's cells to this column's text, given where each header is."""
        read = self._plain_reader([positions[header_key(header)] for header in self.headers])
        if not self.values:
            return read
        translations = {_value_key(old): _as_text(new) for old, new in self.values.items()}
        return lambda cells: translations.get(_value_key(text := read(cells)), text)

    def _plain_reader(self, positions: list[int]) -> CellReader:
        if self.header is not None:
            return itemgetter(positions[0])
        if self.pattern is None:
            constant = _as_text(self.constant)
            return lambda cells: constant
        first, *literals = _PLACEHOLDER.split(self.pattern)[::2]

        def fill(cells: Sequence[str]) -> str:
            parts = [cells[position].strip() for position in positions]
            # With nothing to fill in, "LC-{id}" must not become the reference "LC-".
            return first + "".join(map(str.__add__, parts, literals)) if any(parts) else ""

        return fill


class ColumnMap(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    columns: dict[str, Origin] = {}
    ignore: list[str] = []
    notation: Notation = Notation()

    @field_validator("columns")
    @classmethod
    def _check_names(cls, columns: dict[str, Origin]) -> dict[str, Origin]:
        for name in columns.keys() - COLUMNS.keys():
            raise ValueError(f"{quoted(name)} is not one of: {', '.join(COLUMNS)}")
        return columns

    @classmethod
    def load(cls, file: IO[bytes]) -> Self:
        content = file.read(MAX_MAP_BYTES + 1)
        if len(content) > MAX_MAP_BYTES:
            raise UnreadableFile(f"The column map is over the limit of {MAX_MAP_BYTES // MB} MB.")
        try:
            return cls.model_validate(tomllib.loads(content.decode("utf-8-sig")))
        except ValidationError as error:
            faults = "; ".join(problems(error))
            raise UnreadableFile(f"The column map is not valid. {faults}.") from error
        except (ValueError, RecursionError) as error:
            raise UnreadableFile(f"The column map is not UTF-8 TOML: {error}.") from error
