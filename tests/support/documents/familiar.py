"""The layouts and wordings that the reader was tuned on, after the kinds that payrolls print."""

from tests.support.documents.specimens import HOME, WORKS

WORDINGS = {
    "gross": [
        "Gross Pay",
        "Gross Earnings",
        "Total Gross",
        "GROSS WAGES",
        "Total Earnings",
        "Gross",
    ],
    "net": ["Net Pay", "NET PAY", "Take Home Pay", "Net Amount", "Net Earnings"],
    "now": ["Current", "This Period", "Amount", "Current Amount", "This Check"],
    "ytd": ["YTD", "Year to Date", "YTD Amount", "Y-T-D", "Year-To-Date"],
    "paid": ["Pay Date", "Check Date", "Advice Date", "Payment Date", "Date Paid"],
    "period": ["Pay Period", "Period", "Pay Period Dates"],
    "start": ["Period Beginning", "Period Start", "Pay Begin Date"],
    "end": ["Period Ending", "Period End", "Pay End Date"],
    "employee": ["Employee", "Employee Name", "Name"],
    "Social Security": ["Social Security", "OASDI", "FICA-SS", "Fed OASDI/EE", "Soc Sec"],
    "Medicare": ["Medicare", "FICA Medicare", "Fed MED/EE", "Medicare Tax"],
    "Federal Income Tax": ["Federal Income Tax", "Fed Withholding", "FITW"],
    "State Income Tax": ["OH State Income Tax", "OH Withholding"],
    "dates": ["%m/%d/%Y", "%m/%d/%y", "%b %d, %Y", "%Y-%m-%d", "%m-%d-%Y"],
    "to": ["-", "to"],
    "money": ["{:,.2f}", "${:,.2f}", "{:.2f}"],
}


def statement_with_side_panel(s):
    w, pay = s.words, s.pay
    s.text(90, 60, f"{pay.employer}\n{WORKS}")
    s.text(360, 45, "Earnings Statement", 1.5)
    s.table(
        62,
        [360, 460],
        [[w["start"] + ":", s.start], [w["end"] + ":", s.end], [w["paid"] + ":", s.paid]],
    )
    s.text(90, 125, "Taxable Marital Status: Single\nExemptions/Allowances: 0")
    s.text(360, 125, f"{pay.employee}\n{HOME}")
    y = s.table(
        190,
        [25, -125, -170, -250, -330],
        [["Earnings", "rate", "hours", w["now"], w["ytd"]], *s.earnings()],
    )
    y = s.table(y - 10, [100, -250, -330], s.lines({w["gross"]: pay.gross}))
    s.text(25, y, "Deductions")
    taken = [
        [name, f"-{each:,.2f}", s.ytd(each)] for name, each in (s.taxes | pay.benefits).items()
    ]
    rows = [["Statutory"], *taken[:4], ["Other"], *taken[4:], [w["net"], s.money(pay.net)]]
    y = s.table(
        y, [100, -250, -330], [*rows, ["Checking 1", f"-{pay.net:,.2f}"], ["Net Check", "$0.00"]]
    )
    s.text(100, y, f"Your federal taxable wages this period are ${pay.gross - pay.health:,.2f}")
    panel = [
        ["Other Benefits and"],
        ["Information", "this period", "total to date"],
        ["Group Term Life", "1.15", "13.80"],
        ["Vacation Hrs", "", "64.00"],
    ]
    s.table(180, [360, -510, -585], panel)


def summary_across_the_top(s):
    w, pay = s.words, s.pay
    s.text(30, 40, f"{pay.employer}\n{WORKS}")
    heads = ["Name", "Company", "Employee ID", w["start"], w["end"], w["paid"]]
    y = s.table(
        90,
        [30, 130, 270, 340, 430, 515],
        [heads, [pay.employee, pay.employer, "104417", s.start, s.end, s.paid]],
    )
    totals = [pay.gross, pay.health + pay.retirement, s.taxed, 0, pay.net]
    heads = [
        "",
        "Hours Worked",
        w["gross"],
        "Pre Tax Deductions",
        "Employee Taxes",
        "Post Tax Deductions",
        w["net"],
    ]
    rows = [
        heads,
        ["Current", f"{s.hours:.2f}", *map(s.money, totals)],
        ["YTD", f"{s.hours * pay.pay_days:,.2f}", *map(s.ytd, totals)],
    ]
    y = s.table(y, [30, -130, -215, -315, -400, -500, -585], rows)
    s.text(160, y, "Earnings")
    s.text(440, y, "Employee Taxes")
    lines = [
        [name, f"{pay.period_start:%m/%d/%Y}-{pay.period_end:%m/%d/%Y}", hours, *rest]
        for name, _, hours, *rest in s.earnings()
    ]
    s.table(
        y + 14,
        [30, 85, -220, -275, -335],
        [
            ["Description", "Dates", "Hours", "Amount", "YTD"],
            *lines,
            ["Earnings", "", "", *s.both(pay.gross)],
        ],
    )
    y = s.table(
        y + 14,
        [355, -520, -585],
        [["Description", "Amount", "YTD"], *s.lines(s.taxes | {"Employee Taxes": s.taxed})],
    )
    s.table(
        y,
        [30, -275, -335],
        [["Pre Tax Deductions"], ["Description", "Amount", "YTD"], *s.lines(pay.benefits)],
    )
    s.table(
        y,
        [355, -520, -585],
        [
            ["Taxable Wages"],
            ["Description", "Amount", "YTD"],
            *s.lines({"OASDI - Taxable Wages": pay.gross - pay.health}),
        ],
    )


def with_the_employers_taxes(s):
    w, pay = s.words, s.pay
    s.text(40, 50, "Earnings Statement", 1.6)
    s.text(40, 70, f"{w['period']}: {s.period}   Pay Day: {s.paid}")
    s.text(320, 90, f"Company\n{pay.employer}\n{WORKS}")
    s.text(460, 90, f"Employee\n{pay.employee}\n{HOME}")
    y = s.table(
        160,
        [40, -300, -380, -480, -570],
        [
            ["Employee Earnings"],
            ["Description", "Rate", "Hours", w["now"], w["ytd"]],
            *s.earnings(),
        ],
    )
    heads = ["Description", w["now"], w["ytd"]]
    s.table(
        y,
        [320, -490, -570],
        [
            ["Employer Taxes"],
            heads,
            *s.lines({w["Social Security"]: pay.taxes["Social Security"], "FUTA": pay.gross / 160}),
        ],
    )
    y = s.table(y, [40, -210, -290], [["Employee Taxes Withheld"], heads, *s.lines(s.taxes)])
    y = s.table(y, [40, -480, -570], [["Employee Deductions"], heads, *s.lines(pay.benefits)])
    totals = {
        w["gross"]: pay.gross,
        "Pre-Tax Deductions": pay.health + pay.retirement,
        "Taxes": s.taxed,
        w["net"]: pay.net,
        "Total Reimbursements": 0,
        "Check Amount": pay.net,
    }
    s.table(y, [40, -480, -570], [["Summary"], heads, *s.lines(totals)])


def desktop_voucher_without_a_gross_label(s):
    w, pay = s.words, s.pay
    s.text(40, 40, f"{pay.employer}\n{WORKS}")
    s.text(80, 110, f"{pay.employee}\n{HOME}")
    s.table(
        180,
        [30, 150, 290, 480],
        [
            [
                "Employee Pay Stub",
                "Check number: 2041",
                f"{w['period']}: {s.period}",
                f"{w['paid']}: {s.paid}",
            ]
        ],
    )
    total = (
        [["", "", f"{s.hours + 4:.2f}", *s.both(pay.gross)]] if pay.overtime or pay.printed else []
    )
    y = s.table(
        220,
        [30, -160, -200, -280, -360],
        [["Earnings and Hours", "Rate", "Qty", "Current", "YTD Amount"], *s.earnings(), *total],
    )
    for title, amounts in ("Deductions From Gross", pay.benefits), ("Taxes", s.taxes):
        rows = s.lines(
            {name: -each for name, each in amounts.items()} | {"": -sum(amounts.values())}
        )
        y = (
            s.table(y, [30, -280, -360], [[title, "Current", "YTD Amount"], *rows])
            if amounts
            else y
        )
    s.table(y, [30, -280, -360], s.lines({w["net"]: pay.net}))


def personal_details_down_the_side(s):
    w, pay = s.words, s.pay
    s.text(25, 40, f"{pay.employer}\n{WORKS}")
    s.text(
        25,
        120,
        f"PERSONAL AND CHECK INFORMATION\n{pay.employee}\n{HOME}\n\n"
        f"{w['period']}: {s.period}\n{w['paid']}: {s.paid}",
    )
    s.table(
        220,
        [25, -140, -195],
        [
            ["NET PAY ALLOCATIONS"],
            ["DESCRIPTION", "CHECK ($)", "YTD ($)"],
            ["Chkg 417", *s.both(pay.net)],
        ],
    )
    s.text(225, 120, "EARNINGS")
    rows = [
        ["DESCRIPTION", "RATE", "HRS/UNITS", "THIS PERIOD ($)", "YTD ($)"],
        *s.earnings(),
        ["Total Hours", "", f"{s.hours:.2f}"],
        [w["gross"], "", "", *s.both(pay.gross)],
    ]
    y = s.table(120, [305, -400, -455, -540, -598], rows)
    for title, amounts in ("WITHHOLDINGS", s.taxes), ("DEDUCTIONS", pay.benefits):
        s.text(225, y, title)
        y = s.table(
            y,
            [305, -540, -598],
            [
                ["DESCRIPTION", "THIS PERIOD ($)", "YTD ($)"],
                *s.lines(amounts | {"TOTAL": sum(amounts.values())}),
            ],
        )
    s.table(
        y + 60,
        [225, -540, -598],
        [[w["net"], "THIS PERIOD ($)", "YTD ($)"], ["", *s.both(pay.net)]],
    )


def university_advice(s):
    w, pay = s.words, s.pay
    s.text(25, 40, f"{pay.employer}\n{WORKS}")
    s.table(
        40,
        [220, 300, 420, 500],
        [
            ["Pay Group:", "Staff", "Advice #:", "0048812"],
            [w["start"] + ":", s.start, w["paid"] + ":", s.paid],
            [w["end"] + ":", s.end],
        ],
    )
    s.text(25, 100, f"{pay.employee}\n{HOME}")
    s.table(
        100,
        [220, 300],
        [["Employee ID:", "771204"], ["Pay Rate:", f"${pay.regular * 12:,.2f} Annual"]],
    )
    s.table(150, [120, 460], [["HOURS AND EARNINGS", "TAXES"]])
    s.table(164, [135, 270], [["------ Current ------", "------ YTD ------"]])
    rows = [[*row[:4], "640.00", row[4]] for row in s.earnings()]
    s.table(
        176,
        [25, -120, -165, -225, -275, -340],
        [
            ["Description", "Rate", "Hours", "Earnings", "Hours", "Earnings"],
            *rows,
            [],
            [],
            ["TOTAL:", "", f"{s.hours:.2f}", s.money(pay.gross), "640.00", s.ytd(pay.gross)],
        ],
    )
    y = s.table(
        176,
        [360, -520, -585],
        [["Description", "Current", "YTD"], *s.lines(s.taxes | {"TOTAL:": s.taxed})],
    )
    y = s.table(
        y + 10,
        [25, -165, -225],
        [
            ["BEFORE-TAX DEDUCTIONS"],
            ["Description", "Current", "YTD"],
            *s.lines(pay.benefits | {"TOTAL:": pay.health + pay.retirement}),
        ],
    )
    totals = [
        pay.gross,
        pay.gross - pay.health - pay.retirement,
        s.taxed,
        pay.health + pay.retirement,
        pay.net,
    ]
    heads = ["", "TOTAL GROSS", "FED TAXABLE GROSS", "TOTAL TAXES", "TOTAL DEDUCTIONS", "NET PAY"]
    s.table(
        y,
        [25, -150, -280, -380, -500, -585],
        [heads, ["Current", *map(s.money, totals)], ["YTD", *map(s.ytd, totals)]],
    )


def strip_of_totals(s):
    w, pay = s.words, s.pay
    s.text(30, 40, f"{pay.employer}\n{WORKS}")
    s.text(-580, 40, "EARNINGS STATEMENT", 1.3)
    y = s.table(
        100,
        [30, 170, 260, 340, 510],
        [
            [w["employee"], "SSN", "Check No.", w["period"], w["paid"]],
            [pay.employee, "XXX-XX-0000", "1182", s.period, s.paid],
        ],
    )
    s.table(
        y, [30, -140, -190, -270], [["Income", "Rate", "Hours", "Current Total"], *s.earnings()]
    )
    y = s.table(
        y,
        [300, -490, -580],
        [["Deductions", "Current Total", w["ytd"]], *s.lines(s.taxes | pay.benefits)],
    )
    heads = [
        "YTD\nGross",
        "YTD\nDeductions",
        "YTD\nNet Pay",
        "Current\nTotal",
        "Current\nDeductions",
        "Net\nPay",
    ]
    totals = [pay.gross, pay.deducted, pay.net]
    s.table(y, [30, 125, 220, 320, 420, 520], [heads, [*map(s.ytd, totals), *map(s.money, totals)]])


def bookkeepers_list(s):
    w, pay = s.words, s.pay
    s.text(70, 70, pay.employer, 1.5)
    facts = {w["employee"]: pay.employee, w["period"]: s.period, w["paid"]: s.paid}
    amounts = {w["gross"]: pay.gross, **s.taxes, **pay.benefits, w["net"]: pay.net}
    y = s.table(110, [70, 200], [[name + ":", value] for name, value in facts.items()])
    y = s.table(y, [70, -300], [[name, s.money(each)] for name, each in amounts.items()])
    s.table(
        y,
        [70, -300],
        [["Year to Date"], [w["gross"], s.ytd(pay.gross)], [w["net"], s.ytd(pay.net)]],
    )


def typewritten(s):
    w, pay = s.words, s.pay
    s.font = "Courier"
    amounts = {w["gross"]: pay.gross, **s.taxes, **pay.benefits, w["net"]: pay.net}
    lines = [f"{name:.<28}{s.money(each):>12}{s.ytd(each):>16}" for name, each in amounts.items()]
    head = [
        f"Employer: {pay.employer}",
        f"Employee: {pay.employee}",
        f"{w['end']}: {s.end} {w['paid']}: {s.paid}",
        "",
        f"{w['now']:>40}{w['ytd']:>16}",
    ]
    s.text(50, 60, "\n".join([*head, "-" * 56, *lines]))
    s.unprinted = {"period_start"}


def w2_standard(s):
    for number, (label, amount) in enumerate(s.boxes):
        x, y = 325 + number % 2 * 128, 70 + number // 2 * 24
        s.box(x, y, 128, 24)
        s.text(x + 4, y + 8, label, 0.8)
        s.text(x + 40, y + 20, s.money(amount))
    s.text(329, 150, "7 Social security tips", 0.8)
    s.text(329, 174, "11 Nonqualified plans", 0.8)
    s.text(370, 186, "250.00")
    s.text(40, 102, "c Employer's name, address, and ZIP code", 0.8)
    s.text(50, 116, f"{s.pay.employer}\n{WORKS}")
    s.text(40, 174, "e Employee's first name and initial", 0.8)
    s.text(185, 174, "Last name", 0.8)
    s.table(188, [50, 185], [s.pay.employee.rsplit(" ", 1), [HOME]])
    s.text(40, 270, "Form W-2 Wage and Tax Statement", 1.3)
    s.text(290, 272, str(s.year), 2.4)


def w2_four_copies(s):
    for left, top in (20, 30), (315, 30), (20, 400), (315, 400):
        s.text(left, top, f"{s.year} W-2 Wage and Tax Statement")
        for number, (label, amount) in enumerate(s.boxes):
            x, y = left + number % 2 * 138, top + 10 + number // 2 * 22
            s.box(x, y, 138, 22)
            s.text(x + 2, y + 7, label.replace("compensation", "comp."), 0.75)
            s.text(-x - 134, y + 19, f"{amount:.2f}")
        s.text(left + 2, top + 86, "c Employer's name, address, and ZIP code", 0.75)
        s.text(left + 8, top + 98, f"{s.pay.employer}\n{WORKS}")
        s.text(left + 2, top + 140, "e/f Employee's name, address, and ZIP code", 0.75)
        s.text(left + 8, top + 152, f"{s.pay.employee}\n{HOME}")


LAYOUTS = [
    statement_with_side_panel,
    summary_across_the_top,
    with_the_employers_taxes,
    desktop_voucher_without_a_gross_label,
    personal_details_down_the_side,
    university_advice,
    strip_of_totals,
    bookkeepers_list,
    typewritten,
    w2_standard,
    w2_four_copies,
]
