"""What a notice says, as plain text. The page and the PDF each lay it out."""

from collections.abc import Iterator
from datetime import date

from underwriting.lending.values import Value


class Section(Value):
    heading: str = ""
    paragraphs: tuple[str, ...] = ()
    figures: tuple[tuple[str, str], ...] = ()
    list_title: str = ""
    items: tuple[str, ...] = ()


class Letter(Value):
    title: str
    dated: date
    reference: str
    sender: tuple[str, ...]
    recipient: tuple[str, ...]
    sections: tuple[Section, ...]

    def texts(self) -> Iterator[str]:
        yield from (self.title, self.reference, *self.sender, *self.recipient)
        for section in self.sections:
            yield from (section.heading, *section.paragraphs, section.list_title, *section.items)
            yield from (text for figure in section.figures for text in figure)


def long_date(day: date) -> str:
    return f"{day:%B} {day.day}, {day.year}"
