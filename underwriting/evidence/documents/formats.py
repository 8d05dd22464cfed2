"""Which files are taken. This looks only at a file's first bytes, so it is safe anywhere."""

MAX_BYTES = 25 * 2**20
MAX_PAGES = 50
MAX_MEGAPIXELS = 110

PDF, PNG, JPEG, HEIC = "application/pdf", "image/png", "image/jpeg", "image/heic"
_HEIC_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx")


class Unreadable(ValueError):
    """A plain message for whoever sent the file."""


def media_type(content: bytes) -> str:
    """Raises Unreadable."""
    if not content:
        raise Unreadable("This file is empty.")
    if len(content) > MAX_BYTES:
        raise Unreadable(f"This file is larger than the limit of {MAX_BYTES // 2**20} MB.")
    if content.startswith(b"\x89PNG\r\n\x1a\n"):
        return PNG
    if content.startswith(b"\xff\xd8\xff"):
        return JPEG
    if content[4:8] == b"ftyp" and any(brand in content[8:64] for brand in _HEIC_BRANDS):
        return HEIC
    # Some payroll sites send a few stray bytes first. A ZIP may hold a PDF just as early.
    if b"%PDF-" in content[:1024] and not content.startswith(b"PK"):
        return PDF
    raise Unreadable("This file is not a PDF, or a PNG, JPEG or HEIC picture.")
