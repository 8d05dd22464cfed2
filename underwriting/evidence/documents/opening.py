"""Decoding PDFs and pictures. Only the capped process imports this: see `files`."""

from io import BytesIO

import pypdfium2 as pdfium
from PIL import ExifTags, Image, ImageOps

from underwriting.evidence.documents import formats, pdf_text
from underwriting.evidence.documents.formats import MAX_MEGAPIXELS, MAX_PAGES, Unreadable
from underwriting.evidence.documents.words import Page, Word

LONG_SIDE = 2200  # Pixels: a letter page at 200 to the inch.
DAMAGED = "This file is damaged or incomplete. Ask for another copy."
LOCKED = "This PDF is locked with a password. Ask for a copy that opens without one."


class Pdf:
    def __init__(self, content: bytes) -> None:
        try:
            self.document = pdfium.PdfDocument(content)
            self.document.init_forms()
            self.pages = len(self.document)
            if self.pages > MAX_PAGES:
                raise Unreadable(f"This file has {self.pages:,} pages. The limit is {MAX_PAGES}.")
            for page in self.document:
                # What was typed into a form's fields becomes text like the rest.
                pdfium.raw.FPDFPage_Flatten(page, pdfium.raw.FLAT_NORMALDISPLAY)
                page.close()
        except pdfium.PdfiumError as error:
            locked = error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
            raise Unreadable(LOCKED if locked else DAMAGED) from None

    def image(self, number: int, long_side: int = LONG_SIDE) -> Image.Image:
        page = self.document[number - 1]
        try:
            image: Image.Image = page.render(scale=long_side / max(page.get_size())).to_pil()
        except (pdfium.PdfiumError, ValueError, ZeroDivisionError):  # Such as a page of no size.
            raise Unreadable(DAMAGED) from None
        return image.convert("RGB")

    def text(self, number: int) -> list[Word] | None:
        return pdf_text.complete_words(self.document[number - 1], self.image(number, 1200))


class Picture:
    pages = 1

    def __init__(self, content: bytes, media_type: str) -> None:
        if media_type == formats.HEIC:
            from pi_heif import register_heif_opener

            register_heif_opener()
        Image.MAX_IMAGE_PIXELS = None  # Checked below, with a plainer message.
        try:
            picture = Image.open(BytesIO(content), formats=_decoders(media_type))
            picture.draft("RGB", (LONG_SIDE, LONG_SIDE))  # A JPEG can be decoded at a smaller size.
            if picture.width * picture.height > MAX_MEGAPIXELS * 10**6:
                raise Unreadable(f"This picture is over the limit of {MAX_MEGAPIXELS} megapixels.")
            self.upright = ImageOps.exif_transpose(_on_white_paper(picture))
        except Unreadable:
            raise
        except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
            raise Unreadable(DAMAGED) from None

    def image(self, number: int) -> Image.Image:
        return self.upright

    def text(self, number: int) -> None:
        return None


def open_file(content: bytes) -> Pdf | Picture:
    media_type = formats.media_type(content)
    return Pdf(content) if media_type == formats.PDF else Picture(content, media_type)


def words_on(file: Pdf | Picture, number: int) -> Page:
    if (words := file.text(number)) is not None:
        return Page(number, tuple(words))
    from underwriting.evidence.documents import ocr  # A second that text does not need.

    return Page(number, tuple(ocr.recognise(file.image(number))))


def as_jpeg(image: Image.Image) -> bytes:
    image.info.clear()
    image.save(output := BytesIO(), "JPEG", quality=85)
    return output.getvalue()


def _decoders(media_type: str) -> list[str]:
    return [{formats.PNG: "PNG", formats.JPEG: "JPEG", formats.HEIC: "HEIF"}[media_type]]


def _on_white_paper(picture: Image.Image) -> Image.Image:
    """In plain colour and no larger than is needed, keeping the note of which way is up."""
    exif = picture.getexif()
    if picture.mode.startswith("I"):  # A scanner's 16-bit grey, which `convert` would clip.
        picture = picture.point(lambda grey: grey / 256)
    picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
    picture.thumbnail((LONG_SIDE, LONG_SIDE))
    paper = Image.new("RGB", picture.size, "white")
    paper.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    paper.getexif()[ExifTags.Base.Orientation] = exif.get(ExifTags.Base.Orientation, 1)
    return paper
