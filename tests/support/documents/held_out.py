"""Layouts and wordings that were not run while the reader was being written.

docs/documents.md gives their first result. For a fresh measure, write new ones.
"""

from tests.support.documents.specimens import HOME, WORKS

WORDINGS = {
    "gross": [
        "Gross Pay",
        "Total Gross Pay",
        "Gross Income",
        "Total Pay",
        "Gross Compensation",
        "Grs Pay",
        "Gross Salary",
    ],
    "net": [
        "Net Pay",
        "Net Wages",
        "Total Net Pay",
        "Net Check",
        "Take-Home",
        "Amount Paid",
        "Net Salary",
    ],
    "now": ["Current Period", "This Pay", "Curr.", "Current $", "Period Amt", "CURRENT"],
    "ytd": ["YTD Total", "Yr to Date", "Y.T.D.", "YTD $", "Cumulative", "YTD"],
    "paid": ["Deposit Date", "Paid On", "Issue Date", "Date of Payment", "Payday", "Pay Date"],
    "period": ["Pay Cycle", "For Period", "Earnings Period", "Period Covered", "Work Period"],
    "start": ["Period Start Date", "Pay Period Begin", "Start Date", "From"],
    "end": ["Period End Date", "Pay Period End", "End Date", "Through"],
    "employee": ["Employee", "Paid To", "Associate", "Team Member"],
    "Social Security": ["Social Security Employee Tax", "SS Tax", "FICA", "SocSec"],
    "Medicare": ["Employee Medicare", "MED", "Medicare EE"],
    "Federal Income Tax": ["Federal W/H", "FIT", "Federal Tax"],
    "State Income Tax": ["OH SIT", "State W/H", "Ohio"],
    "dates": ["%m/%d/%Y", "%B %d, %Y", "%d-%b-%Y", "%d %b %Y", "%m.%d.%Y"],
    "to": ["–", "through", "thru"],
    "money": ["{:,.2f}", "$ {:,.2f}", "${:.2f}"],
}


def cheque_above_its_voucher(s):
    w, pay = s.words, s.pay
    s.text(40, 40, f"{pay.employer}\n{WORKS}")
    s.text(300, 40, "First Valley Bank\n1 Market Square")
    s.table(45, [460, 520], [["Check No.", "20417"], ["Date", s.paid]])
    s.table(110, [40, 150, -570], [["Pay to the order of", pay.employee, f"$***{pay.net:,.2f}"]])
    s.text(40, 170, "VOID AFTER 90 DAYS")
    s.table(
        260,
        [40, 200, 400],
        [
            [pay.employee, f"{w['start']} {s.start}", f"{w['paid']} {s.paid}"],
            ["Dept 300", f"{w['end']} {s.end}"],
        ],
    )
    s.table(
        310,
        [40, -125, -165, -235, -300],
        [
            ["Earnings", "Rate", "Hours", w["now"], w["ytd"]],
            *s.earnings(),
            [w["gross"], "", "", *s.both(pay.gross)],
        ],
    )
    y = s.table(
        310,
        [320, -510, -580],
        [["Taxes", w["now"], w["ytd"]], *s.lines(s.taxes | {"Taxes": s.taxed})],
    )
    y = s.table(y, [320, -510, -580], [["Deductions", w["now"], w["ytd"]], *s.lines(pay.benefits)])
    s.table(y, [40, -235], [[w["net"], s.money(pay.net)]])


def pay_summary_at_the_foot(s):
    w, pay = s.words, s.pay
    s.text(40, 40, f"{pay.employer}\n{WORKS}")
    s.table(
        40,
        [380, -570],
        [
            ["Pay Statement"],
            [w["start"], s.start],
            [w["end"], s.end],
            [w["paid"], s.paid],
            ["Document", "88120"],
            [w["net"], s.money(pay.net)],
        ],
    )
    s.text(40, 140, f"{pay.employee}\n{HOME}")
    s.table(
        140,
        [250, 340],
        [
            ["Employee Number", "00417"],
            ["Pay Rate", "$31.2500"],
            ["Pay Frequency", pay.frequency.title()],
        ],
    )
    y = s.table(
        200,
        [40, -260, -340, -460, -570],
        [["Earnings"], ["Pay Type", "Pay Rate", "Hours", w["now"], w["ytd"]], *s.earnings()],
    )
    rows = [[name, "Yes", *s.both(each), *s.both(each * 2)] for name, each in pay.benefits.items()]
    y = s.table(
        y,
        [40, 150, -290, -380, -480, -570],
        [
            ["Deductions"],
            ["", "", "Employee", "", "Employer"],
            ["Deduction", "Pre-Tax", "Current", "YTD", "Current", "YTD"],
            *rows,
        ],
    )
    y = s.table(y, [40, -460, -570], [["Taxes", w["now"], w["ytd"]], *s.lines(s.taxes)])
    totals = [
        pay.gross,
        pay.gross - pay.health - pay.retirement,
        s.taxed,
        pay.health + pay.retirement,
        pay.net,
    ]
    rows = [
        ["Pay Summary"],
        ["", w["gross"], "FIT Taxable Wages", "Taxes", "Deductions", w["net"]],
        [w["now"], *map(s.money, totals)],
        [w["ytd"], *map(s.ytd, totals)],
    ]
    s.table(y, [40, -190, -300, -380, -470, -570], rows)


def totals_before_their_lines(s):
    w, pay = s.words, s.pay
    s.table(
        50,
        [30, 120, 320, 420],
        [
            ["Employer Name:", pay.employer, w["employee"] + ":", pay.employee],
            [w["paid"] + ":", s.paid, w["period"] + ":", s.period],
        ],
    )
    s.table(110, [330, 490], [[w["now"], w["ytd"]]])
    lines = [
        [name, hours, rate, now, "912.00", ytd] for name, rate, hours, now, ytd in s.earnings()
    ]

    def row(name, amount):
        return [name, "", "", s.money(amount), "", s.ytd(amount)]

    rows = [
        ["", "Hours/Units", "Rate", "Amount", "Hours/Units", "Amount"],
        row("Earnings", pay.gross),
        *lines,
        row("Taxes", s.taxed),
        *(row("   " + name, each) for name, each in s.taxes.items()),
        row("Pre-Tax Deductions", pay.health + pay.retirement),
        *(row("   " + name, each) for name, each in pay.benefits.items()),
        row(w["net"], pay.net),
    ]
    s.table(124, [30, -280, -340, -420, -500, -580], rows)


def phone_app_cards(s):
    w, pay = s.words, s.pay
    s.text(180, 50, pay.employer, 1.4)
    s.text(180, 70, f"Paystub for {pay.employee}")
    s.text(180, 100, w["net"])
    s.text(180, 126, s.money(pay.net), 2.4)
    y = s.table(155, [180, 280], [[w["paid"], w["period"]], [s.paid, s.period]])
    amounts = {w["gross"]: pay.gross, "Regular": pay.regular, **s.taxes, **pay.benefits}
    y = s.table(y, [180, -430], [[name, s.money(each)] for name, each in amounts.items()])
    s.table(
        y,
        [180, -430],
        [[f"{w['gross']} {w['ytd']}", s.ytd(pay.gross)], ["Time off balance", "38.50"]],
    )


def spreadsheet_with_the_year_first(s):
    w, pay = s.words, s.pay
    s.text(220, 50, pay.employer, 1.4)
    s.text(250, 68, "Payroll Advice")
    y = s.table(
        100,
        [50, 150, 320, 420],
        [
            [w["employee"], pay.employee, w["start"], s.start],
            ["Hire Date", "03/02/2019", w["end"], s.end],
            ["Position", "Clerk", w["paid"], s.paid],
        ],
    )
    amounts = {
        "Wages": pay.regular,
        "Overtime": pay.overtime,
        w["gross"]: pay.gross,
        **s.taxes,
        **pay.benefits,
        "Total Withheld": pay.deducted,
        w["net"]: pay.net,
    }
    rows = [
        ["Item", w["ytd"], w["now"]],
        *([name, s.ytd(each), s.money(each)] for name, each in amounts.items()),
    ]
    for number in range(len(rows)):
        s.box(46, y - s.size * (1.1 - 1.6 * number), 400, s.size * 1.6)
    s.table(y, [50, -320, -440], rows)


def one_line_ledger(s):
    w, pay = s.words, s.pay
    s.size = 7
    s.text(30, 50, f"{pay.employer}\n{WORKS}")
    s.text(
        30,
        90,
        f"{w['employee']}: {pay.employee}      {w['period']}: {s.period}"
        f"      {w['paid']}: {s.paid}",
    )
    amounts = {
        w["gross"]: pay.gross,
        **s.taxes,
        "Other": pay.health + pay.retirement,
        w["net"]: pay.net,
    }
    heads = [name.replace(" ", "\n", 1) for name in amounts]
    s.table(
        120,
        [30, *range(-150, -600, -72)],
        [
            ["", *heads],
            [w["now"], *map(s.money, amounts.values())],
            [w["ytd"], *map(s.ytd, amounts.values())],
        ],
    )


def numbered_government_form(s):
    w, pay = s.words, s.pay
    s.text(180, 40, "LEAVE AND EARNINGS STATEMENT", 1.3)
    s.text(30, 60, f"{pay.employer}\n{WORKS}")
    heads = [f"1. {w['end']}", f"2. {w['paid']}", "3. Name", "4. Basic Pay"]
    for x, head, value in zip(
        [30, 160, 290, 460],
        heads,
        [s.end, s.paid, pay.employee, s.money(pay.regular * 26)],
        strict=True,
    ):
        s.box(x - 3, 100, 130, 28)
        s.text(x, 109, head, 0.8)
        s.text(x + 8, 123, value)
    amounts = {
        w["gross"].upper(): pay.gross,
        "TAXABLE WAGES": pay.gross - pay.health,
        "DEDUCTIONS": pay.deducted,
        w["net"].upper(): pay.net,
    }
    y = s.table(150, [30, -240, -330], [["21.", w["now"], w["ytd"]], *s.lines(amounts)])
    y = s.table(
        y,
        [30, -150, -240],
        [
            ["CURRENT EARNINGS"],
            ["TYPE", "HOURS", "AMOUNT"],
            *([row[0], row[2], row[3]] for row in s.earnings()),
        ],
    )
    s.table(
        y,
        [30, -240, -330],
        [["DEDUCTIONS"], ["TYPE", w["now"], w["ytd"]], *s.lines(s.taxes | pay.benefits)],
    )
    s.unprinted = {"period_start"}


def w2_as_a_list(s):
    s.text(60, 60, f"Form W-2 for tax year {s.year}", 1.4)
    y = s.table(90, [60, 180], [["Employer", s.pay.employer], ["Employee", s.pay.employee]])
    s.table(y, [60, -400], [[f"Box {label}", s.money(amount)] for label, amount in s.boxes])


def w2_three_boxes_across(s):
    s.text(30, 45, "W-2", 2)
    s.text(80, 45, "Wage and Tax Statement")
    s.text(-580, 45, str(s.year), 2)
    for number, (label, amount) in enumerate(s.boxes):
        x, y = 220 + number // 2 * 122, 60 + number % 2 * 30
        s.box(x, y, 122, 30)
        s.text(x + 2, y + 7, label.replace("other compensation", "other\ncompensation"), 0.75)
        s.text(-x - 118, y + 26, s.money(amount))
    s.text(30, 67, "Employer's name, address and ZIP code", 0.75)
    s.text(30, 79, f"{s.pay.employer}\n{WORKS}")
    s.text(30, 127, "Employee's name, address and ZIP code", 0.75)
    s.text(30, 139, f"{s.pay.employee}\n{HOME}")


LAYOUTS = [
    cheque_above_its_voucher,
    pay_summary_at_the_foot,
    totals_before_their_lines,
    phone_app_cards,
    spreadsheet_with_the_year_first,
    one_line_ledger,
    numbered_government_form,
    w2_as_a_list,
    w2_three_boxes_across,
]
