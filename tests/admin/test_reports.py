import csv
import io

import pytest

from tests.notices.letters import countered, decide
from tests.support.audit import storied_case, tamper
from tests.support.cases import advance, assessed, do, in_days
from underwriting.compliance.reports import REPORTS
from underwriting.embedded.samples import BORDERLINE, DECLINE
from underwriting.models import DenialReason, Event, EventKind


@pytest.fixture
def reason(db):
    return DenialReason.objects.first()


@pytest.fixture
def decided(policy, underwriter, underwriter2, supervisor, reason):
    """One agrees; the other overrides in each direction and denies a referral."""
    do(assessed(reference="AGREED", purpose="medical"), underwriter, "approve")
    do(assessed(reference="HIGH"), underwriter2, "deny", rationale="=1+1", reasons=[reason.code])
    do(assessed(BORDERLINE), underwriter2, "deny", reasons=[reason.code])
    low = assessed(DECLINE, reference="LOW")
    proposal = do(low, underwriter2, "approve")
    assert do(low, supervisor, "countersign", proposal_id=proposal.id).status == "accepted"


def table(client, report, title, **filters):
    download = client.get(f"/admin/reports/{report}/", {"csv": title, **filters})
    return list(csv.reader(io.StringIO(download.getvalue().decode("utf-8-sig"))))[1:]


def test_overrides_by_underwriter_with_reasons_that_stay_text(officer, decided):
    assert table(officer, "overrides", "By underwriter") == [
        ["underwriter", "1", "0", "0", "0.0"],
        ["underwriter2", "3", "1", "1", "66.7"],
    ]
    low, high = table(officer, "overrides", "Each override", underwriter="underwriter2")
    assert (low[0], low[2], low[4]) == ("LOW", "Low side", "supervisor")
    assert (high[0], high[-1]) == ("HIGH", "'=1+1")
    export = Event.objects.filter(kind=EventKind.EXPORTED).latest("number")
    assert (export.actor, export.data["underwriter"]) == ("compliance", "underwriter2")


def test_agreement_and_reasons(officer, decided, reason):
    assert table(officer, "agreement", "By underwriter") == [
        ["underwriter", "1", "0", "1", "0", "100.0"],
        ["underwriter2", "3", "1", "0", "2", "0.0"],
    ]
    assert table(officer, "agreement", "By recommendation")[0] == ["Approve", "2", "1", "0", "1"]
    assert table(officer, "denial-reasons", "By reason") == [
        [reason.text, reason.code, "2", "100.0", "0"]
    ]


def test_time_to_decision_and_the_filters(officer, decided):
    tamper(
        "UPDATE agent_runs SET created_at = created_at - '10h'::interval WHERE reference = 'LOW'"
    )
    assert table(officer, "time-to-decision", "By purpose") == [
        ["Debt consolidation", "3", "0.0", "8.0", "10.0"],
        ["Medical", "1", "0.0", "0.0", "0.0"],
    ]
    [only] = table(officer, "time-to-decision", "By underwriter", purpose="medical")
    assert only[0] == "underwriter"
    assert table(officer, "time-to-decision", "By purpose", last_day=in_days(-1)) == []
    for slug in REPORTS:
        assert officer.get(f"/admin/reports/{slug}/").context["tables"]
    assert "before the first" in officer.get("/admin/reports/notices/?last_day=2001-01-01").text


def test_notices_due_and_late(officer, policy, underwriter, underwriter2):
    storied_case(underwriter, underwriter2, received_on=in_days(-33))
    do(assessed(reference="UNSENT", received_on=in_days(-32)), underwriter, "approve")
    assessed(reference="TODAY", received_on=in_days(-30))

    assert table(officer, "notices", "Late and still not sent") == [
        ["UNSENT", "Approval", "underwriter", str(in_days(-2)), "2"]
    ]
    assert [(row[0], row[-1]) for row in table(officer, "notices", "Due")] == [("TODAY", "0")]
    assert [(row[0], row[-1]) for row in table(officer, "notices", "Sent late")] == [("LN-7", "3")]
    assert table(officer, "notices", "Sent") == [["Approval", "1", "1", "100.0"]]
    assert "1 case is past the legal deadline" in officer.get("/admin/").text


def test_an_offer_that_is_refused_or_lapses_counts_as_a_denial(officer, policy, underwriter):
    for reference, answer in (("TAKEN", "accept_offer"), ("REFUSED", "refuse_offer")):
        decide(countered(underwriter, reference=reference), underwriter, answer)
    lapsed = countered(underwriter, reference="LAPSED")
    tamper("UPDATE agent_runs SET wake_at = now() - '1h'::interval WHERE reference = 'LAPSED'")
    advance(lapsed)
    assert lapsed.outcome == "denied"
    tamper("UPDATE agent_review_decisions SET decided_at = decided_at - '40d'::interval")
    countered(underwriter, reference="OPEN")

    [counts] = table(officer, "denial-reasons", "By reason")
    assert counts[1:] == ["excessive_obligations", "2", "100.0", "1"]
    listed = table(officer, "denial-reasons", "Each denial and counteroffer")
    assert [(row[0], row[2]) for row in listed] == [
        ("OPEN", "Counteroffer"),
        ("LAPSED", "Denied after counteroffer"),
        ("REFUSED", "Denied after counteroffer"),
    ]


def test_a_missed_deadline_outlasts_a_withdrawal(officer, policy, underwriter):
    for reference, days in (("LATE", -33), ("IN-TIME", -30)):
        decide(assessed(reference=reference, received_on=in_days(days)), underwriter, "withdraw")
    [row] = table(officer, "notices", "Closed after the deadline, with no notice")
    assert row[:2] + row[3:] == ["LATE", "Withdrawn", str(in_days(-3)), str(in_days(0)), "3"]
