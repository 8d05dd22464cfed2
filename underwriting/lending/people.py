"""Who an applicant is to a credit bureau, and whether a report or a document is about them."""

import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date

_NOT_NAMES = {"jr", "sr", "ii", "iii", "iv", "mr", "mrs", "ms", "dr", "md", "phd", "esq"}


@dataclass(frozen=True)
class Identifiers:
    """Kept out of `repr`, and so out of tracebacks and logs."""

    ssn: str = field(default="", repr=False)  # nine digits
    date_of_birth: date | None = field(default=None, repr=False)

    def __bool__(self) -> bool:
        return bool(self.ssn or self.date_of_birth)


@dataclass(frozen=True, repr=False)
class Person:
    name: str
    address: str = ""
    identifiers: Identifiers = Identifiers()

    @property
    def name_parts(self) -> list[str]:
        """First to last, without titles, whether written "Ann Lee Jr." or "Lee, Ann"."""
        pieces = (
            [word for word in piece.split() if word.replace(".", "").lower() not in _NOT_NAMES]
            for piece in reversed(self.name.split(","))
        )
        return [word for piece in pieces for word in piece]

    def has_name_of(self, other: "Person") -> bool:
        return same_person(" ".join(self.name_parts), " ".join(other.name_parts))

    def is_same_as(self, other: "Person") -> bool:
        """With the same SSN, one name in common will do: people marry, and go by nicknames."""
        ours, theirs = self.identifiers, other.identifiers
        if ours.ssn and theirs.ssn:
            words = (set(name_words(" ".join(each.name_parts))) for each in (self, other))
            shared = [word for word in set.intersection(*words) if len(word) > 1]
            return ours.ssn == theirs.ssn and (bool(shared) or not other.name)
        births = {ours.date_of_birth, theirs.date_of_birth} - {None}
        return self.has_name_of(other) and len(births) < 2


def same_person(one: str, other: str) -> bool:
    """Allows for order, case, accents, and a middle name that is shortened or left out."""
    fewer, more = sorted((name_words(one), name_words(other)), key=len)
    if fewer and "".join(fewer) == "".join(more):  # OCR may drop a space.
        return True
    whole = [part for part in fewer if len(part) > 1 and part in more]
    spare = [part for part in more if part not in whole]
    return len(whole) >= 2 and all(
        part in whole or any(part[0] == each or each[0] == part for each in spare) for part in fewer
    )


def name_words(name: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", name.casefold()))
    return [
        part for part in re.findall(r"[^\W\d]+", plain) if part not in ("mr", "mrs", "ms", "dr")
    ]
