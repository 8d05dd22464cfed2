"""Pay stubs and W-2s about made-up people, as PDFs whose sums are right."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal
from io import BytesIO

from reportlab.pdfgen.canvas import Canvas

from underwriting.lending.income import Frequency, pay_days_so_far
from underwriting.lending.income_checks import MEDICARE_RATE, SOCIAL_SECURITY_RATE
from underwriting.lending.money import to_cents

WIDTH, HEIGHT = 612, 792


@dataclass(frozen=True)
class Payroll:
    """One pay day of someone who has been paid the same all year."""

    employee: str
    employer: str
    period_end: date
    regular: Decimal
    frequency: Frequency = Frequency.BIWEEKLY
    overtime: Decimal = Decimal(0)
    health: Decimal = Decimal(0)
    retirement: Decimal = Decimal(0)
    printed: dict[str, Decimal] = field(default_factory=dict)  # "gross" or "net", altered.

    @property
    def period_start(self) -> date:
        if days := {Frequency.WEEKLY: 7, Frequency.BIWEEKLY: 14}.get(self.frequency):
            return self.period_end - timedelta(days - 1)
        second_half = self.frequency is Frequency.SEMIMONTHLY and self.period_end.day > 15
        return self.period_end.replace(day=16 if second_half else 1)

    @property
    def pay_date(self) -> date:
        return self.period_end + timedelta(5)

    @property
    def pay_days(self) -> int:
        return pay_days_so_far(self.pay_date, self.frequency)[0]

    @property
    def earned(self) -> Decimal:
        return self.regular + self.overtime

    @property
    def taxes(self) -> dict[str, Decimal]:
        taxed = self.earned - self.health
        return {
            "Federal Income Tax": to_cents((taxed - self.retirement) * Decimal("0.11")),
            "Social Security": to_cents(taxed * SOCIAL_SECURITY_RATE),
            "Medicare": to_cents(taxed * MEDICARE_RATE),
            "State Income Tax": to_cents((taxed - self.retirement) * Decimal("0.04")),
        }

    @property
    def benefits(self) -> dict[str, Decimal]:
        both = {"Medical": self.health, "401(k)": self.retirement}
        return {name: amount for name, amount in both.items() if amount}

    @property
    def deducted(self) -> Decimal:
        return sum(self.taxes.values(), self.health + self.retirement)

    @property
    def gross(self) -> Decimal:
        return self.printed.get("gross", self.earned)

    @property
    def net(self) -> Decimal:
        return self.printed.get("net", self.earned - self.deducted)


class Sheet:
    """A letter page. Places are in points from the top left."""

    def __init__(self, font: str = "Helvetica", size: float = 9) -> None:
        self.font, self.size = font, size
        self._output = BytesIO()
        self.canvas = Canvas(self._output, pagesize=(WIDTH, HEIGHT), invariant=True)

    def text(self, x: float, y: float, text: str, scale: float = 1) -> None:
        """A negative `x` is where the text ends. Each further line goes under the last."""
        size = self.size * scale
        self.canvas.setFont(self.font, size)
        draw = self.canvas.drawString if x >= 0 else self.canvas.drawRightString
        for number, line in enumerate(text.split("\n")):
            draw(abs(x), HEIGHT - y - number * size * 1.2, line)

    def table(self, y: float, columns: Sequence[float], rows: Iterable[Sequence[str]]) -> float:
        """Returns where the next thing can go."""
        for row in rows:
            for x, cell in zip(columns, row, strict=False):
                self.text(x, y, cell)
            y += self.size * (1.6 + 1.2 * max((cell.count("\n") for cell in row), default=0))
        return y + self.size * 1.5

    def box(self, x: float, y: float, width: float, height: float) -> None:
        self.canvas.setLineWidth(0.5)
        self.canvas.rect(x, HEIGHT - y - height, width, height)

    def pdf(self) -> bytes:
        self.canvas.save()
        return self._output.getvalue()


def pay_stub(pay: Payroll, note: str = "A sample. The people and figures are made up.") -> bytes:
    def line(name: str, amount: Decimal, usually: Decimal | None = None) -> list[str]:
        return [name, f"{amount:,.2f}", f"{(usually or amount) * pay.pay_days:,.2f}"]

    sheet = Sheet(size=10)
    sheet.text(50, 60, pay.employer, scale=1.4)
    sheet.text(50, 76, "40 Mill Road\nSpringfield, IL 62701")
    sheet.text(-560, 60, "Earnings Statement", scale=1.4)
    facts = [
        ["Employee:", pay.employee, "Pay date:", f"{pay.pay_date:%m/%d/%Y}"],
        [
            "Pay frequency:",
            pay.frequency.capitalize(),
            "Pay period:",
            f"{pay.period_start:%m/%d/%Y} - {pay.period_end:%m/%d/%Y}",
        ],
    ]
    y = sheet.table(125, [50, 130, 360, 430], facts)
    earnings = [
        line("Regular", pay.regular),
        *[line("Overtime", pay.overtime)] * bool(pay.overtime),
    ]
    deductions = [line(*each) for each in (pay.taxes | pay.benefits).items()]
    for rows in (
        [
            ["Earnings", "This period", "Year to date"],
            *earnings,
            line("Gross pay", pay.gross, pay.earned),
        ],
        [
            ["Deductions", "This period", "Year to date"],
            *deductions,
            line("Total deductions", pay.deducted),
        ],
        [line("Net pay", pay.net, pay.earned - pay.deducted)],
    ):
        sheet.box(44, y - 13, 522, 16 * len(rows) + 4)
        y = sheet.table(y, [50, -440, -560], rows)
    sheet.text(50, y + 10, note, scale=0.8)
    return sheet.pdf()


def w2_boxes(pay: Decimal, retirement: Decimal) -> list[tuple[str, Decimal]]:
    return [
        ("1 Wages, tips, other compensation", pay - retirement),
        ("2 Federal income tax withheld", to_cents((pay - retirement) * Decimal("0.11"))),
        ("3 Social security wages", pay),
        ("4 Social security tax withheld", to_cents(pay * SOCIAL_SECURITY_RATE)),
        ("5 Medicare wages and tips", pay),
        ("6 Medicare tax withheld", to_cents(pay * MEDICARE_RATE)),
    ]


def w2(
    employee: str, employer: str, year: int, pay: Decimal, retirement: Decimal = Decimal(0)
) -> bytes:
    sheet = Sheet(size=10)
    for number, (label, amount) in enumerate(w2_boxes(pay, retirement)):
        x, y = 310 + number % 2 * 130, 60 + number // 2 * 40
        sheet.box(x, y, 130, 40)
        sheet.text(x + 4, y + 9, label, scale=0.7)
        sheet.text(-x - 122, y + 25, f"{amount:.2f}")
    for y, label, lines in (
        (60, "c Employer's name, address, and ZIP code", f"{employer}\n40 Mill Road"),
        (120, "e Employee's name, address, and ZIP code", f"{employee}\n12 Alder Street"),
    ):
        sheet.box(40, y, 270, 60)
        sheet.text(44, y + 9, label, scale=0.7)
        sheet.text(50, y + 25, f"{lines}\nSpringfield, IL 62701")
    sheet.text(40, 205, "Form W-2 Wage and Tax Statement", scale=1.2)
    sheet.text(310, 205, str(year), scale=2)
    sheet.text(40, 225, "A sample. The people and figures are made up.", scale=0.8)
    return sheet.pdf()
