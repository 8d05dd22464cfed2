"""Keeping control characters out of stored text, and small helpers for messages."""

import re

# What Postgres or UTF-8 cannot hold, what reorders the text around it, and signs of damage.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069\ufffd-\uffff"
# People paste these without knowing. A provider or a model could hide text in them.
_INVISIBLE = r"\xad\u061c\u200b\u200e\u200f\u2060-\u2065\ufeff\U000e0000-\U000e007f"

_CONTROL = re.compile(f"[{_CONTROLS}]")
_CONTROL_OR_INVISIBLE = re.compile(f"[{_CONTROLS}{_INVISIBLE}]")


class InvalidValue(ValueError):
    """A plain message for whoever wrote the value. `option` names a setting that would help."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option


def one_line_ending(text: str) -> str:
    """Turns every line break into LF.

    Call it before checking a length: a browser counts a break as one character, but sends two.
    """
    return text.replace("\r\n", "\n").replace("\r", "\n")


def printable(text: str) -> str:
    """What a person typed, with one kind of line ending. Raises InvalidValue."""
    text = one_line_ending(text)
    if found := _CONTROL.search(text):
        raise InvalidValue(f"Contains a control or damaged character (U+{ord(found[0]):04X}).")
    return text


def strip_controls(text: str) -> str:
    return _CONTROL_OR_INVISIBLE.sub("", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def as_sentence(cause: str) -> str:
    """With a capital first letter, and one full stop."""
    return f"{cause[:1].upper()}{cause[1:].removesuffix('.')}."
