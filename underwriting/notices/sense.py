"""Telling a fact that can go into a letter from one that was typed to get past a form."""

import re
from collections.abc import Iterable
from datetime import date, timedelta
from functools import cache

from django.utils import timezone
from pycountry import countries, subdivisions

_ARMED_FORCES = ("AA", "AE", "AP")
_PLACEHOLDER = re.compile(
    r"(?i:n[/.]a|n\\a|none|null|nil|unknown|unk|tbd|tba|x{2,}|not (?:applicable|available|known"
    r"|provided|given)|no address|see (?:above|file|notes?))|NA|na|"
)
_LIST_MARK = re.compile(
    r"^(?:[-*•·\u2013\u2014]+\s*(?=[^\d\s])|(?:[-*•·\u2013\u2014]|\(?\d\d?[.)])\s+)"
)

OLDEST_SCORE = timedelta(days=365)  # before the application was received


def is_placeholder(text: str) -> bool:
    """Such as "N/A", "unknown", or a dash."""
    return bool(_PLACEHOLDER.fullmatch(text.strip(" -.?!*_/()[]\u2013\u2014")))


def is_mailable(address: str) -> bool:
    """By its shape alone: a street, city, state and ZIP code, or a street, city and country."""
    parts = _parts(address)
    if not parts or any(map(is_placeholder, parts)):
        return False
    if not (at_home := _ending_in_state_and_zip().fullmatch(address.strip())):
        return len(parts) >= 3 and _is_abroad(parts[-1])
    return len(_parts(at_home[1])) > 1 or _is_street_and_city(at_home[1])


@cache
def _ending_in_state_and_zip() -> re.Pattern[str]:
    states = subdivisions.get(country_code="US")  # type: ignore[no-untyped-call]
    codes = [*(state.code.removeprefix("US-") for state in states), *_ARMED_FORCES]
    spellings = [
        *(rf"{a}\.?{b}\.?" for a, b in map(tuple, codes)),
        *(re.escape(s.name) for s in states),
    ]
    return re.compile(
        rf"(.+?)[\s,]+(?:{'|'.join(spellings)})[\s,]+\d{{5}}(?:[- ]?\d{{4}})?"
        r"(?:[\s,]+(?:U\.?S\.?A?|United States(?: of America)?))?\.?",
        re.I | re.S,
    )


def _parts(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,\n]", text) if part.strip()]


def _is_street_and_city(text: str) -> bool:
    """With no comma between them, they take a house number and three words: "14 Elm St Reno"."""
    return len(text.split()) >= 4 and any(map(str.isdigit, text))


def _is_abroad(country: str) -> bool:
    try:
        found = countries.lookup(country)
    except LookupError:
        return False
    # A code, or Georgia, is far more likely to be a state whose ZIP code is missing.
    return len(country) > 3 and found.alpha_2 not in ("US", "GE", "PR", "GU", "VI", "AS", "MP")


def score_date_problem(dated: date, received_on: date) -> str:
    if dated < received_on - OLDEST_SCORE:
        return "Check the date: it is over a year before the application came in."
    return "The date is in the future." if dated > timezone.localdate() else ""


def list_items(lines: Iterable[str]) -> tuple[str, ...]:
    """Without the dashes or numbers that were typed before them: the letter numbers them."""
    return tuple(_LIST_MARK.sub("", line) for line in lines if line)
