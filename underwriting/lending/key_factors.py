"""Which of a score's factors an applicant is told."""

import re
from collections.abc import Sequence

MOST_KEY_FACTORS = 4
LONGEST_KEY_FACTOR = 300
INQUIRIES = re.compile(r"\b[ie]nq(uir|s?\b)", re.IGNORECASE)  # as bureaus spell or shorten it


def split_factors(text: str) -> tuple[str, ...]:
    """From one cell of a file. Commas separate nothing, because bureaus' wording has them."""
    return tuple(filter(None, map(str.strip, re.split(r"[;|\n]", text))))


def factors_to_disclose(factors: Sequence[str]) -> tuple[str, ...]:
    """The first four, and the number of inquiries too if they leave it out (FCRA 609(f)(9))."""
    four = tuple(factors[:MOST_KEY_FACTORS])
    inquiries = next(filter(INQUIRIES.search, factors), None)
    return four if inquiries is None or inquiries in four else (*four, inquiries)
