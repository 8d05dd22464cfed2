"""Bringing a case to each kind of notice, and reading the PDF back."""

from io import BytesIO

from django.utils import timezone
from pypdf import PdfReader

from tests.support.cases import assessed, do, in_days
from underwriting.embedded.samples import BORDERLINE, CLEAN, DECLINE
from underwriting.lending.evidence import Bureau
from underwriting.models import SendingMethod
from underwriting.notices import issuing
from underwriting.notices.draft import owed_key
from underwriting.notices.facts import Entered, ScoreBasis

BUREAU = Bureau(name="Test Bureau", address="PO Box 7, Allen, TX 75013", phone="800-555-0142")
CREDIT_FACTS = {
    "bureau": BUREAU,
    "score_basis": ScoreBasis(dated=in_days(-30), lowest=300, highest=850),
    "key_factors": ("Serious delinquency", "Balances are too high"),
}


def decide(case, user, action, **details):
    command = do(case, user, action, **details)
    assert (command.status, command.ground) == ("accepted", "done"), command.reason
    return case


def approved(user, **changes):
    return decide(assessed(CLEAN, **changes), user, "approve")


def denied(user, case=None, reasons=("excessive_obligations", "delinquency"), **changes):
    return decide(case or assessed(DECLINE, **changes), user, "deny", reasons=reasons)


def countered(user, **changes):
    offer = {"amount": 12_000, "term_months": 48, "reasons": ["excessive_obligations"]}
    case = assessed(BORDERLINE, **changes)
    return decide(case, user, "counteroffer", respond_by=in_days(14), **offer)


def asked(user, items=("Your last two pay stubs", "A bank statement"), **changes):
    case = assessed(BORDERLINE, **changes)
    return decide(case, user, "ask_applicant", respond_by=in_days(14), items=items)


def enter(case, user, **facts):
    issuing.enter_facts(case.id, user, owed_key(case), Entered(**facts))


def issue(case, user, **facts):
    enter(case, user, **facts)
    return issuing.issue(case.id, user, owed_key(case))


def send_off(notice, user, day=None):
    day = day or timezone.localdate()
    return issuing.mark_sent(notice.case_id, user, notice.number, SendingMethod.MAIL, day)


def read(pdf):
    pages = PdfReader(BytesIO(pdf)).pages
    return " ".join(" ".join(page.extract_text() for page in pages).split())
