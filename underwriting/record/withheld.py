"""Giving a form back to its sender without the SSN or birth date that they typed.

The field comes back filled with dots, and the value travels beside it, encrypted. If the dots
are sent again untouched they stand for that value, so nothing has to be typed twice.
"""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from underwriting.record import encryption


def sealed_name(name: str) -> str:
    """The name of the hidden field that carries this field's encrypted value."""
    return f"_sealed_{name}"


def seal(typed: str) -> str:
    key = encryption.new_key()
    return f"{key}:{encryption.encrypt(key, typed.encode())}"


def dots_for(typed: str) -> str:
    """Nine digits are an SSN, whose last four may be shown."""
    digits = re.sub(r"\D", "", typed)
    return f"•••-••-{digits[-4:]}" if len(digits) == 9 else "••••••••"


def as_typed(posted: Mapping[str, Any], name: str) -> str:
    value: str = posted.get(name, "")
    key, _, encrypted = posted.get(sealed_name(name), "").partition(":")
    if encrypted:
        with suppress(encryption.CannotDecrypt):  # The dots are then refused, as any slip is.
            if value == dots_for(earlier := encryption.decrypt(key, encrypted).decode()):
                return earlier
    return value
