"""The font that notices embed, and what it can print."""

import unicodedata
from functools import cache
from io import BytesIO

import pymupdf_fonts
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont

# Noto Sans, by its names in the font package.
REGULAR, BOLD = "notos", "notosbo"

# The font also draws scripts whose letters must be joined or reordered, which we do not do.
_NEEDS_SHAPING = range(0x0590, 0x1D00)


@cache
def load() -> frozenset[str]:
    """Registers the font, and returns the characters that it prints."""
    fonts = [TTFont(name, BytesIO(pymupdf_fonts.myfont(name))) for name in (REGULAR, BOLD)]
    for font in fonts:
        pdfmetrics.registerFont(font)
    regular, bold = (font.face.charToGlyph for font in fonts)
    drawn = (chr(code) for code in regular if code in bold and code not in _NEEDS_SHAPING)
    return frozenset(each for each in drawn if not unicodedata.category(each).startswith("C"))


def tidy(text: str) -> str:
    """Composed accents and plain spaces, with line breaks kept."""
    lines = unicodedata.normalize("NFC", text).splitlines()
    return "\n".join(" ".join(line.split()) for line in lines)


def cannot_print(*texts: str) -> str:
    """Names the characters that would come out as boxes. Empty when there are none."""
    printable, used = load(), dict.fromkeys(tidy("\n".join(texts)))
    if not (found := [each for each in used if each not in printable and each != "\n"]):
        return ""
    named = (f"{each if each.isprintable() else ''} (U+{ord(each):04X})" for each in found[:5])
    listed = ", ".join(name.strip() for name in named) + (" and others" if found[5:] else "")
    return f"Notices cannot print {listed}."
