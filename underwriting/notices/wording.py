"""The words that compliance may edit: plain text with named blanks, never a template."""

import re
from collections.abc import Mapping

from underwriting.models import NoticeKind, NoticeWording

PLACEHOLDERS = (
    *("applicant_name", "reference", "amount", "purpose", "received_on"),
    *("lender_name", "lender_phone"),
)
LISTED_PLACEHOLDERS = ", ".join(f"{{{name}}}" for name in PLACEHOLDERS)

_PLACEHOLDER = re.compile(r"\{(" + "|".join(PLACEHOLDERS) + r")\}")
_IN_BRACES = re.compile(r"\{[^{}]{0,40}\}|[{}]")

_THANKS = (
    "Dear {applicant_name},\n\n"
    "Thank you for your application for a loan of {amount}, which we received on {received_on}."
)
_QUESTIONS = (
    "If you have any questions, call us at {lender_phone} and mention application {reference}."
    "\n\nSincerely,\n{lender_name}"
)


def add_standard_wording(**_: object) -> None:
    standard = [NoticeWording(kind=k, opening=_THANKS, closing=_QUESTIONS) for k in NoticeKind]
    NoticeWording.objects.bulk_create(standard, ignore_conflicts=True)


def unknown_placeholders(text: str) -> list[str]:
    return _IN_BRACES.findall(_PLACEHOLDER.sub("", text))


def fill(text: str, values: Mapping[str, str]) -> tuple[str, ...]:
    """The paragraphs. One pass, so a value that looks like a placeholder stays as it is."""
    paragraphs = re.split(r"\n\s*\n", "\n".join(text.strip().splitlines()))
    return tuple(_PLACEHOLDER.sub(lambda m: values[m[1]], each) for each in paragraphs if each)
