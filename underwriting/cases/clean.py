"""Which approvals are clean enough to sign in a batch, without opening their cases.

A case is not clean if its page would warn of anything. That is judged in two parts. The review's
findings never change, so they are judged when it opens, and stored in `Case.review_is_clean`. Later
events, such as a note or a hold, are found by one query, which both the list and the command use.
"""

from datetime import timedelta

from django.db import models
from django.db.models import Exists, OuterRef, Q, Value, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast, Now
from django.db.models.lookups import Exact

from underwriting.cases.credit_view import CreditView
from underwriting.cases.terms import asked_terms, assess_as_asked, usual_rate
from underwriting.evidence.bureau_reports import report_in_use
from underwriting.lending.evidence import CreditState
from underwriting.lending.facts import Facts
from underwriting.lending.loans import Assessment
from underwriting.lending.rules import Recommendation
from underwriting.models import (
    Applicant,
    Case,
    Command,
    Note,
    PolicyVersion,
    Review,
    Status,
    User,
    Verdict,
)
from underwriting.policy.versions import (
    current_version_if_any,
    recalled_versions,
)
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord
from underwriting.record.own_texts import facts_under

CLEAN_REVIEW = Q(status=Status.AWAITING_REVIEW, review_is_clean=True)


def is_clean(file: CaseFile, review: Review, loan: Assessment) -> bool:
    """Judges a review that is opening, under the policy version that it pins."""
    case, largest = file.case, loan.policy.max_batch_amount
    return (
        largest is not None
        and case.amount <= largest
        and review.recommendation == Recommendation.APPROVE
        and not (loan.missed or review.missing_evidence or review.memo_note)
        and loan.terms == asked_terms(case, loan.policy)
        and usual_rate(case, loan) is None
        and not _has_flags(loan.facts)
        and not _report_has_remarks(file)
    )


def _has_flags(facts: Facts) -> bool:
    """These count even where the policy has switched their rules off."""
    return bool(
        facts.hits
        or facts.fraud_alert
        or facts.credit_freeze
        or facts.contradictions
        or facts.partly_known
        or facts.paid_off
        or (facts.each and not facts.joint_intent)
        or any(own.credit_state is not CreditState.AVAILABLE for own in facts.each or (facts,))
    )


def _report_has_remarks(file: CaseFile) -> bool:
    if any("report" in call.arguments for call in file.tool_calls):
        file.save()  # The report may have come in this transaction.
    report = report_in_use(file)
    return report is not None and CreditView(report, file.applicants).has_remarks


def offered_to(user: User) -> Q:
    """The clean reviews that this person could sign just now. See also `newer_policy_warning`."""
    theirs = Q(owner__in=("", user.username)) & ~Q(entered_by=user.username)
    settled = Q(pending_command=None) & ~Q(policy_version__in=recalled_versions())
    return theirs & settled & Q(Exact(_obstacle(user), ""))


def why_not_clean(record: CaseRecord, user: User) -> str:
    """Empty if it may be signed in a batch. Whose case it is, every command checks."""
    stored = Case.objects.filter(pk=record.case.id).values_list(_obstacle(user), flat=True)
    return stored.get() or newer_policy_warning(record.review, current_version_if_any())


def _obstacle(user: User) -> models.Case:
    """SQL that gives the first reason why a case cannot be signed in a batch, or "" if none.

    The cheapest tests come first.
    """
    own = {"case": OuterRef("pk")}
    obstacles = {
        "Its review is not clean, or its policy allows no batch for the amount.": ~CLEAN_REVIEW,
        "The amount is above the signer's limit.": Q(amount__gt=user.lending_limit),
        "It has documents to look at.": Q(document_count__gt=0),
        "It has conditions.": ~Q(conditions=[]),
        "It is on legal hold.": Q(on_hold=True),
        "Someone has already acted on it.": Exists(
            Command.objects.filter(**own, status=Verdict.ACCEPTED)
        ),
        "An applicant's details were corrected.": Exists(
            Applicant.objects.filter(**own).exclude(corrections=[])
        ),
        "It has a note.": Exists(Note.objects.filter(**own)),
        "An applicant has another case that is open or recent.": Exists(_other_cases()),
    }
    whens = (When(applies, then=Value(words)) for words, applies in obstacles.items())
    return models.Case(*whens, default=Value(""))


def _other_cases() -> models.QuerySet[Applicant]:
    """A subquery for the applicants' other cases that are open or recently completed.

    They may have come in after the review opened, so the review cannot be relied on to show them.
    """
    version = PolicyVersion.objects.filter(pk=OuterRef(OuterRef(OuterRef("policy_version"))))
    days = version.values(days=Cast(KT("content__recent_loan_days"), models.IntegerField()))
    since = Now() - models.Subquery(days) * timedelta(days=1)
    is_recent = Q(case__status=Status.COMPLETED, case__closed_at__gte=since)
    others = (
        Applicant.objects.filter(Q(case__closed_at=None) | is_recent)
        .filter(~Q(lender_id=""), lender_id=OuterRef("lender_id"))
        .exclude(case=OuterRef("case"))
    )
    return Applicant.objects.filter(~Q(lender_id=""), Exists(others), case=OuterRef("pk"))


def newer_policy_warning(review: Review, in_force: PolicyVersion | None) -> str:
    """The case keeps its own version, but its signer should know if today's finds fault."""
    if in_force is None or in_force.number == review.policy_version_id:
        return ""
    policy = in_force.policy
    facts = facts_under(policy, review.policy_check.facts)
    if facts.purpose in policy.limits and not assess_as_asked(review.case, facts, policy).missed:
        return ""
    return f"It would not pass the newer policy, version {in_force.number}."
