"""Catching text that is not fit for a letter, such as "N/A" or half an address."""

import re
from collections.abc import Iterable
from datetime import date, timedelta

from django.utils import timezone

from underwriting.lending.states import STATE_SPELLINGS
from underwriting.notices.countries import is_foreign_country

_PACIFIC_NATIONS = ("FM", "MH", "PW")  # They have ZIP codes, and their mail goes as a state's does.
# Points and spaces may stand between the letters, as in "D.C." and "New Mexico".
_STATE = "|".join(
    map("[. ]{0,2}".join, (*STATE_SPELLINGS, *STATE_SPELLINGS.values(), *_PACIFIC_NATIONS))
)
_ENDING_IN_STATE_AND_ZIP = re.compile(
    rf"(.+?)[\s,]+(?:{_STATE})\.?[\s,]+\d{{5}}(?:[- ]?\d{{4}})?"
    r"(?:[\s,]+(?:U\.?S\.?A?|United States(?: of America)?))?\.?",
    re.I | re.S,
)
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
    if not (at_home := _ENDING_IN_STATE_AND_ZIP.fullmatch(address.strip())):
        return len(parts) >= 3 and is_foreign_country(parts[-1])
    return len(_parts(at_home[1])) > 1 or _is_street_and_city(at_home[1])


def _parts(text: str) -> list[str]:
    return [part.strip() for part in re.split("[,\n]", text) if part.strip()]


def _is_street_and_city(text: str) -> bool:
    """With no comma between them, they take a house number and three words: "14 Elm St Reno"."""
    return len(text.split()) >= 4 and any(map(str.isdigit, text))


def score_date_problem(dated: date, received_on: date) -> str:
    if dated < received_on - OLDEST_SCORE:
        return "Check the date: it is over a year before the application came in."
    return "The date is in the future." if dated > timezone.localdate() else ""


def list_items(lines: Iterable[str]) -> tuple[str, ...]:
    """Without the dashes or numbers that were typed before them: the letter numbers them."""
    return tuple(_LIST_MARK.sub("", line) for line in lines if line)
