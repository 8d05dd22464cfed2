"""What a token reads is in the audit trail, and polling does not fill it."""

from datetime import timedelta

from django.utils import timezone

from tests.api.lender import Lender
from tests.support.cases import assessed, do
from tests.support.commands import manage
from underwriting.models import Event, EventKind, WaitingReading


def readers(case):
    viewed = case.events.filter(kind=EventKind.VIEWED).order_by("number")
    return list(viewed.values_list("actor", flat=True))


def test_each_token_is_recorded_once_for_each_state_of_a_case_that_it_reads(lender, underwriter):
    case, other = assessed(), Lender(manage("api_token", "ledger").strip())
    for reader in (lender, lender, other, lender):
        reader.read(case.reference)
    assert readers(case) == ["website (API token)", "ledger (API token)"]

    do(case, underwriter, "approve")
    for _ in range(3):
        lender.read(case.reference)
    assert readers(case)[2:] == ["website (API token)"]
    manage("verify_audit")


def test_a_reading_that_waits_for_the_cases_lock_is_not_repeated(lender):
    case = assessed()
    WaitingReading.objects.create(
        case=case, kind="viewed", actor="website (API token)", data={"revision": case.revision}
    )
    lender.read(case.reference)
    assert (readers(case), WaitingReading.objects.count()) == ([], 1)


def test_listing_cases_is_recorded_once_a_day(lender, monkeypatch):
    listings = Event.objects.filter(kind=EventKind.EXPORTED, actor="website (API token)")
    assert lender.get("applications").json()["applications"] == []
    assert not listings.exists()

    assessed()
    for _ in range(2):
        lender.get("applications")
    assert listings.count() == 1

    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    lender.get("applications")
    assert listings.count() == 2
