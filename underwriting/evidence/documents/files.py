"""What the rest of the product may do with an applicant's file. Each call raises Unreadable.

Every call opens the file in a process of its own, under memory and time limits. Only that
process imports the PDF, picture and OCR libraries.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from threading import Event
from typing import TYPE_CHECKING, Any, TypeVar

from underwriting.evidence.documents.formats import MAX_PAGES, Unreadable, media_type
from underwriting.plumbing import capped

if TYPE_CHECKING:
    from underwriting.evidence.documents.found import Reading
    from underwriting.evidence.documents.opening import Pdf, Picture

T = TypeVar("T")

OPENING = capped.Caps(megabytes=1536, seconds=20)
READING = capped.Caps(megabytes=2048, seconds=15 * MAX_PAGES)
PAGE_IMAGE_TYPE = "image/jpeg"


@dataclass(frozen=True)
class FileFacts:
    media_type: str
    pages: int


def inspect(content: bytes) -> FileFacts:
    """Whether a file can be taken. Quick enough to call while its sender waits."""
    return FileFacts(media_type(content), _apart(_count_pages, content, caps=OPENING))


def page_image(content: bytes, page: int, quarter_turns: int = 0) -> bytes:
    """A newly made JPEG of a page, counted from 1. It has none of the file's metadata."""
    return _apart(_draw_page, content, page, quarter_turns, caps=OPENING)


def reading(content: bytes, with_gaps: bool = False) -> "Reading":
    """Finds the stubs and W-2s in a file. A scanned page takes a few seconds.

    `with_gaps` also prepares questions for a model, about the figures that were missed.
    """
    return _apart(_read, content, with_gaps, caps=READING)


def read_in_background(content: bytes, stop: Event, with_gaps: bool = False) -> "Reading | None":
    """Like `reading`, but at low priority. If `stop` is set, it returns None after the page."""
    steps = capped.stream(
        _read_page_by_page, content, with_gaps, caps=replace(READING, gives_way=True)
    )
    with _within_caps(content), closing(steps):
        return next(step for step in steps if step or stop.is_set())


def _apart(job: Callable[..., T], content: bytes, *arguments: Any, caps: capped.Caps) -> T:
    with _within_caps(content):
        return capped.call(job, content, *arguments, caps=caps)


@contextmanager
def _within_caps(content: bytes) -> Iterator[None]:
    media_type(content)
    try:
        yield
    except capped.OverCap as why:
        raise Unreadable(f"This file {why}. Ask for another copy.") from None


# The rest runs in the capped process.


def _open(content: bytes) -> "Pdf | Picture":
    from underwriting.evidence.documents.opening import open_file

    return open_file(content)


def _count_pages(content: bytes) -> int:
    return _open(content).pages


def _draw_page(content: bytes, page: int, quarter_turns: int) -> bytes:
    from underwriting.evidence.documents.opening import as_jpeg

    file = _open(content)
    if not 1 <= page <= file.pages:
        raise Unreadable(f"This file has no page {page}.")
    return as_jpeg(file.image(page).rotate(-90 * quarter_turns, expand=True))


def _read(content: bytes, with_gaps: bool) -> "Reading":
    return next(filter(None, _read_page_by_page(content, with_gaps)))


def _read_page_by_page(content: bytes, with_gaps: bool) -> Iterator["Reading | None"]:
    """Yields None after each page, and last the reading."""
    from underwriting.evidence.documents.found import Reading
    from underwriting.evidence.documents.gaps import find_gaps
    from underwriting.evidence.documents.opening import words_on
    from underwriting.evidence.documents.reader import find_documents

    file, pages = _open(content), []
    for number in range(1, file.pages + 1):
        pages.append(words_on(file, number))
        yield None
    turns = tuple(page.quarter_turns for page in pages)
    documents = tuple(find_documents(pages))
    gaps = find_gaps(pages, documents) if with_gaps else ()
    yield Reading(documents=documents, quarter_turns=turns, gaps=gaps)
