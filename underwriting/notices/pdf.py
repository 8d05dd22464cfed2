"""Laying a letter out on US Letter paper."""

from collections.abc import Iterable, Iterator
from functools import partial
from io import BytesIO
from threading import Lock
from xml.sax.saxutils import escape

import pypdfium2 as pdfium
from reportlab import rl_config
from reportlab.lib.enums import TA_RIGHT
from reportlab.lib.pagesizes import LETTER
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.units import inch
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import (
    BaseDocTemplate,
    Flowable,
    Frame,
    KeepInFrame,
    KeepTogether,
    PageBreak,
    PageTemplate,
    Paragraph,
    Table,
)

from underwriting.notices import envelope, typeface
from underwriting.notices.letter import Letter, Section, long_date
from underwriting.notices.typeface import BOLD, REGULAR

PAGE_WIDTH, PAGE_HEIGHT = LETTER
MARGIN, BOTTOM, FOOTER = envelope.LEFT, 0.85 * inch, 0.55 * inch
WIDTH = PAGE_WIDTH - 2 * MARGIN
FIRST_FOLD = PAGE_HEIGHT / 3  # nothing but the address is printed near the window

BODY = ParagraphStyle("body", fontName=REGULAR, fontSize=10, leading=13.5, spaceAfter=6)
TIGHT = ParagraphStyle("tight", BODY, spaceAfter=0)
TITLE = ParagraphStyle("title", BODY, fontName=BOLD, fontSize=13, leading=17, spaceAfter=8)
HEADING = ParagraphStyle("heading", BODY, fontName=BOLD, spaceBefore=9, spaceAfter=3)
ITEM = ParagraphStyle(
    "item", BODY, leftIndent=30, bulletIndent=12, bulletFontName=REGULAR, spaceAfter=2
)
RIGHT = ParagraphStyle("right", TIGHT, alignment=TA_RIGHT)

rl_config.useA85 = 0  # Spelling a PDF's streams in ASCII only makes it larger and slower to write.

# reportlab's fonts are shared by the process, and keep their place in the file as they are read.
# PDFium too may be used by only one thread at a time.
_one_at_a_time = Lock()


def render(letter: Letter, *, preview: bool = False) -> bytes:
    with _one_at_a_time:
        typeface.load()
        return _lay_out(letter, preview)


def joined(letters: Iterable[bytes]) -> bytes:
    """One PDF, with blank pages so that each letter starts a sheet when both sides are printed."""
    output = BytesIO()
    with _one_at_a_time, pdfium.PdfDocument.new() as whole:
        for content in letters:
            with pdfium.PdfDocument(content) as letter:
                whole.import_pages(letter)
            if len(whole) % 2:
                whole.new_page(*LETTER).close()
        whole.save(output)
    return output.getvalue()


class _NumberedCanvas(Canvas):
    """Prints "Page 1 of 2", which tells both sender and reader that there is more.

    Each page refers to a form, which is filled in once the number of pages is known.
    """

    def showPage(self) -> None:
        self.doForm(f"number{self.getPageNumber()}")
        super().showPage()

    def save(self) -> None:
        pages = self.getPageNumber() - 1
        for page in range(1, pages + 1):
            self.beginForm(f"number{page}")
            self.setFont(REGULAR, 8)
            self.drawRightString(PAGE_WIDTH - MARGIN, FOOTER, f"Page {page} of {pages}")
            self.endForm()
        super().save()


def _lay_out(letter: Letter, preview: bool) -> bytes:
    output = BytesIO()
    footer = partial(_draw_footer, letter, preview)
    first = PageTemplate(
        frames=[_frame(BOTTOM, PAGE_HEIGHT - FIRST_FOLD - 0.1 * inch)],
        onPage=partial(_draw_head, letter),
        onPageEnd=footer,
        autoNextPageTemplate="later",
    )
    later = PageTemplate("later", [_frame(BOTTOM, PAGE_HEIGHT - MARGIN)], onPageEnd=footer)
    document = BaseDocTemplate(
        output,
        pagesize=LETTER,
        pageTemplates=[first, later],
        title=f"{letter.title}: {letter.reference}",
        author=letter.sender[0],
        subject="",
        creator="",
        lang="en-US",
        initialFontName=REGULAR,
    )
    sections = [KeepTogether(list(_flow(section))) for section in letter.sections[1:]]
    story = [_text(letter.title, TITLE), *_flow(letter.sections[0]), *sections]
    for enclosure in letter.enclosures:
        story += [PageBreak(), _text(enclosure.title, TITLE)]
        story += [KeepTogether(list(_flow(section))) for section in enclosure.sections]
    document.build(story, canvasmaker=_NumberedCanvas)
    return output.getvalue()


def _frame(bottom: float, top: float) -> Frame:
    return Frame(MARGIN, bottom, WIDTH, top - bottom, 0, 0, 0, 0)


def _text(text: str, style: ParagraphStyle = BODY, bullet: str | None = None) -> Paragraph:
    """Paragraphs read markup, images included, so no text reaches one except through here."""
    return Paragraph(escape(typeface.tidy(text)).replace("\n", "<br/>"), style, bulletText=bullet)


def _flow(section: Section) -> Iterator[Flowable]:
    if section.heading:
        yield _text(section.heading, HEADING)
    yield from map(_text, section.paragraphs)
    if section.figures:
        yield Table(
            [[_text(text, TIGHT) for text in figure] for figure in section.figures],
            colWidths=[1.9 * inch, WIDTH - 1.9 * inch],
            style=[
                ("FONTNAME", (0, 0), (-1, -1), REGULAR),
                ("VALIGN", (0, 0), (-1, -1), "TOP"),
                ("LEFTPADDING", (0, 0), (0, -1), 12),
                ("TOPPADDING", (0, 0), (-1, -1), 0),
                ("BOTTOMPADDING", (0, 0), (-1, -1), 2),
            ],
            spaceAfter=5,
        )
    if section.list_title:
        yield _text(section.list_title)
    for number, item in enumerate(section.items, 1):
        style = ITEM if number < len(section.items) else ParagraphStyle("last", ITEM, spaceAfter=7)
        yield _text(item, style, f"{number}.")


def _draw_head(letter: Letter, canvas: Canvas, _: BaseDocTemplate) -> None:
    name, *contact = letter.sender
    sender = [_text(name, ParagraphStyle("name", TITLE, spaceAfter=2))]
    sender.append(_text("\n".join(contact), TIGHT))
    about = [_text("\n".join([long_date(letter.dated), *letter.identifiers]), RIGHT)]
    height, bottom = 1.25 * inch, PAGE_HEIGHT - 1.85 * inch
    for content, left, width in ((sender, 0.0, 0.62), (about, 0.64, 0.36)):
        frame = Frame(MARGIN + left * WIDTH, bottom, width * WIDTH, height, 0, 0, 0, 0)
        frame.addFromList([KeepInFrame(width * WIDTH, height, [*content], mode="shrink")], canvas)

    address = canvas.beginText(envelope.LEFT, PAGE_HEIGHT - envelope.BELOW_TOP - envelope.FONT_SIZE)
    address.setFont(REGULAR, envelope.FONT_SIZE, envelope.LEADING)
    address.textLines(envelope.wrapped(*letter.recipient))
    canvas.drawText(address)

    canvas.setLineWidth(0.3)  # a mark to fold by
    canvas.line(0.3 * inch, PAGE_HEIGHT - FIRST_FOLD, 0.5 * inch, PAGE_HEIGHT - FIRST_FOLD)


def _draw_footer(letter: Letter, preview: bool, canvas: Canvas, _: BaseDocTemplate) -> None:
    canvas.setFont(REGULAR, 8)
    canvas.drawString(MARGIN, FOOTER, " · ".join(letter.identifiers))
    if preview:
        canvas.saveState()
        canvas.setFont(BOLD, 64)
        canvas.setFillGray(0, alpha=0.12)
        canvas.translate(PAGE_WIDTH / 2, PAGE_HEIGHT / 2)
        canvas.rotate(45)
        canvas.drawCentredString(0, 0, "Preview: not issued")
        canvas.restoreState()
