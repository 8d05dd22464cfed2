import json
import os
import subprocess
import sys
from io import BytesIO
from pathlib import Path

import pytest
from django.core.management import CommandError, call_command
from PIL import ExifTags, Image
from reportlab.lib.utils import ImageReader

from tests.documents.steps import overlaid, packet, read, values
from tests.support.documents.specimens import picture_of, saved, scanned
from underwriting.embedded.sample_documents import HEIGHT, Sheet, pay_stub
from underwriting.evidence.documents import files, formats
from underwriting.evidence.documents.formats import Unreadable
from underwriting.evidence.documents.opening import open_file
from underwriting.plumbing.capped import Caps

CHECKOUT = Path(__file__).parents[2]
# Stored wide with a black top left corner, and marked to be turned clockwise.
HEIC = (Path(__file__).parent / "sideways.heic").read_bytes()


def sideways(kind):
    image = Image.new("RGB", (128, 64), "white")
    image.paste("black", (0, 0, 32, 32))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation], exif[ExifTags.Base.Make] = 6, "A phone"
    return saved(image, kind, exif=exif)


def ink_at(image, box):
    part = image.convert("L").crop([round(a * b) for a, b in zip(box, image.size * 2, strict=True)])
    return part.getextrema()[0] < 150


@pytest.mark.parametrize(
    ("content", "media_type"),
    [(sideways("PNG"), formats.PNG), (sideways("JPEG"), formats.JPEG), (HEIC, formats.HEIC)],
    ids=["png", "jpeg", "heic"],
)
def test_a_phone_photo_is_shown_upright_and_without_its_metadata(content, media_type):
    shown = Image.open(BytesIO(files.page_image(content, 1)))

    assert formats.media_type(content) == media_type
    assert (shown.format, shown.size, dict(shown.getexif())) == ("JPEG", (64, 128), {})
    assert ink_at(shown, (0.6, 0, 1, 0.2))
    assert not ink_at(shown, (0, 0, 0.4, 1))


@pytest.mark.parametrize(
    ("image", "shade"), [(Image.new("RGBA", (9, 9)), 255), (Image.new("I;16", (9, 9), 2**15), 128)]
)
def test_transparent_and_sixteen_bit_pictures_keep_their_look(image, shade):
    assert open_file(saved(image, "PNG")).image(1).getpixel((4, 4)) == (shade,) * 3


def test_fifty_pages_are_taken_and_no_more(pay):
    stub = pay_stub(pay)

    assert files.inspect(packet(*[stub] * 50)) == files.FileFacts(formats.PDF, 50)
    with pytest.raises(Unreadable, match=r"has 51 pages\. The limit is 50"):
        files.inspect(packet(*[stub] * 51))
    with pytest.raises(Unreadable, match="no page 2"):
        files.page_image(stub, 2)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda pdf: b"", "is empty"),
        (lambda pdf: b"<html>Sign in</html>", "not a PDF"),
        (lambda pdf: b"PK\x03\x04" + pdf, "not a PDF"),
        (lambda pdf: pdf + bytes(formats.MAX_BYTES), "limit of 25 MB"),
        (lambda pdf: pdf[:300], "damaged"),
        (lambda pdf: saved(picture_of(pdf, 50), "PNG")[:2000], "damaged"),
        (lambda pdf: saved(picture_of(pdf, 50), "JPEG")[:2000], "damaged"),
        (lambda pdf: HEIC[:-40], "damaged"),
        (lambda pdf: saved(Image.new("1", (11_000, 11_000)), "PNG"), "110 megapixels"),
        (lambda pdf: packet(pdf, change=lambda each: each.encrypt("1234")), "locked"),
    ],
)
def test_a_file_that_cannot_be_taken_gets_a_plain_message(pay, spoil, message):
    with pytest.raises(Unreadable, match=message):
        files.inspect(spoil(pay_stub(pay)))


def test_a_file_that_needs_too_much_memory_gets_a_plain_message(monkeypatch):
    monkeypatch.setattr(files, "OPENING", Caps(megabytes=200, seconds=20))

    assert files.inspect(sideways("PNG")).pages == 1
    with pytest.raises(Unreadable, match="limit of 200 MB of memory"):
        files.inspect(saved(Image.new("1", (10_000, 10_000)), "PNG"))


def test_a_pdf_that_only_forbids_editing_is_read(pay):
    guarded = packet(pay_stub(pay), change=lambda each: each.encrypt("", "the payroll's"))

    assert values(read(guarded)[0])["gross_pay"] == "2000.00"


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_figures_box_is_where_the_page_shows_it(degrees):
    def turn_and_crop(writer):
        writer.pages[0].rotate(degrees).cropbox.lower_left = (30, 200)

    sheet = Sheet()
    sheet.text(100, 150, "2,000.00")
    file = open_file(packet(sheet.pdf(), change=turn_and_crop))
    [word], image = file.text(1), file.image(1)

    assert ink_at(image, word.box)
    image.paste("white", [round(a * b) for a, b in zip(word.box, image.size * 2, strict=True)])
    assert not ink_at(image, (0, 0, 1, 1))
    assert word.box.width * word.box.height < 0.002


def test_what_was_typed_into_a_form_is_text():
    sheet = Sheet()
    sheet.text(50, 100, "Gross pay")
    sheet.canvas.acroForm.textfield(name="gross", value="1,234.50", x=150, y=600)
    sheet.canvas.showPage()

    assert "1,234.50" in [word.text for word in open_file(sheet.pdf()).text(1)]


def test_text_that_cannot_be_seen_is_not_read(pay):
    hidden = Sheet()
    hidden.canvas.setFillGray(1)
    hidden.text(50, 600, "Gross pay: 9,000.00")

    assert read(overlaid(pay_stub(pay), hidden)) == read(pay_stub(pay))


def test_a_pdfs_text_is_not_trusted_where_a_figure_was_typed_over(pay):
    box = read(pay_stub(pay))[0].figures["gross_pay"].box
    patch = Sheet(size=10)
    patch.text(-440, box.bottom * HEIGHT - 2, "3,000.00")

    assert open_file(overlaid(pay_stub(pay), patch)).text(1) is None


def test_a_scan_with_a_line_of_text_on_it_still_needs_ocr(pay):
    sheet = Sheet()
    sheet.canvas.drawImage(ImageReader(picture_of(pay_stub(pay))), 0, 0, 612, 792)
    sheet.text(50, 770, "Scanned at the branch on 07/01/2026, page 1 of 1")

    assert open_file(sheet.pdf()).text(1) is None


@pytest.mark.parametrize("degrees", [0, 90, 180])
def test_a_tilted_blurred_photo_is_read_whichever_way_up_it_is(pay, degrees):
    photo = Image.open(BytesIO(scanned(pay_stub(pay), seed=degrees)))
    photo = photo.crop((0, 0, photo.width, photo.height * 0.6)).rotate(degrees, expand=True)

    [stub] = files.reading(saved(photo, "PNG")).documents

    assert values(stub) == values(read(pay_stub(pay))[0])
    assert all(ink_at(photo, found.box) for found in stub.figures.values())


def test_the_command_needs_no_settings_and_loads_no_decoder_itself(pay, tmp_path):
    (file := tmp_path / "stub.txt").write_bytes(pay_stub(pay))
    command = [sys.executable, "-X", "importtime", "manage.py", "read_document", file]

    done = subprocess.run(
        command, cwd=CHECKOUT, env={"PATH": os.defpath}, capture_output=True, text=True, check=True
    )

    [stub] = json.loads(done.stdout)["documents"]
    gross = stub["figures"]["gross_pay"]
    assert (stub["kind"], stub["warnings"]) == ("pay_stub", [])
    assert (gross["value"], gross["page"], len(gross["box"])) == ("2000.00", 1, 4)
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "underwriting.evidence.documents.files" in imported
    assert not imported & {"pypdfium2", "rapidocr", "onnxruntime", "cv2", "pi_heif"}


def test_the_command_explains_a_missing_or_unreadable_file(tmp_path):
    with pytest.raises(CommandError, match="No such file"):
        call_command("read_document", tmp_path / "absent.pdf")
    with pytest.raises(CommandError, match="not a PDF"):
        call_command("read_document", CHECKOUT / "Makefile")


def test_ocr_opens_no_connection_and_starts_with_telemetry_off():
    script = """
import os, sys
from PIL import Image, ImageDraw

def watch(event, details):
    if event in ("socket.connect", "socket.getaddrinfo"):
        os._exit(3)
    if event == "import" and details[0].startswith("onnxruntime"):
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))

sys.addaudithook(watch)
from underwriting.evidence.documents import ocr
image = Image.new("RGB", (200, 60), "white")
ImageDraw.Draw(image).text((20, 15), "1,234.50", "black", font_size=24)
print(*(word.text for word in ocr.recognise(image)))
"""
    command = [sys.executable, "-c", script]

    done = subprocess.run(command, cwd=CHECKOUT, env={}, capture_output=True, text=True, check=True)

    assert set(done.stdout.split()) == {"1", "1,234.50"}
