"""From evidence to an open review: pin the policy, work out DTI, check the rules, advise."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.cases.clean import is_clean
from underwriting.cases.conditions import follow_rules
from underwriting.cases.lifecycle import block
from underwriting.cases.terms import assess_as_asked, assess_round, check_as_asked
from underwriting.evidence.gathering import facts_of, latest_evidence
from underwriting.lending.facts import Adjustments, Facts
from underwriting.lending.findings import Change, PolicyCheck
from underwriting.lending.loans import Assessment
from underwriting.lending.offers import Offer, nearest_offer
from underwriting.lending.rules import Recommendation, most_cautious
from underwriting.models import (
    UNLISTED,
    Blocker,
    Case,
    EventKind,
    MemoSource,
    PolicyVersion,
    Review,
    Status,
    Tool,
    TurnMetric,
)
from underwriting.models.base import stored_dti
from underwriting.models.case import MOST_REFERRALS_KEPT
from underwriting.policy.errors import NoPolicy
from underwriting.policy.versions import current_version, current_version_if_any
from underwriting.record.casefile import CaseFile
from underwriting.record.caserecord import CaseRecord
from underwriting.record.own_texts import facts_under


@dataclass
class Checked:
    """A round's policy check, with all that an agent needs to advise on it."""

    call_id: str
    assessment: Assessment
    check: PolicyCheck
    missing_evidence: list[str]
    earlier: PolicyCheck | None = None  # the last round's
    changes: list[Change] = field(default_factory=list)  # since then

    @cached_property
    def offer(self) -> Offer | None:
        passes = self.check.recommendation is Recommendation.APPROVE
        return None if passes else nearest_offer(self.assessment)


@dataclass(frozen=True)
class Advice:
    recommendation: Recommendation
    memo: str
    source: MemoSource
    note: str = ""
    figures: list[dict[str, Any]] = field(default_factory=list)
    usage: dict[str, Any] = field(default_factory=dict)  # TurnMetric's fields about the model


def newer_policy(case: Case) -> PolicyVersion | None:
    """The version now in force, unless it is the one that the case has."""
    version = current_version_if_any()
    return version if version and version.number != case.policy_version_id else None


def pin_policy(file: CaseFile) -> PolicyVersion | None:
    """The version that the case keeps from now on. Without one, the case is blocked."""
    case = file.case
    if case.policy_version_id:
        return file.pinned_policy
    try:
        version = current_version()
    except NoPolicy as why:
        block(file, Blocker.POLICY, str(why))
        return None
    if file.purpose not in version.policy.limits:
        purpose = "its purpose" if case.purpose == UNLISTED else f"“{case.purpose}”"
        block(file, Blocker.PURPOSE, f"{version} has no limits for {purpose}.")
        return None
    case.policy_version = file.pinned_policy = version
    return version


def facts_to_weigh(record: CaseRecord, adjustments: Adjustments | None = None) -> Facts:
    """Today's, with the applicant's other loans. `adjustments` stand in for the case's own."""
    facts = facts_under(record.pinned_policy.policy, facts_of(record, adjustments))
    if not (others := record.other_loans):
        return facts
    payments = [loan.monthly_payment for loan in others]
    totals = {
        "other_loans": sum(loan.amount for loan in others),
        "other_payments": None if None in payments else sum(filter(None, payments)),
    }
    return facts.model_copy(update=totals)


def check_policy(file: CaseFile, version: PolicyVersion) -> Checked:
    """Records DTI and the policy check, once for each set of evidence."""
    case = file.case
    fresh = sum(call.round == case.round for call in latest_evidence(file).values())
    call_id = f"{case.review_id}:policy:{fresh}"
    recorded = next((call for call in file.tool_calls if call.id == call_id), None)
    # The facts stay as they were when the check was recorded, however long a model then takes.
    facts = Facts.model_validate(recorded.result["facts"]) if recorded else facts_to_weigh(file)
    assessment = assess_round(case, facts, version.policy)
    check = PolicyCheck.of(assessment)

    if not recorded:
        case.credit_score = check.facts.credit_score  # it prices the terms that were asked for
        file.record_tool_call(f"{case.review_id}:dti:{fresh}", Tool.DTI, _dti_working(check))
        arguments = {"policy_version": version.number, "purpose": facts.purpose}
        file.record_tool_call(call_id, Tool.POLICY, check.as_json(), arguments=arguments)
    checked = Checked(call_id, assessment, check, case.evidence_waived)
    if earlier := _earlier_review(case):
        checked.earlier, checked.changes = earlier.policy_check, _changes(earlier, case, check)
    return checked


def open_review(file: CaseFile, checked: Checked, advice: Advice) -> None:
    case, check, now = file.case, checked.check, timezone.now()
    # Whoever advises may be more cautious than the rules, never less.
    recommendation = most_cautious(check.recommendation, advice.recommendation)
    review = Review(
        id=case.review_id,
        case_id=case.id,
        round=case.round,
        policy_version_id=case.policy_version_id,
        policy_call_id=checked.call_id,
        evidence={str(tool): call.id for tool, call in latest_evidence(file).items()},
        missing_evidence=checked.missing_evidence,
        rules_recommendation=check.recommendation,
        recommendation=recommendation,
        memo=advice.memo,
        memo_source=advice.source,
        memo_note=advice.note,
        memo_figures=advice.figures,
        nearest_offer=checked.offer.as_json() if checked.offer else None,
        changes=[str(change) for change in checked.changes],
        opened_at=now,
    )
    file.add(
        TurnMetric(
            id=review.id,
            case_id=case.id,
            round=case.round,
            fell_back=advice.source == MemoSource.NONE,
            duration_ms=(now - case.status_since) // timedelta(milliseconds=1),
            finished_at=now,
            **advice.usage,
        )
    )
    file.move(Status.AWAITING_REVIEW, wake_at=now + settings.REVIEW_OVERDUE_AFTER)
    # The queue and the export show these beside the amount asked, so a trial must not move them.
    loan = checked.assessment
    asked = check_as_asked(check, case, loan.policy)
    follow_rules(file, loan if asked is check else assess_as_asked(case, loan.facts, loan.policy))
    case.recommendation = recommendation if asked is check else asked.recommendation
    case.main_concern = str(asked.concerns[0]) if asked.concerns else ""
    case.referred_by = sorted({*case.referred_by, *check.referring_rules})[:MOST_REFERRALS_KEPT]
    case.credit_score = asked.facts.credit_score
    case.monthly_payment, case.dti = asked.monthly_payment, stored_dti(asked.dti)
    file.log(EventKind.REVIEW_OPENED, review, round=case.round, recommendation=recommendation)
    case.review_is_clean = is_clean(file, review, loan)  # after the event, for it may save the case


def _dti_working(check: PolicyCheck) -> dict[str, Any]:
    working = {
        "monthly_debt": check.facts.monthly_debt,
        "paid_off": check.facts.paid_off,
        "monthly_payment": check.monthly_payment,
        "qualifying_income": check.facts.qualifying_income,
        "dti": check.dti,
    }
    return {name: str(value) for name, value in working.items() if value is not None}


def _earlier_review(case: Case) -> Review | None:
    if case.round == 1:
        return None
    return case.reviews.select_related("policy_call").order_by("round").last()


def _changes(earlier: Review, case: Case, check: PolicyCheck) -> list[Change]:
    changes = check.changes_since(earlier.policy_check)
    before, now = str(earlier.policy_version_id), str(case.policy_version_id)
    if before != now:
        changes.insert(0, Change("Policy version", before, now))
    return changes
