"""A case with a history, and a way to tamper with it."""

from django.db import connection, transaction

from tests.support.cases import assessed, do
from underwriting.cases.ownership import add_note
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import SendingMethod
from underwriting.notices.draft import owed_key
from underwriting.notices.issuing import issue, mark_sent


def storied_case(underwriter, colleague, **changes):
    """LN-7: two rounds, a rejected command, a note, an approval, and its notice sent."""
    load_sample_lender()
    case = assessed(reference="LN-7", **changes)
    do(case, underwriter, "request_more_info", rationale="Is the <b>bonus</b> regular?")
    assert do(case, colleague, "approve").status == "rejected"
    add_note(case.id, underwriter, "Rang Noor Whitfield.")
    do(case, underwriter, "approve")
    notice = issue(case.id, underwriter, owed_key(case))
    mark_sent(case.id, underwriter, notice.number, SendingMethod.MAIL, notice.issued_on)
    return case


def tamper(sql):
    """As the database's owner, with triggers disabled."""
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE; SET session_replication_role = replica")
        cursor.execute(sql)
        assert cursor.set_result(-1).rowcount > 0
        cursor.execute("RESET session_replication_role; SET CONSTRAINTS ALL DEFERRED")
