from functools import cache
from io import BytesIO

from pypdf import PdfWriter

from underwriting.evidence.documents.opening import open_file, words_on
from underwriting.evidence.documents.reader import find_documents


def read(content):
    """As `files.read`, without the cost of a new process."""
    return find_documents(pages_of(content))


def values(document):
    return {name: found.value for name, found in document.figures.items()}


def packet(*pdfs, change=lambda writer: None):
    writer = PdfWriter()
    for pdf in pdfs:
        writer.append(BytesIO(pdf))
    change(writer)
    writer.write(output := BytesIO())
    return output.getvalue()


def overlaid(pdf, sheet):
    top = PdfWriter(BytesIO(sheet.pdf())).pages[0]
    return packet(pdf, change=lambda writer: writer.pages[0].merge_page(top))


@cache  # Many tests begin with the same pay stub.
def pages_of(content):
    file = open_file(content)
    return tuple(words_on(file, number) for number in range(1, file.pages + 1))
