"""Keeping an applicant's name and address out of text that leaves the private tables."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

NAME_MASK = "[applicant]"
ADDRESS_MASK = "[address]"

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_WORDS = re.compile(r"[^\W_]+")
_MASKS_IN_A_ROW = re.compile(r"\[*\[applicant\]\]*(?:[ -](?:\w['’])?\[applicant\])*")

# Scripts that put no spaces between words, so a name may stand in the middle of a run of letters.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


class Mask:
    """Finds the name and address whatever their case, accents and punctuation."""

    def __init__(self, name: str, address: str) -> None:
        self._name = _LETTERS.findall(_fold(name))
        self._lines = [_WORDS.findall(line) for line in re.split(r"[,\n]", _fold(address))]

    def __call__(self, text: str) -> str:
        """For text that people type: masks each word of the name and each part of the address."""
        street = self._lines[0]  # people shorten "12 Quince Lane" to "12 Quince" or "Quince Lane"
        parts = [self._address, *self._lines, street[:2], street[1:]]
        text = _replace(unicodedata.normalize("NFC", text), _telling(parts), ADDRESS_MASK)
        text = _replace(text, [self._name, *([word] for word in self._name)], NAME_MASK)
        return _MASKS_IN_A_ROW.sub(NAME_MASK, text)

    def whole(self, text: str) -> str:
        """For a provider's text: masks only the full name and the street.

        Notices quote this text, and a bureau's address in Allen must survive an applicant
        named Allen.
        """
        streets = _telling([self._address, self._lines[0]])
        text = _replace(unicodedata.normalize("NFC", text), streets, ADDRESS_MASK)
        first, last = self._name[:1], self._name[1:][-1:]
        return _replace(text, [self._name, first + last, last + first], NAME_MASK)

    @cached_property
    def _address(self) -> list[str]:
        return [word for line in self._lines for word in line]


@cache
def _fold_letter(letter: str) -> str:
    return letter if _UNSPACED.match(letter) else unicodedata.normalize("NFD", letter)[0].lower()[0]


def _fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions carry over."""
    return "".join(map(_fold_letter, unicodedata.normalize("NFC", text)))


def _telling(phrases: Iterable[list[str]]) -> list[list[str]]:
    """Leaves out scraps such as "IL" or "Lane", which say nothing about who lives there."""
    return [words for words in phrases if len("".join(words)) > 4]


def _replace(text: str, phrases: Sequence[list[str]], mask: str) -> str:
    for words in sorted(phrases, key=len, reverse=True):
        folded = _fold(text)
        if not words or words[0] not in folded:
            continue
        pattern = r"[\W_]*".join(map(re.escape, words))
        if not _UNSPACED.search(pattern):
            pattern = rf"(?<![^\W\d_]){pattern}(?![^\W\d_])"
        for match in reversed(list(re.finditer(pattern, folded))):
            text = text[: match.start()] + mask + text[match.end() :]
    return text
