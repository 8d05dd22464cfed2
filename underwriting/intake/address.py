"""An address that a file keeps in several columns."""

from collections.abc import Mapping, Sequence

from underwriting.intake.cells import as_shown, header_key
from underwriting.intake.column_map import CellReader
from underwriting.intake.columns import COLUMNS

_PARTS = {
    "unit": ("2", "line2", "apt", "apartment", "unit"),
    "city": ("city", "town"),
    "state": ("state", "st"),
    "zip": ("zip", "zipcode", "postalcode", "postcode"),
}
_OWNERS = ("", "applicant", "address", "applicantaddress", "addr")
_HEADERS = {
    owner + name: part for part, names in _PARTS.items() for name in names for owner in _OWNERS
}
del _HEADERS["2"], _HEADERS["applicant2"]


def find_parts(headers: Mapping[int, str], column: str) -> dict[str, int]:
    """Where each part is. With no city or ZIP code beside it, a state may be the loan's."""
    prefix = header_key(column.removesuffix("applicant_address"))
    parts = {prefix + header: part for header, part in _HEADERS.items()}
    found = {parts[key]: at for at, name in headers.items() if (key := header_key(name)) in parts}
    return found if found.keys() & {"city", "zip"} else {}


def joined(read_street: CellReader, parts: Mapping[str, int]) -> CellReader:
    is_blank = COLUMNS["applicant_address"].is_blank

    def read(cells: Sequence[str]) -> str:
        street = read_street(cells).strip()
        texts = (as_shown(cells[parts[part]]).strip() if part in parts else "" for part in _PARTS)
        unit, city, state, zip_code = ("" if is_blank(text) else text for text in texts)
        if zip_code.isdigit() and len(zip_code) in (3, 4, 7, 8):  # A spreadsheet dropped its zeros.
            zip_code = zip_code.zfill(5 if len(zip_code) < 5 else 9)
        # The address column may hold the other parts already. But "PO Box 62701" has no city.
        if street.endswith(f"{city}, {state}"):
            return f"{street} {zip_code}".strip()
        has_zip_and_city = zip_code and f" {zip_code}" in street and city.lower() in street.lower()
        if is_blank(street) or has_zip_and_city or f"{city}, {state} " in street:
            return street
        return ", ".join(filter(None, (street, unit, city, f"{state} {zip_code}".strip())))

    return read
