"""Finding taxpayer and account numbers, birth dates and contact details in text that people type.

They are known by their shape, or by the word before them, so they are found whoever's they are.
"""

import re
from datetime import UTC, datetime

NUMBER_MASK = "[number]"
BIRTH_DATE_MASK = "[birth date]"
EMAIL_MASK = "[e-mail]"

# A whole date this many years back is masked as a birth date, even with no word to say so.
YOUNGEST_YEARS = 16

_GAP = r"[-\u2010-\u2015. \xa0]"
_NUMBER_SHAPES = (
    rf"\d{{4}}(?:{_GAP}\d{{4}}){{2,3}}|\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{5}}",  # card or account
    rf"(?:\d{{3}}|[x*]{{3}}){_GAP}(?:\d\d|[x*]{{2}}){_GAP}\d{{4}}",  # Social Security
    r"\d\d-\d{7}|\d{3}-\d{6}|\d{5}-\d{4}",  # an employer's, or one with a dash left out
    rf"(?:1{_GAP})?(?:\(\d{{3}}\) ?|\d{{3}}{_GAP})\d{{3}}{_GAP}\d{{4}}",  # phone
    r"\d{8,}",
)
# Not a sum of money, nor the decimals of a figure.
_NUMBER = re.compile(rf"(?<![\d$])(?<!\d[.,])(?:{'|'.join(_NUMBER_SHAPES)})(?!\d|\.\d)", re.I)
_NAMED_NUMBER = re.compile(
    r"(\b(?:ssn|ss#|i?tin|ein|social(?: security)?|tax(?:payer)? id|acct|account|routing|card)"
    r"(?:[\s:#.,*-]|\b(?:is|was|no|number|ending|ends|in|with|last (?:four|4)|digits)\b|x){0,12})"
    rf"(?=(?:{_GAP}?\d){{4}})\d+(?:-\d+| \d{{2,}})*(?![\d,.]\d)",
    re.I,
)
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_CODE = re.compile(r"[a-z]+[-_]?\d[\w-]*", re.I)

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DAY_AND_MONTH = rf"(?:{_MONTH} {_DAY}|{_DAY}[ -]?(?:of )?{_MONTH})"
_DATE = re.compile(
    rf"(?<![\w./-])(?:(?P<year_first>\d{{4}})[-/.]\d\d?[-/.]\d\d?"
    rf"|\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?P<year>\d{{4}}|\d\d)"
    rf"|{_DAY_AND_MONTH}(?:,? |,|-)?(?P<year_last>\d{{4}}|(?<=-)\d\d))(?!\d|[/-]\d)",
    re.I,
)
_NAMED_BIRTH_DATE = re.compile(
    r"(\b(?:d\.?o\.?b|born|birth ?(?:date|day)?)(?:[\s:.,=-]|\b(?:is|was|on|in|of|the)\b){0,8})"
    rf"(?:{_DAY_AND_MONTH}(?!\d)(?:[ ,'-]{{1,3}}\d{{2,4}})?|{_MONTH},? \d{{4}}"
    r"|\d+(?:[-/. ]\d+){0,2})",
    re.I,
)


def without_identifiers(text: str) -> str:
    text = _EMAIL.sub(EMAIL_MASK, text)
    text = without_named_birth_dates(text)
    text = _DATE.sub(lambda date: BIRTH_DATE_MASK if _is_long_ago(date) else date[0], text)
    text = _NUMBER.sub(NUMBER_MASK, text)
    return _NAMED_NUMBER.sub(rf"\1{NUMBER_MASK}", text)


def is_code(text: str) -> bool:
    """A lender's code, such as DLR-00012345, which a rule may list however long its number."""
    return bool(_CODE.fullmatch(text)) and not _NAMED_NUMBER.match(text)


def without_named_birth_dates(text: str) -> str:
    """Those that follow a word such as "born". Other dates stay, however old."""
    return _NAMED_BIRTH_DATE.sub(rf"\1{BIRTH_DATE_MASK}", text)


def _is_long_ago(date: re.Match[str]) -> bool:
    this_year = datetime.now(UTC).year
    year = int(date["year_first"] or date["year"] or date["year_last"])
    if year < 100:  # read as a year of this century, unless that is over ten years away
        year += 2000 if year + 2000 <= this_year + 10 else 1900
    return 1900 <= year <= this_year - YOUNGEST_YEARS
