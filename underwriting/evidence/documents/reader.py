"""The default reader: finds the pay stubs and W-2s among some pages, and their figures.

It goes by labels, position and arithmetic, and knows no payroll's layout. It never obeys a
document: words only ever say what the number beside them is.
"""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from underwriting.evidence.documents import vocabulary as words
from underwriting.evidence.documents.dates import date_figures, labelled_dates
from underwriting.evidence.documents.found import Document, DocumentKind, Found
from underwriting.evidence.documents.layout import Layout
from underwriting.evidence.documents.names import stub_names
from underwriting.evidence.documents.pay import Pay
from underwriting.evidence.documents.w2 import read_w2
from underwriting.evidence.documents.words import Page
from underwriting.lending.income_checks import document_checks

# Two pages that differ in one of these are two documents.
_TELLING = (
    "pay_date",
    "period_end",
    "gross_pay",
    "ytd_gross",
    "net_pay",
    "wages",
    "tax_year",
    "employee_name",
)


def find_documents(pages: Iterable[Page]) -> list[Document]:
    documents: list[Document] = []
    for page in pages:
        for document in _on_page(page):
            if documents and _continues(documents[-1], document):
                document = _joined(documents.pop(), document)
            documents.append(document)
    return list(map(checked, documents))


def _on_page(page: Page) -> Iterator[Document]:
    layout = Layout(page.number, page.words)
    if w2 := read_w2(layout):
        figures, warnings = w2
        yield Document(
            kind=DocumentKind.W2, pages=(page.number,), figures=figures, warnings=tuple(warnings)
        )
    elif (stubs := list(map(_stub, _sharing_the_page(page, layout)))) and all(stubs):
        yield from filter(None, stubs)
    elif stub := _stub(layout):
        yield stub
    else:
        yield Document(kind=DocumentKind.OTHER, pages=(page.number,))


def _sharing_the_page(page: Page, layout: Layout) -> list[Layout]:
    """Stubs that share a page each start as far above their pay date as the first one does."""
    firsts = {cell.value: cell for cell in reversed(labelled_dates(layout)["pay_date"])}
    dates = sorted((cell.level for cell in firsts.values()), key=lambda box: box.top)
    if len(dates) < 2 or any(box.shared_width(dates[0]) <= 0 for box in dates):
        return []
    lead = dates[0].top - min(word.level.top for word in page.words) + dates[0].height / 2
    cuts = [*(box.top - lead for box in dates), float("inf")]
    return [
        Layout(page.number, [word for word in page.words if top <= word.level.y < bottom])
        for top, bottom in pairwise(cuts)
    ]


def _stub(layout: Layout) -> Document | None:
    """A letter or a tax return may name gross pay too, so a stub needs several signs of one."""
    pay = Pay(layout)
    money, dates = pay.figures(), date_figures(layout)
    totals = len(money.keys() & {"gross_pay", "ytd_gross", "net_pay"})
    is_titled = any(cell.says(words.STUB_TITLE) for cell in layout.texts)
    is_dated = "pay_date" in dates or "period_end" in dates
    takes_out = pay.shows_taxes or "net_pay" in money
    if not (
        takes_out
        and (
            is_titled
            or "pay_date" in dates
            or "medicare_tax" in money
            or ("ytd_gross" in money and is_dated)
        )
    ):
        return None
    if totals + is_titled + is_dated + pay.shows_taxes < 3:
        return None
    return _as_stub(layout, dates | money, pay.warnings)


def stub_on(layout: Layout) -> Document:
    """What can be read on a page if it is taken for a stub."""
    pay = Pay(layout)
    return _as_stub(layout, date_figures(layout) | pay.figures(), pay.warnings)


def _as_stub(layout: Layout, figures: dict[str, Found], warnings: list[str]) -> Document:
    if any(sign in cell.phrase for cell in layout.cells for sign in "£€₹¥₱"):
        warnings = [*warnings, "The amounts may not be in US dollars."]
    return Document(
        kind=DocumentKind.PAY_STUB,
        pages=(layout.page,),
        figures=stub_names(layout) | figures,
        warnings=tuple(warnings),
    )


def _continues(earlier: Document, later: Document) -> bool:
    """Whether a page is more of the same document, or another copy of it."""
    shared = [name for name in _TELLING if name in earlier.figures and name in later.figures]
    agree = all(earlier.figures[name].value == later.figures[name].value for name in shared)
    if earlier.kind is not later.kind or not agree:
        return False
    # The same person in the same year may have another job, whose pages have their own heading.
    has_heading = later.figures.keys() & {"pay_date", "period_end", "tax_year"}
    return not has_heading or bool({*shared} - {"employee_name", "tax_year"})


def _joined(earlier: Document, later: Document) -> Document:
    return Document(
        kind=earlier.kind,
        pages=tuple(dict.fromkeys(earlier.pages + later.pages)),
        figures=later.figures | earlier.figures,
        warnings=tuple(dict.fromkeys(earlier.warnings + later.warnings)),
    )


def checked(document: Document) -> Document:
    values = document.values()
    failed = [check.text for check in document_checks(values) if not check.agrees] if values else []
    warnings = tuple(dict.fromkeys((*document.warnings, *failed)))
    return document.model_copy(update={"warnings": warnings})
