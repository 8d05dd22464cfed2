"""What there is to read about a case. Each part is fetched when it is first asked for."""

from functools import cached_property
from typing import NamedTuple

from underwriting.cases.actions.action import order_of
from underwriting.cases.actions.items import items_asked_for
from underwriting.cases.actions.offers import OfferedTerms
from underwriting.cases.assessment import newer_policy
from underwriting.cases.commands.checks import what_was_done
from underwriting.cases.terms import asked_terms, lent_terms
from underwriting.evidence.gathering import evidence_wanted, facts_of, latest_evidence
from underwriting.lending.evidence import (
    CREDIT_FIGURES,
    INCOME_FIGURES,
    CreditReport,
    IncomeReport,
)
from underwriting.lending.facts import FIGURE_LABELS, Adjustments, show_figure
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.money import Terms
from underwriting.lending.policy import Limits
from underwriting.lending.rules import Assessment, Recommendation, assess
from underwriting.models import (
    EVIDENCE,
    SYSTEM,
    Applicant,
    Case,
    Decision,
    DenialReason,
    EventKind,
    Note,
    Review,
    Status,
    Tool,
    Verdict,
)
from underwriting.record.caserecord import CaseRecord, round_decision

RELATED_CASES_SHOWN = 10


class Figure(NamedTuple):
    name: str
    label: str
    original: str
    corrected: str


class NewerPolicy(NamedTuple):
    number: int
    recommendation: Recommendation | None  # None where it has dropped the purpose


class Dossier(CaseRecord):
    """For people who may see the applicant: its text is as it was typed."""

    @property
    def in_review(self) -> bool:
        return self.case.status == Status.AWAITING_REVIEW

    @cached_property
    def review_so_far(self) -> Review | None:
        """None until this round has opened its review."""
        if self.in_review:
            return self.review
        return Review.objects.select_related("policy_call").filter(pk=self.case.review_id).first()

    @cached_property
    def check(self) -> PolicyCheck | None:
        """The rules' findings, which exist before the memo does."""
        if self.review_so_far:
            return self.review_so_far.policy_check
        calls = [call for call in self.tool_calls if call.tool == Tool.POLICY]
        return PolicyCheck.model_validate(calls[-1].result) if calls else None

    @cached_property
    def asked(self) -> Terms | None:
        if self.case.policy_version_id is None:
            return None
        return asked_terms(self.case, self.pinned_policy.policy)

    @property
    def limits(self) -> Limits | None:
        if self.case.policy_version_id is None:
            return None
        return self.pinned_policy.policy.limits.get(self.purpose)

    @cached_property
    def decision(self) -> Decision | None:
        return None if self.in_review else round_decision(self.case)

    @cached_property
    def lent(self) -> Terms | None:
        return lent_terms(self.case)

    @cached_property
    def items_asked_for(self) -> tuple[str, ...]:
        return items_asked_for(self.case) if self.decision else ()

    @cached_property
    def how_the_wait_ended(self) -> str:
        """For a closed case whose last decision was an offer or a request."""
        if not (self.case.is_closed and self.decision and self.decision.respond_by):
            return ""
        closing = self.case.events.filter(kind=EventKind.CLOSED).latest("number")
        if closing.actor == SYSTEM:
            return closing.reason
        answer = self.case.commands.filter(status=Verdict.ACCEPTED).latest("settled_at")
        return f"{answer.actor} {what_was_done(answer)}."

    @cached_property
    def proposed_offer(self) -> OfferedTerms | None:
        arguments = order_of(self.case.proposal).arguments if self.case.proposal else None
        return arguments if isinstance(arguments, OfferedTerms) else None

    @property
    def proposed_reasons(self) -> list[DenialReason]:
        """Those that the offer waiting for a second signature would give, in its order."""
        codes = self.proposed_offer.reasons if self.proposed_offer else ()
        listed = DenialReason.objects.in_bulk(codes)
        return [listed[code] for code in codes if code in listed]

    @cached_property
    def proposed_loan(self) -> Assessment | None:
        proposal = self.case.proposal
        return order_of(proposal).loan(self) if proposal else None

    @property
    def steps(self) -> list[tuple[str, bool]]:
        """The agent's work in this round, and whether each part is done."""
        wanted = {*evidence_wanted(self), *self.case.evidence_waived}
        checked = self.check is not None
        return [
            *((tool.label, tool not in wanted) for tool in EVIDENCE),
            (Tool.DTI.label, checked),
            (Tool.POLICY.label, checked),
            ("Memo", False),
        ]

    @property
    def missing_evidence(self) -> list[str]:
        review = self.review_so_far
        return [Tool(tool).label for tool in review.missing_evidence] if review else []

    @cached_property
    def credit(self) -> CreditReport | None:
        call = latest_evidence(self).get(Tool.CREDIT)
        return CreditReport.model_validate(call.result) if call else None

    @cached_property
    def income(self) -> IncomeReport | None:
        call = latest_evidence(self).get(Tool.INCOME)
        return IncomeReport.model_validate(call.result) if call else None

    @cached_property
    def adjustments(self) -> Adjustments:
        return Adjustments.model_validate(self.case.adjustments)

    @cached_property
    def figures(self) -> dict[str, Figure]:
        obtained = facts_of(self, adjusted=False)
        corrections = self.adjustments.corrections.model_dump(exclude_none=True)
        corrected = {name: show_figure(value) for name, value in corrections.items()}
        return {
            name: Figure(name, label, show_figure(getattr(obtained, name)), corrected.get(name, ""))
            for name, label in FIGURE_LABELS.items()
        }

    @property
    def credit_figures(self) -> list[Figure]:
        return [self.figures[name] for name in CREDIT_FIGURES]

    @property
    def income_figures(self) -> list[Figure]:
        return [self.figures[name] for name in ("stated_annual_income", *INCOME_FIGURES)]

    @property
    def findings(self) -> list[tuple[Finding, Figure | None]]:
        """The gravest first, so that what failed is on the first screen."""
        if self.check is None:
            return []
        concerns = self.check.concerns
        found = [*concerns, *(rule for rule in self.check.findings if rule not in concerns)]
        return [(finding, self.figures.get(finding.rule)) for finding in found]

    @cached_property
    def newer_policy(self) -> NewerPolicy | None:
        if not (self.in_review and (version := newer_policy(self.case))):
            return None
        facts = self.review.policy_check.facts
        if facts.purpose not in version.policy.limits:
            return NewerPolicy(version.number, None)
        terms = asked_terms(self.case, version.policy)
        return NewerPolicy(version.number, assess(facts, terms, version.policy).recommendation)

    @property
    def former_names(self) -> list[tuple[str, str]]:
        """Each name that was corrected, oldest first, with the reason that was given."""
        applicant = self.applicant
        return [
            (each["before"]["name"], each["reason"])
            for each in applicant.corrections
            if each["before"]["name"] != applicant.as_of(each["event"]).name
        ]

    @cached_property
    def latest_note(self) -> Note | None:
        """The reasons for holds and corrections are kept in the same table, and are left out."""
        noted = self.case.events.filter(kind=EventKind.NOTED).values("number")
        return self.case.notes.filter(position__in=noted).order_by("position").last()

    @cached_property
    def related_cases(self) -> list[Case]:
        if not (lender_id := self.applicant.lender_id):
            return []
        theirs = Applicant.objects.filter(lender_id=lender_id).values("case_id")
        others = Case.objects.filter(pk__in=theirs).exclude(pk=self.case.id)
        return list(others.order_by("-received_on", "-created_at")[:RELATED_CASES_SHOWN])
