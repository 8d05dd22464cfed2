"""Reading the environment strictly, and keeping a list of what is wrong with it."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeVar
from urllib.parse import urlsplit

import environ
from pydantic import TypeAdapter

T = TypeVar("T")

ROLES = ("underwriter", "supervisor", "compliance", "engineer")  # Models need the settings first.
IDENTIFY_AN_INSTALLATION = ("DATABASE_URL", "UNDERWRITING_SECRET_KEY")
EXPECTED = {
    bool: "true or false",
    int: "a whole number, 0 or more",
    float: "a number, 0 or more",
}


class Environment(environ.Env):  # type: ignore[misc]
    """A bad value is noted and replaced by its default, so that one start reports them all.

    An empty value counts as unset. No value is ever quoted, for it may be a secret.
    """

    def __init__(self) -> None:
        super().__init__()
        self.problems: list[str] = []

    def fill_from_demo(self, path: Path) -> set[str]:
        """Sets from the demo's file whatever is unset, and returns those names.

        Another installation on the same machine takes nothing, or it would quietly run with the
        demo's keys and without HTTPS wherever it left a setting out.
        """

        class File(environ.Env):  # type: ignore[misc]
            ENVIRON: ClassVar[dict[str, str]] = {}

        if path.exists():
            File.read_env(path)
        given = {name: text for name, value in self.ENVIRON.items() if (text := value.strip())}
        if any(given[n] != File.ENVIRON.get(n) for n in IDENTIFY_AN_INSTALLATION if n in given):
            return set()
        taken = {name: value for name, value in File.ENVIRON.items() if name not in given}
        self.ENVIRON.update(taken)
        return set(taken)

    def get_value(self, var: str, cast: Any = None, default: Any = None, **_: Any) -> Any:
        expected = EXPECTED.get(cast, "as docs/settings.md describes it")
        return self.parsed(var, default, lambda text: self._cast(text, cast), expected)

    def parsed(self, name: str, default: T, parse: Callable[[str], T], expected: str) -> T:
        if text := self.ENVIRON.get(name, "").strip():
            try:
                return parse(text)
            except (ValueError, LookupError, ArithmeticError, OSError):
                self.problems.append(f"{name} must be {expected}.")
        return default

    def count(self, name: str, default: int) -> int:
        return self.parsed(name, default, lambda text: _above_zero(int(text)), "1 or more, whole")

    def duration(self, name: str, default: float) -> float:
        """In the unit that the name gives."""
        return self.parsed(name, default, lambda text: _above_zero(float(text)), "a number above 0")

    def address(self, name: str) -> str:
        return self.parsed(name, "", web_address, "an address that starts with https:// or http://")

    def one_of(self, name: str, *choices: str) -> str:
        expected = " or ".join(choices)
        return self.parsed(name, "", lambda text: choices[choices.index(text)], expected)

    def needed(self, name: str, *, by: str) -> str:
        """A setting that must be given whenever another is."""
        value: str = self.str(name, "")
        if not value and self.str(by, ""):
            self.problems.append(f"{name} is not set, and {by} needs it.")
        return value

    def _cast(self, text: str, cast: Any) -> Any:
        if cast is bool:  # The library would read a mistyped "true" as false.
            return TypeAdapter(bool).validate_python(text)
        if cast is list:
            return [item.strip() for item in text.split(",") if item.strip()]
        if cast in (int, float):
            if not 0 <= (number := cast(text)) < math.inf:
                raise ValueError
            return number
        return self.parse_value(text, cast)


def web_address(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
        raise ValueError
    return text


def group_roles(text: str) -> list[tuple[str, str]]:
    pairs = [item.rpartition("=") for item in text.split(",")]
    mapped = [(group.strip(), role.strip()) for group, _, role in pairs]
    if not all(group and role in ROLES for group, role in mapped):
        raise ValueError
    return mapped


def _above_zero(number: Any) -> Any:
    if not 0 < number < 1e9:
        raise ValueError
    return number
