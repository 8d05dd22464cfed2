"""The figures that the reader missed on a stub, put as a question that a model can answer.

The model answers with tags, and so cannot supply a value. A tag counts only if code has found that
the page's sums or dates bear that value out.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from underwriting.evidence.documents.borne_out import borne_out
from underwriting.evidence.documents.found import Document, DocumentKind, Found, Gap
from underwriting.evidence.documents.layout import Layout
from underwriting.evidence.documents.masked_text import masked_text, tagged_values
from underwriting.evidence.documents.reader import checked, stub_on
from underwriting.evidence.documents.words import Page
from underwriting.lending.income import PayStub

MOST_GAPS = 5  # in a file, for each costs a call
MOST_VALUES = 200  # A page with more is no stub, and some sum on it would come right by chance.
TOTALS = {"gross_pay", "net_pay"}


def find_gaps(pages: Sequence[Page], documents: Sequence[Document]) -> tuple[Gap, ...]:
    return tuple(islice(filter(None, (_gap(page, documents) for page in pages)), MOST_GAPS))


def _gap(page: Page, documents: Sequence[Document]) -> Gap | None:
    stub, *sharing = (each for each in documents if page.number in each.pages)
    layout = Layout(page.number, page.words)
    tags = tagged_values(layout)
    if sharing or stub.kind is DocumentKind.W2 or not 0 < len(tags) <= MOST_VALUES:
        return None
    is_other = stub.kind is DocumentKind.OTHER
    stub = stub_on(layout) if is_other else stub
    read = stub.values()
    assert isinstance(read, PayStub)
    possible = {
        name: {tag: layout.found(value, cell) for cell, tag in tags.items() if cell.value == value}
        for name, value in borne_out(layout, read).items()
    }
    possible = {name: places for name, places in possible.items() if places}
    if not possible or (is_other and not _makes_a_stub(stub, possible)):
        return None
    names = (stub.figures.get(name) for name in ("employee_name", "employer"))
    text = masked_text(layout, tags, (name.box for name in names if name))
    return Gap(page=page.number, text=text, stub=stub, possible=possible)


def filled(
    documents: Sequence[Document], gap: Gap, pointed: Mapping[str, object]
) -> list[Document]:
    """The documents, with each figure for which `pointed` has one of the possible tags."""
    found = {
        name: place.model_copy(update={"by_model": True})
        for name, places in gap.possible.items()
        for tag, place in places.items()
        if pointed.get(name) == tag
    }
    if "gross_pay" not in found | gap.stub.figures:
        found.pop("ytd_gross", None)  # Only gross pay bore it out.
    return [each for document in documents for each in _with(document, gap, found)]


def _with(document: Document, gap: Gap, found: Mapping[str, Found]) -> Iterator[Document]:
    if gap.page not in document.pages or not found:
        yield document
    elif document.kind is DocumentKind.PAY_STUB:
        yield checked(document.model_copy(update={"figures": {**found, **document.figures}}))
    elif not _makes_a_stub(gap.stub, found):
        yield document
    else:
        at = document.pages.index(gap.page)
        if before := document.pages[:at]:
            yield document.model_copy(update={"pages": before})
        yield from _with(gap.stub, gap, found)
        if after := document.pages[at + 1 :]:
            yield document.model_copy(update={"pages": after})


def _makes_a_stub(stub: Document, more: Mapping[str, object]) -> bool:
    """A page that the reader did not take for a stub needs both totals, and one of them new."""
    return bool(TOTALS & more.keys()) and {*stub.figures, *more} >= TOTALS
