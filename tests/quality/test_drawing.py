from collections import Counter
from decimal import Decimal

import pytest
from django.db import connection

from tests.notices.letters import approved, asked, countered, decide, denied
from tests.support.audit import tamper
from tests.support.cases import advance, assessed, eventually, in_days, send
from tests.support.database import at_once
from tests.support.locks import locked
from tests.support.pages import Form, parsed, signed_in, text_of
from tests.support.quality import run_draw, set_shares
from tests.support.worker import running_worker
from underwriting.compliance.quality.drawing import draw, open_quality_review
from underwriting.embedded.samples import BORDERLINE
from underwriting.models import (
    Case,
    Decision,
    Event,
    EventKind,
    QualityLot,
    QualityReview,
    QualityShares,
)

pytestmark = pytest.mark.usefixtures("policy")


def groups_drawn():
    run_draw()
    return dict(QualityReview.objects.values_list("case__reference", "group"))


def test_a_lot_is_drawn_if_it_is_below_its_groups_share(underwriter):
    for name in ("IN", "OUT", "BATCH-IN", "BATCH-OUT"):
        approved(underwriter, reference=name)
    tamper(
        "UPDATE agent_review_decisions SET batch = 'b' WHERE case_id IN"
        " (SELECT id FROM agent_runs WHERE reference LIKE 'BATCH%')"
    )
    for name in ("REFERRED-IN", "REFERRED-OUT"):
        decide(assessed(BORDERLINE, reference=name), underwriter, "approve")
    denied(underwriter, assessed(reference="OVERRIDE"))
    lots = {"IN": 24, "OUT": 25, "BATCH-IN": 99, "BATCH-OUT": 100}
    lots |= {"REFERRED-IN": 299, "REFERRED-OUT": 300, "OVERRIDE": 299}
    for name, number in lots.items():
        assert QualityLot.objects.filter(decision__case__reference=name).update(number=number)
    set_shares(Decimal("2.5"), 10, 30)

    assert groups_drawn() == {
        "IN": "ordinary",
        "BATCH-IN": "batch",
        "REFERRED-IN": "exception",
        "OVERRIDE": "exception",
    }
    assert sorted(QualityReview.objects.values_list("share", flat=True)) == [2.5, 10, 30, 30]


def test_lots_for_the_same_decision_are_spread_over_the_whole_range():
    numbers = [QualityLot.cast_for(Decision(id="same"), Case()).number for _ in range(5000)]
    tenths = Counter(number // 100 for number in numbers)
    assert set(tenths) == set(range(10))
    assert all(300 < count < 700 for count in tenths.values())  # nine standard deviations


def test_nothing_is_drawn_until_shares_are_set_and_no_decision_gets_a_second_chance(underwriter):
    approved(underwriter)
    assert QualityLot.objects.count() == 1
    assert groups_drawn() == {}
    set_shares()
    assert groups_drawn() == {}


def test_the_lot_costs_the_decision_no_statement_of_its_own(underwriter):
    case = assessed()
    send(case, underwriter, "approve")
    run = []

    def note(execute, sql, *rest):
        run.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        advance(case)
    [statement] = (sql for sql in run if "quality_lots" in sql)
    assert "INSERT INTO agent_review_decisions" in statement


def test_only_decisions_on_the_loan_are_drawn_and_not_before_the_case_closes(underwriter):
    set_shares()
    decide(asked(underwriter, reference="ASKED"), underwriter, "withdraw")
    case = countered(underwriter, reference="OFFER")
    assert groups_drawn() == {}
    decide(case, underwriter, "refuse_offer")
    assert groups_drawn() == {"OFFER": "ordinary"}


def test_waiving_a_condition_later_does_not_escape_the_share_for_exceptions(underwriter):
    set_shares()
    case, terms = assessed(), {"conditions": ["Lease"], "respond_by": in_days(9)}
    decide(case, underwriter, "approve_with_conditions", **terms)
    run_draw()
    decide(case, underwriter, "clear_conditions", waived=["lease"], close=True)
    assert groups_drawn() == {case.reference: "exception"}


def test_a_decision_that_commits_after_a_later_one_is_still_drawn(transactional_db, underwriter):
    set_shares()
    slow, quick = assessed(reference="SLOW"), assessed(reference="QUICK")
    send(slow, underwriter, "approve")
    connection.set_autocommit(False)
    try:
        advance(slow)
        at_once(lambda case: decide(case, underwriter, "approve") and run_draw(), [quick])
        assert [review.case for review in QualityReview.objects.all()] == [quick]
        connection.commit()
    finally:
        connection.rollback()
        connection.set_autocommit(True)
    assert slow.decisions.get().decided_at < quick.decisions.get().decided_at
    assert set(groups_drawn()) == {"SLOW", "QUICK"}


def test_workers_that_draw_together_open_one_review(transactional_db, underwriter):
    set_shares()
    approved(underwriter)
    [drawn] = draw()
    at_once(lambda _: open_quality_review(drawn), range(3))
    assert Event.objects.filter(kind=EventKind.QUALITY_DRAWN).count() == 1
    assert (QualityReview.objects.count(), QualityLot.objects.count()) == (1, 0)


def test_a_locked_case_keeps_its_lot_for_the_next_draw(transactional_db, underwriter):
    set_shares()
    with locked(case := approved(underwriter)):
        assert groups_drawn() == {}
    assert groups_drawn() == {case.reference: "ordinary"}


def test_a_worker_draws_by_itself(temporal, underwriter):
    set_shares()
    case = approved(underwriter)
    with running_worker():
        eventually(case.quality_reviews.exists, "the draw")


@pytest.mark.parametrize(
    ("typed", "error"),
    [
        ((10, 5, 10), "at least the ordinary"),
        ((0, 5, 5), "Draw some of these too"),
        ((5, 10, 101), "less than or equal to 100"),
        (("five", 10, 10), "Enter a number"),
    ],
)
def test_compliance_sets_shares_that_make_sense(compliance, typed, error):
    form = Form(signed_in(compliance), "/admin/underwriting/qualityshares/add/", "Save")

    def save(*shares):
        names = ("share-ordinary", "share-batch", "share-exception")
        return form.send(**dict(zip(names, shares, strict=True)))

    refused = save(*typed)
    assert error in text_of(parsed(refused), ".errorlist")
    assert not QualityShares.objects.exists()
    save("2.5", 10, 25)
    logged = Event.objects.get(kind=EventKind.SETTING_CHANGED, actor="compliance")
    assert logged.data["after"] == {"ordinary": "2.5", "batch": "10", "exception": "25"}
