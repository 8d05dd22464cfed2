"""What there is to read about a case. Each part is fetched when it is first asked for."""

from typing import Any, NamedTuple

from django.utils.functional import cached_property

from underwriting.cases.actions.action import Order, order_of
from underwriting.cases.actions.credit import is_blocked_for_credit
from underwriting.cases.actions.items import items_asked_for
from underwriting.cases.actions.offers import OfferedTerms
from underwriting.cases.assessment import newer_policy
from underwriting.cases.bars import standing_hits
from underwriting.cases.commands.checks import what_was_done
from underwriting.cases.conditions import as_typed, conditions_of, exceptions_as_typed
from underwriting.cases.credit_view import CreditView
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.cases.leavers import why_freed
from underwriting.cases.signers import Shortfall, Signers, standing_refusals
from underwriting.cases.terms import asked_terms, assess_as_asked, lent_terms
from underwriting.evidence.bureau_reports import report_in_use
from underwriting.evidence.gathering import evidence_wanted, facts_of, latest_evidence
from underwriting.lending.conditions import Condition
from underwriting.lending.evidence import CreditReport, IncomeReport
from underwriting.lending.exceptions import PolicyException
from underwriting.lending.facts import Adjustments
from underwriting.lending.figures import CO, CORRECTABLE, CORRECTABLE_IF_JOINT
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.kinds import Figure, Origin
from underwriting.lending.loans import Assessment
from underwriting.lending.money import Terms
from underwriting.lending.policy import Limits, Policy
from underwriting.lending.rules import Recommendation
from underwriting.models import (
    DECIDERS,
    EVIDENCE,
    SYSTEM,
    Applicant,
    Case,
    Command,
    Decision,
    DenialReason,
    EventKind,
    Note,
    Review,
    Status,
    Tool,
    User,
    Verdict,
)
from underwriting.plumbing.prepared import first_row
from underwriting.record.caserecord import CaseRecord, round_decision
from underwriting.record.own_texts import facts_under

RELATED_CASES_SHOWN = 10


class ShownFigure(NamedTuple):
    name: str
    label: str
    origin: Origin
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
        """The rules' findings, which exist before the memo does, and move as conditions clear."""
        if self.review_so_far and not self.case.conditions_due:
            return self.review_so_far.policy_check
        calls = [call for call in self.tool_calls if call.tool == Tool.POLICY]
        return PolicyCheck.model_validate(calls[-1].result) if calls else None

    @property
    def policy(self) -> Policy | None:
        return None if self.case.policy_version_id is None else self.pinned_policy.policy

    @cached_property
    def asked(self) -> Terms | None:
        return asked_terms(self.case, self.policy) if self.policy else None

    @property
    def limits(self) -> Limits | None:
        return self.policy.limits.get(self.purpose) if self.policy else None

    @property
    def pays_off_debts(self) -> bool:
        return self.policy is not None and self.policy.pays_off_debts(self.purpose)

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
    def conditions(self) -> list[Condition]:
        return as_typed(conditions_of(self.case))

    @property
    def open_conditions(self) -> list[Condition]:
        return [condition for condition in self.conditions if condition.is_open]

    @property
    def exceptions(self) -> list[PolicyException]:
        return exceptions_as_typed(self.case, self.conditions)

    @property
    def hits(self) -> list[tuple[Figure, bool]]:
        """Each flag that barred lending in this round, and whether it still does."""
        found = self.check.facts.hits if self.check else []
        standing = standing_hits(self) if self.review_so_far else found
        return [
            (hit, hit in standing) for hit in (*standing, *(h for h in found if h not in standing))
        ]

    @cached_property
    def proposed_order(self) -> Order[Any] | None:
        return order_of(self.case.proposal) if self.case.proposal else None

    @property
    def proposed_conditions(self) -> list[str]:
        """Those that are open, and those that the first signer would add."""
        added = (
            self.case.proposal.typed.arguments.get("conditions", []) if self.case.proposal else []
        )
        return [*(condition.label for condition in self.open_conditions), *added]

    @cached_property
    def proposed_offer(self) -> OfferedTerms | None:
        arguments = self.proposed_order.arguments if self.proposed_order else None
        return arguments if isinstance(arguments, OfferedTerms) else None

    @property
    def proposed_reasons(self) -> list[DenialReason]:
        """Those that the offer waiting for a second signature would give, in its order."""
        codes = self.proposed_offer.reasons if self.proposed_offer else ()
        listed = DenialReason.objects.in_bulk(codes)
        return [listed[code] for code in codes if code in listed]

    @cached_property
    def proposed_loan(self) -> Assessment | None:
        return self.proposed_order.loan(self) if self.proposed_order else None

    @cached_property
    def refusal(self) -> Command | None:
        """A refusal to countersign that the owner has yet to act on."""
        if self.case.is_closed or not self.case.decision_count:
            return None
        return standing_refusals().select_related("typed").filter(case=self.case).first()

    def shortfall(self, reader: User) -> Shortfall | None:
        """Set if nobody's limit covers the loan. Usually the reader's does, which saves a query."""
        case, proposed = self.case, self.proposed_loan
        if not (self.in_review or proposed):
            return None
        needed = (proposed.terms.amount if proposed else case.amount) + self.other_loans_total
        may_sign = reader.has_role(*DECIDERS) and reader.username != case.entered_by
        if may_sign and not proposed and needed <= reader.lending_limit:
            return None
        return Signers().shortfall(case, needed)

    @cached_property
    def why_freed(self) -> str:
        return why_freed(self.case)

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

    @property
    def is_blocked_for_credit(self) -> bool:
        return is_blocked_for_credit(self)

    @cached_property
    def credit_view(self) -> CreditView | None:
        kept = report_in_use(self)
        return CreditView(kept, self.applicants) if kept else None

    @cached_property
    def income(self) -> IncomeReport | None:
        call = latest_evidence(self).get(Tool.INCOME)
        return IncomeReport.model_validate(call.result) if call else None

    @cached_property
    def worksheet(self) -> CheckedWorksheet:
        return CheckedWorksheet(self)

    @cached_property
    def adjustments(self) -> Adjustments:
        return self.case.adjustments_in_force

    @property
    def own_figures(self) -> list[Figure]:
        return self.policy.own_figures if self.policy else []

    @cached_property
    def figures(self) -> dict[str, ShownFigure]:
        """Those that may be corrected, less the ones that are unknown and that nothing needs."""
        facts, corrections = facts_of(self, Adjustments()), self.adjustments.corrections
        rules = self.policy.rules_for(self.purpose).values() if self.limits and self.policy else ()
        needed = {
            it.figure.name for rule in rules if not rule.row.optional for it in rule.requirements
        }
        if self.credit and self.credit.housing_in_debt is not None:  # the report leaves out rent
            needed.add("housing_payment")
        shown = {}
        for figure in (
            *CORRECTABLE,
            *(CORRECTABLE_IF_JOINT if facts.each else ()),
            *self.own_figures,
        ):
            value, correction = facts.own_value(figure), corrections.value_of(figure)
            if (
                figure.often_absent
                and (value, correction) == (None, None)
                and figure.name.removeprefix(CO) not in needed
            ):
                continue
            corrected = "" if correction is None else figure.show(correction)
            shown[figure.name] = ShownFigure(
                figure.name, figure.label, figure.origin, figure.show(value), corrected
            )
        return shown

    @property
    def credit_figures(self) -> list[ShownFigure]:
        return [figure for figure in self.figures.values() if figure.origin is Origin.CREDIT]

    @property
    def income_figures(self) -> list[ShownFigure]:
        reported = [figure for figure in self.figures.values() if figure.origin is Origin.INCOME]
        return [self.figures["stated_annual_income"], *reported]

    @property
    def other_figures(self) -> list[ShownFigure]:
        listed = (*self.credit_figures, *self.income_figures)
        return [figure for figure in self.figures.values() if figure not in listed]

    @property
    def findings(self) -> list[tuple[Finding, ShownFigure | None]]:
        """The gravest first, so that what failed is on the first screen."""
        if self.check is None:
            return []
        concerns = self.check.concerns
        found = [*concerns, *(rule for rule in self.check.findings if rule not in concerns)]
        shown_as = self.figures | {"income_shortfall": self.figures["verified_annual_income"]}
        if self.case.is_joint:  # a correction is to one applicant's figure, and not to the rule's
            shown_as = {}
        return [(finding, shown_as.get(finding.figure)) for finding in found]

    @cached_property
    def newer_policy(self) -> NewerPolicy | None:
        if not (self.in_review and (version := newer_policy(self.case))):
            return None
        facts = facts_under(version.policy, self.review.policy_check.facts)
        if facts.purpose not in version.policy.limits:
            return NewerPolicy(version.number, None)
        loan = assess_as_asked(self.case, facts, version.policy)
        return NewerPolicy(version.number, loan.recommendation)

    @cached_property
    def latest_note(self) -> Note | None:
        """The reasons for holds and corrections are kept in the same table, and are left out."""
        noted = "SELECT max(number) FROM agent_events WHERE case_id = %s AND kind = %s"
        wanted = f"WHERE case_id = %s AND position = ({noted})"
        return first_row(Note, wanted, self.case.id, self.case.id, EventKind.NOTED.value)

    @cached_property
    def related_cases(self) -> list[Case]:
        if not (ids := [each.lender_id for each in self.applicants if each.lender_id]):
            return []
        theirs = Applicant.objects.filter(lender_id__in=ids).exclude(lender_id="").values("case_id")
        others = Case.objects.filter(pk__in=theirs).exclude(pk=self.case.id)
        return list(others.order_by("-received_on", "-created_at")[:RELATED_CASES_SHOWN])
