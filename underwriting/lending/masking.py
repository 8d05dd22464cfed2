"""Keeping an applicant's name and address out of text that leaves the private tables."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache
from typing import Any

NAME_MASK = "[applicant]"
ADDRESS_MASK = "[address]"

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_WORDS = re.compile(r"[^\W_]+")


class Mask:
    """Masks each word of the name, and the address whole or by line, in any case or accenting."""

    def __init__(self, name: str, address: str) -> None:
        self._names = set(_LETTERS.findall(_fold(name)))
        self._address = _address_phrases(_fold(address))

    def __call__(self, text: str) -> str:
        text = unicodedata.normalize("NFC", text)
        for phrase in self._address:
            text = _replace(text, phrase, lambda _: ADDRESS_MASK)
        text = _replace(text, _LETTERS, lambda word: NAME_MASK if word in self._names else None)
        return re.sub(r"\[*\[applicant\]\]*(?:[ '-]\[applicant\])*", NAME_MASK, text)

    def within(self, value: Any) -> Any:
        """Masks every string of a JSON value, but not its keys."""
        if isinstance(value, dict):
            return {key: self.within(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.within(item) for item in value]
        return self(value) if isinstance(value, str) else value


@cache
def _fold_letter(letter: str) -> str:
    return unicodedata.normalize("NFD", letter)[0].lower()[0]


def _fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions carry over."""
    return "".join(map(_fold_letter, unicodedata.normalize("NFC", text)))


def _address_phrases(address: str) -> list[re.Pattern[str]]:
    """The whole address, each of its lines, and the street alone; the longest first."""
    words = _WORDS.findall(address)
    lines = [_WORDS.findall(line) for line in re.split(r"[,\n]", address)]
    # People shorten "12 Quince Lane" to "12 Quince" or "Quince Lane".
    street = lines[0]
    phrases = [words, *lines, street[:2], street[1:]]
    telling = {tuple(phrase) for phrase in phrases if len("".join(phrase)) > 4}
    return [
        re.compile(r"(?<![^\W_])" + r"[\W_]*".join(map(re.escape, phrase)) + r"(?![^\W_])")
        for phrase in sorted(telling, key=lambda phrase: (-len(phrase), phrase))
    ]


def _replace(text: str, pattern: re.Pattern[str], mask: Callable[[str], str | None]) -> str:
    for match in reversed(list(pattern.finditer(_fold(text)))):
        if masked := mask(match[0]):
            text = text[: match.start()] + masked + text[match.end() :]
    return text
