"""Keeping names, addresses and identifiers out of text that leaves the private tables."""

import re
import unicodedata
from collections.abc import Iterable
from functools import cache, reduce

from underwriting.lending.identifiers import without_identifiers
from underwriting.lending.words import is_ordinary_word

NAME_MASK = "[applicant]"
ADDRESS_MASK = "[address]"
WORD_MASK = "[word]"

Words = list[str]

# The scripts of South and South-East Asia write vowels as marks, which `\w` leaves out.
_VOWEL_SIGNS = "".join(
    sign for sign in map(chr, range(0x0900, 0x10A0)) if unicodedata.category(sign)[0] == "M"
)
_LETTER = rf"(?:[^\W\d_]|[{_VOWEL_SIGNS}])"
_GAP = r"[\W_]*"
_LETTERS = re.compile(rf"{_LETTER}{{2,}}")
_ANY_LETTERS = re.compile(rf"{_LETTER}+")
# What follows one of these is a name even if it is also a word, as in "Mr Long" or "sister June".
_NAME_AFTER_TITLE = re.compile(
    r"\b((?:Mr|Mrs|Ms|Dr)\.? |(?i:miss|wife|husband|sister|brother|son|daughter|mother|father) )"
    r"[A-Z][a-z]+(?: [A-Z][a-z]+)?\b"
)
_WORDS = re.compile(rf"(?:{_LETTER}|\d)+")
_MASKS_IN_A_ROW = re.compile(r"\[*\[applicant\]\]*(?:[ -](?:\w['’])?\[applicant\])*")

# Scripts that put no spaces between words, so a name may stand in the middle of a run of letters.
_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")

# Unicode does not count a stroke as an accent, but people leave it out all the same.
_WITHOUT_STROKES = str.maketrans("łøđħ\u0131", "lodhi")


class Mask:
    """Finds the names and addresses whatever their case, accents and punctuation."""

    def __init__(self, name: str, *addresses: str, other_names: Iterable[str] = ()) -> None:
        self._names = list(dict.fromkeys(map(_fold, (name, *other_names))))
        self._addresses: list[Words] = []
        self._lines: list[Words] = []
        self._streets: list[Words] = []
        for address in map(_fold, addresses):
            lines = [_WORDS.findall(line) for line in re.split(r"[,\n]", address)]
            self._addresses.append(_WORDS.findall(address))
            self._lines += lines
            self._streets += [lines[0], *filter(_has_house_number, lines[1:])]

    def prose(self, text: str) -> str:
        """For sentences that staff type, which may name anyone in any spelling.

        So only ordinary words are kept.
        """
        text = _NAME_AFTER_TITLE.sub(rf"\1{WORD_MASK}", self(text))
        return _ANY_LETTERS.sub(lambda it: it[0] if is_ordinary_word(it[0]) else WORD_MASK, text)

    def __call__(self, text: str) -> str:
        """Masks identifiers, and each part of the name and address. A creditor's name is kept."""
        text = without_identifiers(text)
        # People shorten "12 Quince Lane" to "12 Quince" or "Quince Lane".
        shortened = [cut for s in self._streets for cut in (s[:3], s[:2], s[1:], s[1:3])]
        text = self._without_addresses(text, [*self._lines, *shortened])
        every = " ".join(self._names)
        parts = [part for part in every.split() if re.search(_LETTER, part)]
        names = map(_WORDS.findall, [*self._names, *parts, *_LETTERS.findall(every)])
        text = _replace_phrases(text, _at_least(2, names), NAME_MASK)
        return _MASKS_IN_A_ROW.sub(NAME_MASK, text)

    def whole(self, text: str) -> str:
        """For a provider's text: masks the street, the full name, and its words in a row.

        Notices quote this text, and a bureau's address in Allen must survive an applicant
        named Allen.
        """
        text = self._without_addresses(text, [*self._streets, *(s[:3] for s in self._streets)])
        return reduce(_without_full_name, self._names, text)

    def _without_addresses(self, text: str, parts: list[Words]) -> str:
        # Scraps such as "IL" or "Lane" say nothing about who lives there.
        telling = _at_least(5, [*self._addresses, *parts])
        return _replace_phrases(unicodedata.normalize("NFC", text), telling, ADDRESS_MASK)


def _without_full_name(text: str, name: str) -> str:
    text = _replace_phrases(text, _at_least(2, [_WORDS.findall(name)]), NAME_MASK)
    words = _LETTERS.findall(name)
    if len(words) < 2:
        return text
    if sum(map(_fold(text).count, words)) > 1:  # spares most texts the cost of compiling
        word = f"(?:{'|'.join(_pattern([word]) for word in words)})"
        text = _replace(text, rf"{word}(?:{_GAP}(?:{_LETTER}[\W_]+)?{word})+", NAME_MASK)
    run_together = [[words[0], words[-1]], [words[-1], words[0]]]
    return _replace_phrases(text, run_together, NAME_MASK)


@cache
def _fold_letter(letter: str) -> str:
    if _UNSPACED.match(letter):
        return letter
    return unicodedata.normalize("NFD", letter)[0].casefold()[0].translate(_WITHOUT_STROKES)


def _fold(text: str) -> str:
    """Lower case without accents, letter for letter, so that positions carry over."""
    return "".join(map(_fold_letter, unicodedata.normalize("NFC", text)))


def _has_house_number(line: Words) -> bool:
    return len(line) > 1 and line[0][0].isdigit()


def _at_least(characters: int, phrases: Iterable[Words]) -> list[Words]:
    return [words for words in phrases if len("".join(words)) >= characters]


def _pattern(words: Words) -> str:
    """Matches the words, but not inside a longer word or number."""
    pattern = _GAP.join(map(re.escape, words))
    if _UNSPACED.search(pattern):
        return pattern
    before, after = (r"\d" if end.isdigit() else _LETTER for end in (words[0][0], words[-1][-1]))
    return f"(?<!{before}){pattern}(?!{after})"


def _replace_phrases(text: str, phrases: list[Words], mask: str) -> str:
    folded = _fold(text)
    for words in sorted(phrases, key=len, reverse=True):
        if all(word in folded for word in words):
            text = _replace(text, _pattern(words), mask)
    return text


def _replace(text: str, pattern: str, mask: str) -> str:
    for match in reversed(list(re.finditer(pattern, _fold(text)))):
        text = text[: match.start()] + mask + text[match.end() :]
    return text
