import csv
from decimal import Decimal
from types import SimpleNamespace

from tests.notices.letters import approved, decide, denied
from tests.reviews.test_dead_ends import covering, put_in_force
from tests.support.audit import tamper
from tests.support.cases import advance, assessed, in_days
from tests.support.pages import case_page, signed_in
from tests.support.quality import answered, drawn
from underwriting.compliance.quality import reviewing
from underwriting.compliance.reports.quality import estimate, quality_control
from underwriting.compliance.reports.tables import Scope
from underwriting.embedded.samples import BORDERLINE


def rate_of(*groups):
    """Each group is a share, how many of its reviews agreed, and how many did not."""
    reviews = [
        SimpleNamespace(share=Decimal(share), agreed=number < agreed)
        for share, agreed, differed in groups
        for number in range(agreed + differed)
    ]
    return estimate(reviews, lambda review: review.agreed)


def test_with_equal_shares_the_range_is_wilsons():
    assert rate_of((5, 8, 2)) == (80, "49 to 94")
    assert rate_of((5, 10, 0)) == (100, "72 to 100")
    assert rate_of((5, 0, 10)) == (0, "0 to 28")


def test_a_kind_that_is_drawn_more_often_counts_for_no_more_than_its_place():
    """Of 400 ordinary decisions all are sound, and of 40 exceptions half: 420 of 440."""
    weighted = rate_of((5, 20, 0), (50, 10, 10))
    assert weighted.percent == Decimal("95.5")
    assert weighted.likely_range == "79 to 99"  # as from 24 reviews, and not from 40


def test_a_few_reviews_give_no_rate():
    assert rate_of((5, 9, 0)) == (None, "Too few")


def test_the_tables_count_what_happened(policy, underwriter, underwriter2, supervisor, compliance):
    for number in range(10):
        drawn(approved(underwriter, reference=f"A-{number}", applicant_id=""))
        review = answered(
            supervisor, ("deny", "approve_with_conditions", "approve")[min(number, 2)]
        )
    reviewing.record_finding(review, supervisor, severity="minor", text="=SUM(A1)")
    drawn(decide(assessed(BORDERLINE, reference="REFERRED"), underwriter, "approve"))
    answered(supervisor, "counteroffer")
    tamper("""UPDATE quality_reviews SET share = 10 WHERE "group" = 'ordinary'""")
    drawn(seen := denied(underwriter2, reference="SEEN"))
    reviewing.take_next_review(supervisor)
    case_page(supervisor, seen)
    answered(supervisor, "deny")
    drawn(approved(underwriter2, reference="WAITING", applicant_id=""))

    def table(title, **filters):
        sent = signed_in(compliance).get("/admin/reports/quality/", {"csv": title, **filters})
        return [",".join(row) for row in csv.reader(sent.getvalue().decode().splitlines())][1:]

    assert table("By underwriter") == [
        "underwriter,11,0,0,11,9,89.1,59 to 98,1,0",
        "underwriter2,2,1,1,0,0,,Too few,0,0",
        "(everyone),13,1,1,11,9,89.1,59 to 98,1,0",
    ]
    assert table("With the agent")[0] == "underwriter,10,100.0,72 to 100,90.0,60 to 98,1"
    assert table("By kind of decision")[1] == "Exception or override,1,0,0,1,0,,Too few,0,0"
    each = table("Each review", underwriter="underwriter")
    assert len(each) == 11
    assert each[0].endswith("100.0,Refer,Approve,supervisor,Counteroffer,Yes")
    assert table("Findings") == ["A-9,underwriter,supervisor,Minor fault,'=SUM(A1)"]
    assert "WAITING" not in signed_in(compliance).get("/admin/reports/quality/").text


def test_a_purpose_that_came_before_its_policy_is_found_by_name(underwriter):
    case = assessed(purpose="harp")
    put_in_force(covering("harp"))
    advance(case)
    drawn(decide(case, underwriter, "approve"))
    assert case.purpose == "[unlisted]"
    by_underwriter = quality_control(Scope(in_days(-1), in_days(1), purpose="harp"))[0]
    assert [row[:2] for row in by_underwriter.source] == [("underwriter", 1), ("(everyone)", 1)]
