"""Opening a MISMO document that nobody vouches for, and reading its values."""

import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from xml.etree.ElementTree import Element, TreeBuilder, indent, tostring
from xml.sax import ContentHandler, SAXException
from xml.sax.xmlreader import AttributesImpl

from defusedxml.expatreader import create_parser  # type: ignore[import-untyped]

from underwriting.lending.identifiers import without_named_birth_dates
from underwriting.plumbing.text import strip_controls

LARGEST_BYTES = 8 * 1024 * 1024
MOST_PARTS = 200_000  # a joint report with 52 accounts has about 8,000 elements
MOST_TAXPAYERS = 50  # `for_reading` searches the whole document for each one's number
DEEPEST = 60


class Unusable(Exception):
    """Finishes the sentence "The report …". It is stored and shown, so it quotes nothing."""


def parse(content: bytes) -> Element:
    """The root, with namespaces taken off the names of elements and attributes."""
    if len(content) > LARGEST_BYTES:
        raise Unusable(f"is over {LARGEST_BYTES // 1024**2} MiB")
    parser, tree = create_parser(forbid_dtd=True), _Tree()
    parser.setContentHandler(tree)
    try:
        parser.feed(content.lstrip())
        parser.close()
    except (SAXException, ValueError, LookupError):  # A DTD or an unknown encoding is among these.
        raise Unusable("is not complete, plain XML") from None
    root = tree.builder.close()
    if root.tag != "MESSAGE":
        raise Unusable("is not a MISMO 3.4 message")
    if len(set(texts(root, "TaxpayerIdentifierValue"))) > MOST_TAXPAYERS:
        raise Unusable("has too many parts")
    return root


class _Tree(ContentHandler):
    """Builds elements without looking their namespaces up. ElementTree's own parser copies the
    namespace into every name, so a long one turns a small file into gigabytes."""

    def __init__(self) -> None:
        super().__init__()
        self.builder = TreeBuilder()
        self._depth = self._parts = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        self._depth += 1
        self._parts += 1 + len(attrs)
        if self._depth > DEEPEST or self._parts > MOST_PARTS:
            raise Unusable("has too many parts")
        kept = {_local(key): value for key, value in attrs.items() if not key.startswith("xmlns")}
        self.builder.start(_local(name), kept)

    def endElement(self, name: str) -> None:
        self._depth -= 1
        self.builder.end(_local(name))

    def characters(self, content: str) -> None:
        self.builder.data(content)


def _local(name: str) -> str:
    return name.rpartition(":")[2]


def texts(element: Element, name: str) -> list[str]:
    found = (" ".join(strip_controls(each.text or "").split()) for each in element.iter(name))
    return list(filter(None, found))


def text(element: Element, name: str) -> str:
    """That of the first element with this name, at any depth."""
    return next(iter(texts(element, name)), "")


def named(element: Element, name: str) -> str:
    """A value from one of MISMO's lists, or what "Other" stands for."""
    value = text(element, name)
    return text(element, f"{name}OtherDescription") or value if value == "Other" else value


def whole(element: Element, name: str) -> int | None:
    value = text(element, name)
    return int(value) if re.fullmatch(r"\+?[0-9]{1,9}", value) else None


def amount(element: Element, name: str) -> Decimal | None:
    """One that cannot be read spoils the report: left out, a debt would look smaller."""
    value = text(element, name).replace(",", "").replace("$", "")
    if value.upper() in ("", "N/A"):
        return None
    if not re.fullmatch(r"-?[0-9]{1,9}(\.[0-9]{1,6})?", value):
        raise Unusable(f"has a {name} that is not an amount")
    return round(max(Decimal(value), Decimal(0)), 2)  # Below zero, the creditor owes.


def day(element: Element, name: str) -> date | None:
    """A month alone is read as its first day."""
    if found := re.match(r"((?:19|20)[0-9]{2})-([0-9]{2})(?:-([0-9]{2}))?", text(element, name)):
        with suppress(ValueError):
            return date(int(found[1]), int(found[2]), int(found[3] or 1))
    return None


def for_reading(content: bytes) -> str:
    """The document, indented, without birth dates, and with taxpayer numbers cut to four digits.

    Embedded copies of the report are left out, since they print both.
    """
    root = parse(content)
    numbers = {re.sub(r"\D", "", number) for number in texts(root, "TaxpayerIdentifierValue")}
    for element in root.iter():
        if element.tag == "EmbeddedContentXML" or element.tag.endswith("BirthDate"):
            element.clear()
            element.text = "[withheld]"
    indent(root)
    shown = tostring(root, "unicode")
    for number in numbers:
        if len(number) == 9:
            shown = re.sub("[- ]?".join(number), f"XXXXX{number[5:]}", shown)
    # A remark may quote either. Phone numbers stay, since a fraud alert says which one to call.
    shown = re.sub(r"(?<![\d-])\d{3}-\d\d-(\d{4})(?![\d-])", r"XXXXX\1", shown)
    return without_named_birth_dates(shown)
