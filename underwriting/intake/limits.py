"""How large a file may be. Each limit is above real use and is checked before memory is spent."""

from underwriting.plumbing import toml
from underwriting.plumbing.capped import Caps

MB = 1024 * 1024

MAX_FILE_BYTES = 100 * MB
MAX_APPLICATIONS = 500_000
MAX_ROWS = 1_048_576  # Empty rows included: a sheet formatted down to its last row has this many.
MAX_COLUMNS = 2000
MAX_ROW_CHARACTERS = 100_000
MAX_UNPACKED_BYTES = 250 * MB
MAX_SHARED_TEXT_BYTES = 50 * MB
MAX_STYLE_BYTES = 10 * MB
MAX_PACKING_RATIO = 100
MAX_MAP_BYTES = toml.MAX_BYTES
MAX_MAP_TEXT = 500  # Characters in one of a map's patterns or values. No column holds more.


def workbook_caps(file_bytes: int) -> Caps:
    """They grow with the file, so that a small one is refused quickly and a large one is read."""
    return Caps(
        megabytes=min(200 + 100 * file_bytes // MB, 1000),
        seconds=min(10 + 30 * file_bytes // MB, 600),
    )
