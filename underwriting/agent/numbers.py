"""Finding the numbers in a text, in digits or in English words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from enum import Enum, auto


class Unit(Enum):
    DOLLARS = auto()
    PERCENT = auto()
    PLAIN = auto()


@dataclass(frozen=True)
class Number:
    start: int
    end: int
    value: Decimal | None  # None: it cannot be read as one amount, so nothing can support it
    step: Decimal  # how finely it is written: 0.1 for "50.9", 1000 for "76k"
    unit: Unit

    def is_rounding_of(self, exact: Decimal) -> bool:
        """Within 2%, so that "$0.1 million" does not stand for $76,000."""
        rounded = (exact / self.step).to_integral_value(ROUND_HALF_UP) * self.step
        return self.value == rounded and abs(rounded - exact) * 50 <= exact


_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: n * 10 for n, word in enumerate(_TENS.split(), 2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_SHORT_SCALES = {"k": 10**3, "grand": 10**3, "m": 10**6}

_WORD = f"(?:{'|'.join(_WORDS | _SCALES)})\\b"
_NUMBER = re.compile(
    rf"""
    (?P<minus>(?<![\w%)])[-−](?=[$\d]))?
    (?:(?P<currency>[$€£¥])\ ?)?
    (?:
        (?P<digits>(?:(?<![\w.])\.)?\d+(?:[.,]\d+)*)
        (?:\ ?(?P<scale>{"|".join(_SCALES | _SHORT_SCALES)})\b)?
      | \b(?P<words>{_WORD}(?:(?:[ -]|\ point\ |(?<=hundred)\ and\ |(?<=thousand)\ and\ ){_WORD})*)
      | \b(?P<none>no(?=\ (?:\w+\ )?(?:late|delinquenc|bankruptc|(?:trade\ ?)?lines)))
      | (?P<vague>\b(?:half|twice|double|triple|dozens?|(?:hundred|thousand|million)s
            |(?:a|one|two|three)[ -](?:third|quarter|fifth)s?)\b|[¼-¾⅐-⅞²³¹⁰⁴-⁹①-⑳])
    )
    (?:\ ?(?P<percent>[%％]|per\ ?cent\b)|\ (?P<dollars>dollars?\b))?
    """,
    re.IGNORECASE | re.VERBOSE,
)
_WELL_FORMED = re.compile(r"(?:\d{1,3}(?:,\d{3}){1,4}|\d{0,15})(?:\.\d{1,12})?")
_PRONOUN = re.compile(r"\b(?:no|the|this|that|which|any|each|only) one (?:of|that|who|is)\b", re.I)


def numbers_in(text: str) -> Iterator[Number]:
    pronouns = [found.span() for found in _PRONOUN.finditer(text)]
    for found in _NUMBER.finditer(text):
        if any(start < found.start() < end for start, end in pronouns):
            continue
        value, step = _read(found)
        unit = Unit.DOLLARS if found["currency"] or found["dollars"] else Unit.PLAIN
        if found["minus"] or found["currency"] not in (None, "$"):
            value = None
        yield Number(*found.span(), value, step, Unit.PERCENT if found["percent"] else unit)


def _read(found: re.Match[str]) -> tuple[Decimal | None, Decimal]:
    digits = _in_digits(found["words"].lower()) if found["words"] else found["digits"]
    if found["none"]:
        digits = "0"
    if not digits or not _WELL_FORMED.fullmatch(digits):
        return None, Decimal(1)
    scale = (_SCALES | _SHORT_SCALES).get((found["scale"] or "").lower(), 1)
    places = len(digits.partition(".")[2])
    return Decimal(digits.replace(",", "")) * scale, Decimal(scale).scaleb(-places)


def _in_digits(words: str) -> str | None:
    whole, _, fraction = words.partition(" point ")
    total = group = 0
    for word in re.split("[ -]", whole.replace(" and ", " ")):
        if word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            total, group = total + (group or 1) * _SCALES[word], 0
        elif word not in _WORDS:
            return None
        elif 0 < group < 10 <= _WORDS[word]:  # "six ninety"
            group = group * 100 + _WORDS[word]
        elif group % 10 or group % 100 == 10:
            return None
        else:
            group += _WORDS[word]
    decimals = [_WORDS.get(word, 10) for word in fraction.split()]
    if any(digit > 9 for digit in decimals):
        return None
    return f"{total + group}.{''.join(map(str, decimals))}".rstrip(".")
