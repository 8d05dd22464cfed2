"""A made-up pay day, ready to be printed in any layout, and the marking of what was read."""

import calendar
import json
import random
from collections import Counter
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from io import BytesIO
from pathlib import Path

import pypdfium2 as pdfium
from PIL import Image, ImageFilter

from underwriting.embedded.sample_documents import Payroll, Sheet, w2_boxes
from underwriting.lending.income import PAY_DAYS_A_YEAR, Frequency
from underwriting.lending.money import to_cents

MONEY_AND_DATES = [
    "gross_pay",
    "ytd_gross",
    "net_pay",
    "pay_date",
    "period_start",
    "period_end",
    "wages",
    "medicare_wages",
    "tax_year",
]
PUBLIC = Path(__file__).parents[4] / "shared/data/documents"
NAMES = ["employee_name", "employer"]
PEOPLE = ["Maria T. Okonkwo", "DEVON PRICE", "Li Wei Chen", "Sean O'Rourke", "Ana Ruiz-Vega"]
FIRMS = [
    "Harbor Freight Lines LLC",
    "Tamarack Dental Group",
    "NORTHWIND FOODS INC",
    "Blue Heron Bakery",
]
HOME, WORKS = "12 Alder Street\nDayton, OH 45402", "900 Commerce Way\nDayton, OH 45404"


@dataclass(frozen=True)
class Specimen:
    name: str
    content: bytes
    kind: str
    truth: dict


class Printing(Sheet):
    """A sheet with a pay day to print, in one payroll's words. Layouts fill it in."""

    def __init__(self, seed, wordings):
        chance = random.Random(seed)
        super().__init__(
            chance.choice(["Helvetica", "Times-Roman", "Helvetica-Bold"]),
            chance.choice([7.5, 8, 9]),
        )
        self.words = {name: chance.choice(choices) for name, choices in wordings.items()}
        self.pay = pay = _payroll(chance)
        self.paid, self.start, self.end = (
            day.strftime(self.words["dates"])
            for day in (pay.pay_date, pay.period_start, pay.period_end)
        )
        self.period = f"{self.start} {self.words['to']} {self.end}"
        self.hours = Decimal(2080 // PAY_DAYS_A_YEAR[pay.frequency])
        self.taxes = {self.words.get(name, name): amount for name, amount in pay.taxes.items()}
        self.taxed = sum(pay.taxes.values())
        self.year = pay.pay_date.year - 1
        self.boxes = w2_boxes(pay.earned * PAY_DAYS_A_YEAR[pay.frequency], pay.retirement * 12)
        self.unprinted = set()

    def money(self, amount):
        return self.words["money"].format(amount)

    def ytd(self, amount):
        return self.money(amount * self.pay.pay_days)

    def both(self, amount):
        return [self.money(amount), self.ytd(amount)]

    def lines(self, amounts):
        return [[name, *self.both(amount)] for name, amount in amounts.items()]

    def earnings(self):
        """Rows of name, rate, hours, amount and year to date."""
        kinds = [("Regular", self.pay.regular, self.hours), ("Overtime", self.pay.overtime, 4)]
        return [
            [name, f"{amount / hours:.2f}", f"{hours:.2f}", *self.both(amount)]
            for name, amount, hours in kinds
            if amount
        ]


def specimen(layout, wordings, seed):
    sheet = Printing(f"{layout.__name__} {seed}", wordings)
    layout(sheet)
    pay, is_w2 = sheet.pay, layout.__name__.startswith("w2")
    truth = {"employee_name": pay.employee, "employer": pay.employer}
    if is_w2:
        truth |= {
            "tax_year": sheet.year,
            "wages": sheet.boxes[0][1],
            "medicare_wages": sheet.boxes[4][1],
        }
    else:
        truth |= {"gross_pay": pay.gross, "ytd_gross": pay.gross * pay.pay_days, "net_pay": pay.net}
        truth |= {name: getattr(pay, name) for name in ("pay_date", "period_start", "period_end")}
    truth = {name: str(value) for name, value in truth.items() if name not in sheet.unprinted}
    return Specimen(f"{layout.__name__} {seed}", sheet.pdf(), "w2" if is_w2 else "pay_stub", truth)


def public_specimens():
    """Labelled files that are not the project's to publish, if they lie beside the checkout."""
    labels = json.loads((PUBLIC / "labels.json").read_text()) if PUBLIC.exists() else []
    return [
        Specimen(each["file"], (PUBLIC / each["file"]).read_bytes(), each["kind"], each)
        for each in labels
    ]


def picture_of(pdf, dots_an_inch=150):
    return pdfium.PdfDocument(pdf)[0].render(scale=dots_an_inch / 72).to_pil().convert("RGB")


def saved(image, kind, **options):
    image.save(output := BytesIO(), kind, **options)
    return output.getvalue()


def scanned(pdf, seed):
    """As a poor scan or a photo: tilted, seen at a slant, blurred, on grey paper and compressed."""
    chance = random.Random(seed)
    image = picture_of(pdf, chance.choice([120, 150, 200]))
    width, height = image.size
    slant = chance.uniform(0, 0.02) * height
    corners = [0, -slant, 0, height + slant, width, height, width, 0]
    image = image.transform(
        image.size, Image.Transform.QUAD, corners, Image.Resampling.BICUBIC, fillcolor="white"
    )
    image = image.rotate(
        chance.uniform(-4, 4), Image.Resampling.BICUBIC, expand=True, fillcolor="white"
    )
    image = image.filter(ImageFilter.GaussianBlur(chance.uniform(0.4, 0.9) * width / 1275))
    return saved(
        image.point(lambda shade: 30 + shade * 0.75), "JPEG", quality=chance.randint(40, 75)
    )


def marks(truth, documents, names=MONEY_AND_DATES):
    """Each figure's mark. One that is given but was never printed is wrong."""
    read = {name: found.value for each in documents for name, found in each.figures.items()}
    return {
        name: "missing"
        if name not in read
        else "right"
        if _alike(read[name], truth.get(name))
        else "wrong"
        for name in names
        if name in read or truth.get(name) is not None
    }


def tally(all_marks):
    return Counter(mark for some in all_marks for mark in some.values())


def _alike(read, printed):
    return read.lower().replace("’", "'") == str(printed).lower()


def _payroll(chance):
    frequency, month = chance.choice(list(Frequency)), chance.randint(1, 11)
    last = calendar.monthrange(2026, month)[1]
    days = {Frequency.MONTHLY: [last], Frequency.SEMIMONTHLY: [15, last]}.get(
        frequency, range(1, 29)
    )
    regular = to_cents(Decimal(chance.randint(28_000, 140_000)) / PAY_DAYS_A_YEAR[frequency])

    def sometimes(share):
        return (
            to_cents(regular * chance.randint(1, share) / 100)
            if chance.random() < 0.6
            else Decimal(0)
        )

    return Payroll(
        employee=chance.choice(PEOPLE),
        employer=chance.choice(FIRMS),
        period_end=date(2026, month, chance.choice(days)),
        regular=regular,
        frequency=frequency,
        overtime=sometimes(12),
        health=sometimes(7),
        retirement=sometimes(6),
    )
