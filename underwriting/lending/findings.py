"""Rule results in words: what is stored with a review and shown to its underwriter."""

from decimal import Decimal
from typing import NamedTuple, Self

from underwriting.lending.evidence import CreditState
from underwriting.lending.facts import FIGURE_LABELS, Facts, show_figure
from underwriting.lending.figures import CORRECTABLE
from underwriting.lending.money import Terms, dollars, percent, percent_limit
from underwriting.lending.rules import Assessment, Recommendation, Result
from underwriting.lending.values import Value

RULE_LABELS = FIGURE_LABELS | {
    "fraud_alert": "Fraud alert",
    "dti": "Debt to income",
    "amount": "Loan amount",
    "sources_agree": "Sources agree",
}

NO_SCORE_BECAUSE = {
    None: "No credit report",
    CreditState.AVAILABLE: "No score",
    CreditState.NO_SCORE: "No score",
    CreditState.NO_FILE: "No credit file",
    CreditState.FROZEN: "Credit file frozen",
}

WORST_FIRST = (Result.DECLINE, Result.REFER, Result.UNKNOWN)


class Scale(Value):
    """A figure and its two limits as numbers, for drawing."""

    value: Decimal
    approve_at: Decimal
    decline_at: Decimal


class Finding(Value):
    rule: str
    result: Result
    actual: str
    threshold: str
    source: str
    scale: Scale | None = None

    @property
    def label(self) -> str:
        return RULE_LABELS[self.rule]

    def __str__(self) -> str:
        return f"{self.label}: {self.actual}"


class Change(NamedTuple):
    """Something that differs from one review to the next."""

    subject: str  # the name of a figure or rule
    label: str
    before: str
    after: str

    def __str__(self) -> str:
        return f"{self.label}: {self.before} → {self.after}"


class PolicyCheck(Value):
    """An assessment as it is kept: what went in, each rule's finding, and what came out."""

    facts: Facts
    terms: Terms
    monthly_payment: Decimal
    dti: Decimal | None = None
    findings: tuple[Finding, ...]
    recommendation: Recommendation

    @classmethod
    def of(cls, loan: Assessment) -> Self:
        return cls(
            facts=loan.facts,
            terms=loan.terms,
            monthly_payment=loan.monthly_payment,
            dti=loan.dti,
            findings=tuple(_finding(loan, rule) for rule in loan.results),
            recommendation=loan.recommendation,
        )

    @property
    def concerns(self) -> list[Finding]:
        """The findings that did not pass, the gravest first."""
        failed = [finding for finding in self.findings if finding.result is not Result.PASS]
        return sorted(failed, key=lambda finding: WORST_FIRST.index(finding.result))

    def changes_since(self, earlier: Self) -> list[Change]:
        before, after = earlier._in_words(), self._in_words()
        return [
            Change(*subject, before.get(subject, "none"), after.get(subject, "none"))
            for subject in before | after
            if before.get(subject) != after.get(subject)
        ]

    def _in_words(self) -> dict[tuple[str, str], str]:
        """By name and label."""
        facts = self.facts
        return {
            ("terms", "Terms"): str(self.terms),
            ("monthly_payment", "Monthly payment"): dollars(self.monthly_payment),
            **{(f.name, f.label): f.show(getattr(facts, f.name)) for f in CORRECTABLE},
            ("paid_off", "Debts paid off, monthly"): dollars(facts.paid_off),
            **{(f.rule, f.label): f.actual for f in self.findings if f.rule != "amount"},
            ("recommendation", "Result of the rules"): self.recommendation,
        }


def _finding(loan: Assessment, rule: str) -> Finding:
    return Finding(
        rule=rule,
        result=loan.results[rule],
        actual=_actual(loan, rule),
        threshold=_threshold(loan, rule),
        source=_source(loan, rule),
        scale=_scale(loan, rule),
    )


def _actual(loan: Assessment, rule: str) -> str:
    facts = loan.facts
    match rule:
        case "fraud_alert":
            return "On the credit file"
        case "credit_score" if facts.credit_score is None:
            return NO_SCORE_BECAUSE[facts.credit_state]
        case "dti" if loan.dti is not None:
            return percent(loan.dti, loan.limits.max_dti, loan.limits.decline_above_dti)
        case "dti":
            return "Debts unknown" if facts.qualifying_income else "Undefined (no income)"
        case "verified_annual_income" if facts.verified_annual_income is None:
            return "Amount not given"
        case "amount":
            return dollars(loan.terms.amount)
        case "sources_agree":
            return "; ".join(map(str, facts.contradictions))
        case _:
            return show_figure(getattr(facts, rule))


def _threshold(loan: Assessment, rule: str) -> str:
    limits, policy = loan.limits, loan.policy
    match rule:
        case "credit_score":
            floor = limits.decline_below_credit_score
            return f"{limits.min_credit_score} or more; decline below {floor}"
        case "dti":
            ceiling = percent_limit(limits.decline_above_dti)
            return f"{percent_limit(limits.max_dti)} or less; decline above {ceiling}"
        case "serious_delinquencies" | "bankruptcies":
            return "None; any declines"
        case "open_trade_lines":
            return f"{policy.min_open_trade_lines} or more"
        case "income_verification":
            return "Fully verified"
        case "verified_annual_income":
            stated = dollars(loan.facts.stated_annual_income)
            return f"Within {percent_limit(policy.income_tolerance)} of the {stated} stated"
        case "employment":
            return "Not unemployed"
        case "amount":
            return f"{dollars(policy.min_amount)} to {dollars(policy.max_amount)}"
        case "sources_agree":
            return "No contradiction"
        case _:
            return "None"


def _source(loan: Assessment, rule: str) -> str:
    match rule:
        case "dti" | "sources_agree":
            return "Calculated"
        case "amount":
            return "Loan terms"
        case "fraud_alert":
            return "Credit report"
        case _:
            return loan.facts.sources.get(rule, "")


def _scale(loan: Assessment, rule: str) -> Scale | None:
    limits = loan.limits
    if rule == "dti" and loan.dti is not None:
        return Scale(value=loan.dti, approve_at=limits.max_dti, decline_at=limits.decline_above_dti)
    if rule == "credit_score" and loan.facts.credit_score is not None:
        return Scale(
            value=Decimal(loan.facts.credit_score),
            approve_at=Decimal(limits.min_credit_score),
            decline_at=Decimal(limits.decline_below_credit_score),
        )
    return None
