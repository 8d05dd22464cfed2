"""How large a file may be. Each limit is above real use and is checked before memory is spent."""

MB = 1024 * 1024

MAX_FILE_BYTES = 100 * MB
MAX_APPLICATIONS = 500_000
MAX_ROWS = 1_048_576  # Empty rows included: a sheet formatted down to its last row has this many.
MAX_ROW_CHARACTERS = 100_000
MAX_UNPACKED_BYTES = 250 * MB
MAX_SHARED_TEXT_BYTES = 50 * MB
MAX_STYLE_BYTES = 10 * MB
MAX_PACKING_RATIO = 100
MAX_MAP_BYTES = 1 * MB


class UnreadableFile(ValueError):
    """The file or its column map is refused as a whole. The message is for whoever sent it."""
