"""Reading a TOML file that someone sent. One long dotted key can cost the parser gigabytes."""

import tomllib
from decimal import Decimal
from typing import IO, Any

from underwriting.plumbing import capped

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_DIGITS = 30  # Either side of the point. Printing 1e999999999 in a message would take 1 GB.
CAPS = capped.Caps(megabytes=128, seconds=5)

_TOO_DEEP = f"is nested more than {MAX_DEPTH} deep"


class InvalidToml(ValueError):
    """The message finishes a sentence that starts with the file: "is not valid TOML: …"."""


def read_toml(file: IO[bytes]) -> dict[str, Any]:
    """Numbers with a point come as Decimal. Raises InvalidToml."""
    content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise InvalidToml(f"is over the limit of {MAX_BYTES // 2**20} MB")
    try:
        return capped.call(_parse, content, caps=CAPS)
    except capped.OverCap as error:
        raise InvalidToml(str(error)) from error


def _parse(content: bytes) -> dict[str, Any]:
    try:
        document = tomllib.loads(content.decode("utf-8-sig"), parse_float=Decimal)
    except RecursionError as error:
        raise InvalidToml(_TOO_DEEP) from error
    except UnicodeDecodeError as error:
        raise InvalidToml("is not UTF-8 text") from error
    except (ValueError, ArithmeticError) as error:
        raise InvalidToml(f"is not valid TOML: {str(error)[:200]}") from error
    _check(document, depth=0)
    return document


def _check(value: Any, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InvalidToml(_TOO_DEEP)
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            _check(item, depth + 1)
    elif isinstance(value, int | Decimal) and abs(Decimal(value).adjusted()) > MAX_DIGITS:
        raise InvalidToml(f"has a number of more than {MAX_DIGITS} digits")
