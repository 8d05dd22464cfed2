"""What the reader found in a file. It can be stored with `as_json`, and holds names."""

from enum import StrEnum
from hashlib import sha256

from pydantic import Field

from underwriting.evidence.documents.words import Box
from underwriting.lending.income import W2, PayStub
from underwriting.lending.values import Value


class DocumentKind(StrEnum):
    PAY_STUB = "pay_stub"
    W2 = "w2"
    OTHER = "other"


class Found(Value):
    """A figure, and the place that it was read from."""

    value: str  # Money as 1234.50, and dates as 2026-03-31.
    page: int
    box: Box  # In fractions of the page's image. For a sum, around all that was added up.
    by_model: bool | None = None  # Whether a model pointed it out.


class Document(Value):
    kind: DocumentKind
    pages: tuple[int, ...]
    figures: dict[str, Found] = {}  # Named as in PayStub or W2. What was not read is absent.
    warnings: tuple[str, ...] = ()

    def values(self) -> PayStub | W2 | None:
        """The figures, in the form that `lending.income_checks` takes."""
        if self.kind is DocumentKind.OTHER:
            return None
        schema = PayStub if self.kind is DocumentKind.PAY_STUB else W2
        return schema.model_validate({name: each.value for name, each in self.figures.items()})

    @property
    def fingerprint(self) -> str | None:
        """The same for a copy under another name. None if too little was read to tell."""
        telling = _TELLING.get(self.kind, ())
        if not telling or not self.figures.keys() >= {*telling}:
            return None
        values = (self.figures[name].value.casefold() for name in telling)
        return sha256("\n".join(values).encode()).hexdigest()


_TELLING = {
    DocumentKind.PAY_STUB: ("pay_date", "gross_pay", "ytd_gross", "net_pay"),
    DocumentKind.W2: ("employer", "tax_year", "wages", "medicare_wages"),
}


class Gap(Value):
    """A page on which a model may be able to point out figures that the reader missed."""

    page: int
    text: str  # Masked, for the model.
    stub: Document  # What was read without it.
    possible: dict[str, dict[str, Found]]  # For each missed figure, the tags that would be right.


class Reading(Value):
    """All that came of reading one file."""

    documents: tuple[Document, ...] = ()
    quarter_turns: tuple[int, ...] = ()  # For each page: how many, clockwise, make it upright.
    problem: str = ""  # Why it could not be read.
    gaps: tuple[Gap, ...] = Field(default=(), exclude=True)  # Never stored.

    def turns_of(self, page: int) -> int:
        return self.quarter_turns[page - 1] if page <= len(self.quarter_turns) else 0
