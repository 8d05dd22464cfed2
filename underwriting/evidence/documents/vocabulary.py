"""The words that payrolls use for things.

Each pattern must fit the whole of a label's `spelling`: its letters in lower case, without spaces.
Spaces in a pattern are only for reading.
"""

import re
from difflib import get_close_matches
from functools import lru_cache

_OFTEN_MISREAD = (
    *("gross", "earnings", "current", "period", "deductions", "total", "amount", "summary"),
    *("medicare", "social", "security", "wages", "compensation", "federal", "withheld", "taxes"),
    *("employee", "employer", "ending", "beginning", "check"),
)


def spelling(text: str, mend: bool = False) -> str:
    """`mend` puts right a letter that OCR got wrong in a common word."""
    plain = re.sub(r"\(s\)| s$", "", text.lower())  # OCR often takes a dollar sign for an S.
    words = re.findall(r"[a-z]+", plain.replace("&", "and"))
    return "".join(map(_mended, words) if mend else words)


@lru_cache(4096)
def _mended(word: str) -> str:
    alike = [each for each in _OFTEN_MISREAD if len(each) == len(word)]
    return next(iter(get_close_matches(word, alike, n=1, cutoff=0.8)), word)


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns).replace(" ", ""))


# Which stretch of time an amount is for, and the other things that head a column of numbers.
_YTD = (
    "(ytd | (year|yr|total) to date | cumulative | (so far)? this year | calendar ytd | to date"
    " | (year)? so far)"
)
_NOW = (
    "(curr?(ent)? (pay)? (period)? | (for)? (this|the) (pay)?"
    " (period|check|paycheck|pay|run|week|month)"
    "| (pay)? period)"
)
_AMOUNT = "(amounts?|amt|totals?|earnings|dollars|pay|usd|value|wages|gross)"
YEAR_TO_DATE = _any(f"^{_YTD} | {_YTD} (total|amount)?$ | (?<=total) {_YTD}")  # Within a label.
THIS_PERIOD = _any(f"^{_NOW} | (?<!gross) (?<!net) {_NOW}$ | (current|this period)$")
YTD_HEADING = _any(f"{_AMOUNT}? {_YTD} ({_AMOUNT}|summary|information|info|figures|balances)?")
CURRENT_HEADING = _any(f"{_AMOUNT}? {_NOW} ({_AMOUNT}|summary)?")
AMOUNT_HEADING = _any("amounts? (usd)? | amt | totals? | earnings | dollars | employee | withheld")
NOT_PAY_HEADING = _any(
    f"({_YTD}|{_NOW}|total|pay|hourly)? (hours|hrs|units|qty|quantity|rate|days)"
    " (units|worked|qty)?",
    "(qtd | mtd | fytd | fiscal ytd | (quarter|month) to date"
    f" | (prior|previous|last) (period|year|ytd)) {_AMOUNT}?",
    f"(employer|company|er) ({_YTD}|{_NOW})? | balance"
    " | (taxable|applicable|subject) (wages|gross)?",
)
COLUMN_HEADING = _any(YTD_HEADING.pattern, CURRENT_HEADING.pattern, NOT_PAY_HEADING.pattern)

# A stub's totals, once any words for the stretch of time are taken out.
_PAY = "(pay|earnings?|earns?|wages?|salary|income|amount|amt|compensation|payment|total|paid)"
GROSS = _any(
    f"(total)? (gross|grs) {_PAY}? (total|amount)?",
    "total (pay|earnings?|wages|compensation) | (earnings|wages) total | total hours and earnings",
    "(pay|earnings) before (taxes|deductions)",
)
MAYBE_GROSS = _any("earnings | wages | (total)? earned | total income | total payments | salary")
TOTAL = _any("(sub|grand)? totals? (amount)?")
NET = _any(
    f"(total|your|equals)? net {_PAY}? (amount|total|due|payable)?",
    f"(net|total|your)? take home {_PAY}?",
)
PAID_OUT = _any(
    "net (check|deposit|direct deposit) (amount)? | (check|deposit|advice|payment) (amount|total)",
    "(total)? direct deposits? (amount|total)? | amount (paid|deposited|of check)"
    " | total deposit(ed|s)?",
)
_TAKEN = "(deductions?|deds?|taxes|tax|withholdings?|withheld|benefits)"
_WHICH = "(employee|ee|statutory|voluntary|other|(pre|post|after|before) tax)"
DEDUCTION_TOTAL = _any(
    f"(less)? (total)? {_WHICH}? {_TAKEN} (and? {_TAKEN})? (withheld)? (total)?",
    f"(total)? {_WHICH} total?",
)

# Headings of a stub's parts.
EARNINGS_PART = _any(
    "(employee|gross|current)? (hours and)? (earnings?|income|wages|pay|payments|compensation)"
    "(and hours|type|description|details?|code|items?)?"
)
DEDUCTIONS_PART = _any(
    f"(less)? {_WHICH}? {_TAKEN} (and? {_TAKEN})? (withheld|type|description|details?|from gross)?",
    "statutory | (pre|post|after|before) tax | adjustments? (to net pay)?",
)
OTHER_PART = _any(
    "(employer|company|er) (paid)? (taxes|tax|contributions?|benefits?|match) .*",
    "other benefits.* | (other)? information | memo.* | (paid)? time off.*"
    " | leave (balances?|summary|information|accruals?)? | accruals?",
    "(taxable|subject) (wages|earnings) | (net pay|direct deposit|payment)"
    " (distribution|information|allocations?)",
    "important notes",
)
SUMMARY_PART = _any("(pay|payroll|payment|check|current|period)? (summary|totals)")

# Lines within those parts.
PAY_LINE = _any("(regular|reg|base|hourly|salary|overtime|holiday|bonus|commission|vacation).*")
_WITHHELD = "(employee|ee|tax|taxes|withheld|withholding|wh)*"
_SOCIAL_SECURITY = "(social sec(urity)? | soc sec(urity)? | oasdi | ss)"
SOCIAL_SECURITY = _any(
    f"(less|fed|federal|employee|ee)? (fica)? {_SOCIAL_SECURITY}{{1,2}} (fica)? {_WITHHELD}"
)
FICA = _any(f"(less|fed|employee)? fica {_WITHHELD}")
MEDICARE = _any(
    f"(less|fed|federal|employee|ee)? (fica)? (medicare|medi?|mwt|mcare) (fica|hi)? {_WITHHELD}"
)
INCOME_TAX = _any(
    "(less)? (fed|federal|[a-z]* state|local|city) (income)?"
    " (tax|taxes|withholding|withholdng|wh)+ .{0,10}",
    "fitw? | fwt | sitw? | swt | .{0,12} income tax",
)
BENEFIT = _any(
    ".*(health|medical|dental|vision|hsa|fsa|flex|cafe|dependent care|dep care|transit|parking"
    "|commuter|ppo|hmo|hdhp|insurance|premium|hlth|dntl|aetna|anthem|bcbs|blue"
    " cross|cigna|kaiser).*",
    "(med|den|vis) (ins|pre tax|pt) | s | sec | section | pre tax (deductions?|benefits)",
)
OTHER_DEDUCTION = _any(
    ".*(retirement|pension|roth|garnish|union|dues|child support|sdi|disability).* | k | b"
)
PAID_BACK = _any(".*(reimb|mileage|per diem|expense).*")
NOT_DEDUCTED = _any(".*(employer|company|match|taxable|wages|checking|savings|balance|account).*")

# What may stand between a label and its amounts: units, and the columns of a line's details.
FILLER = _any("usd | hrs? | na | yes | no | [a-z] | single | married | (pre|post) tax")

# Dates. A label may follow other words, so these need to fit only its end.
PAY_DATE = _any(
    ".*((pay|check|cheque|chk|advice|deposit|payment|paycheck|payroll|issue) (date|dt) | pay day"
    "| date (paid|issued|of (pay|payment|check|deposit|issue)) | (paid|deposited|issued) (on)?)"
)
PERIOD_START = _any(
    ".*(period|pay|pp|week|cycle) (begin|beginning|begins|beg|start|starting|starts|from)"
    " (date|on)?",
    "(begin|beginning|start) (date)? | from (date)?",
)
PERIOD_END = _any(
    ".*(period|pay|pp|week|cycle|month) (end|ending|ended|ends|to|thru|through) (date|on)?",
    "(end|ending|to|thru|through) (date)? | ppe",
)
PERIOD = _any(
    ".*(period|pay record|pay cycle|pay dates|work dates|pay week) (dates?|covered|of|range)?"
)
ANOTHER_DATE = _any(".*(next|last|previous|prior|hire|birth|print|leave|accrual|fiscal).*")
FREQUENCY = re.compile(
    "(?:.*(?:frequency|schedule|cycle|period|paid|basis|group|type)|pay)?"
    "(?:(?P<biweekly>biweekly|biwkly|everyotherweek|everytwoweeks|fortnightly)"
    "|(?P<semimonthly>semimonthly|twiceamonth|twicemonthly)|(?P<weekly>weekly)|(?P<monthly>monthly)"
    ")"
    "(?:payroll|paystatement|paystub)?"
)
STUB_TITLE = _any(
    ".*(pay (stub|slip|statement|advice|check)"
    " | (earnings?|payroll|wage|salary) (statement|slip|advice)"
    "| statement of earnings).*",
    "net pay | take home pay",  # As telling as a title.
)

# People and firms.
EMPLOYEE = _any(
    "(employees?|emp|associate|worker|staff|team member) (full)?"
    " (name|information|info|details)? (and address)?",
    "name | (pay|paid|payable) to (the order of)? | (to the)? order of | payee",
)
EMPLOYER = _any(
    "(employers?|company|business) (name|information|info|details)? (and address)? | paid by"
)
FIRM = re.compile(
    r"\b(inc|llc|llp|pllc|lp|ltd|corp|corporation|company|co|pc|group|services|systems|solutions"
    r"|industries|enterprises|partners|associates|holdings|university|college|hospital|school"
    r"|district|county|city of|state of|center|clinic|stores?)\b",
    re.IGNORECASE,
)
NOT_A_NAME = re.compile(
    r"\b(pay|payroll|paystub|earnings?|statement|employee|employer|name|address|date|period|number"
    r"|id|ssn|tax|taxes|status|check|deposit|total|gross|net|department|dept|information|rate"
    r"|hours|amount|description|deductions?|social|federal|suff|page|advice|title|position|copy"
    r"|ytd|current|void|negotiable|single|married|code|stub|slip|frequency|ein"
    r"|checking|savings|bank|location|phone|type)\b",
    re.IGNORECASE,
)

# The boxes of a W-2.
W2_BOXES = {
    "wages": _any("(box)? wages tips (and)? (other|oth) comp.{0,9}"),
    "social_security_wages": _any("(box)? (social security|soc sec) wages"),
    "social_security_tax": _any("(box)? (social security|soc sec) tax (withheld|wh)?"),
    "medicare_wages": _any("(box)? medicare wages (and)? (tips)?"),
    "medicare_tax": _any("(box)? medicare tax (withheld|wh)?"),
    "social_security_tips": _any("(box)? (social security|soc sec) tips"),
}
W2_EMPLOYEE = _any(".{0,3} employees? (first)? name .*")
W2_EMPLOYER = _any(".{0,3} employers? name .*")
NOT_A_W2 = _any(".*(transmittal of wage | previously reported | substitute for form w).*")
