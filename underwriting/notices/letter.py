"""What a notice says, as plain text. The page and the PDF each lay it out."""

from collections.abc import Iterator
from datetime import date
from typing import Self

from underwriting.lending.values import Value


class Section(Value):
    heading: str = ""
    paragraphs: tuple[str, ...] = ()
    figures: tuple[tuple[str, str], ...] = ()
    list_title: str = ""
    items: tuple[str, ...] = ()


class Enclosure(Value):
    """Printed after the letter, on a page of its own."""

    title: str
    sections: tuple[Section, ...]


class Letter(Value):
    title: str
    dated: date
    reference: str
    number: int | None = None  # within its case; a preview has none
    sender: tuple[str, ...]
    recipient: tuple[str, ...]
    sections: tuple[Section, ...]
    enclosures: tuple[Enclosure, ...] = ()

    @property
    def identifiers(self) -> list[str]:
        """What an applicant quotes on the phone, and tells a corrected letter from the first."""
        return [
            f"Application {self.reference}",
            *([f"Notice {self.number}"] if self.number else []),
        ]

    def numbered(self, number: int | None) -> Self:
        return self.model_copy(update={"number": number})

    def texts(self) -> Iterator[str]:
        yield from (self.title, self.reference, *self.sender, *self.recipient)
        yield from (enclosure.title for enclosure in self.enclosures)
        enclosed = (section for enclosure in self.enclosures for section in enclosure.sections)
        for section in (*self.sections, *enclosed):
            yield from (section.heading, *section.paragraphs, section.list_title, *section.items)
            yield from (text for figure in section.figures for text in figure)


def long_date(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"
