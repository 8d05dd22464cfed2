"""What the reader found in a file. It can be stored with `as_json`, and holds names."""

from enum import StrEnum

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
