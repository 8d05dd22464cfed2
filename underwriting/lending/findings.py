"""Rule results as a review stores them: all that its underwriter saw, whatever changes later."""

from decimal import Decimal
from typing import Any, NamedTuple, Self

from pydantic import model_validator

from underwriting.lending import rule_wording
from underwriting.lending.facts import Facts
from underwriting.lending.figures import CORRECTABLE, CORRECTABLE_IF_JOINT, FIGURES
from underwriting.lending.loans import Assessment
from underwriting.lending.money import Terms, dollars, percent
from underwriting.lending.rule_rows import STANDARD_RULES, Otherwise, standard_label
from underwriting.lending.rules import LEADS_TO, Recommendation, Result, Rule
from underwriting.lending.values import Value


class Scale(Value):
    """A figure and its two limits as numbers, for drawing."""

    value: Decimal
    approve_at: Decimal
    decline_at: Decimal


class Finding(Value):
    rule: str
    label: str
    figure: str
    result: Result
    actual: str
    threshold: str
    source: str
    scale: Scale | None = None
    kept_from_model: bool | None = None

    # From the rule, if it did not pass.
    otherwise: Otherwise | None = None
    reason: str | None = None
    next_step: str | None = None
    lacks_a_figure: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_first_release(cls, stored: Any) -> Any:
        """It had only the standard rules, and stored only their names."""
        if not isinstance(stored, dict) or "label" in stored:
            return stored
        if (row := STANDARD_RULES.get(stored.get("rule", ""))) is None:
            return stored
        return stored | {
            "label": standard_label(stored["rule"]),
            "figure": row.figure,
            "otherwise": row.otherwise,
            "reason": row.reason,
            "lacks_a_figure": stored.get("result") == Result.UNKNOWN,
        }

    @classmethod
    def of(cls, loan: Assessment, rule: Rule) -> Self:
        loan, result, row = loan.as_read_by(rule), loan.results[rule.name], rule.row
        missed: dict[str, Any] = {}
        if result is not Result.PASS:
            missed = {"otherwise": row.otherwise, "reason": row.reason, "next_step": row.next_step}
            missed["lacks_a_figure"] = loan.lacks(rule) or None
        return cls(
            rule=rule.name,
            label=rule.label,
            figure=row.figure,
            result=result,
            actual=rule_wording.actual(loan, rule),
            threshold=rule_wording.threshold(loan, rule),
            source=rule_wording.source(loan, rule),
            scale=_scale(loan, rule),
            kept_from_model=any(each.figure.kept_from_model for each in rule.requirements) or None,
            **missed,
        )

    def __str__(self) -> str:
        return f"{self.label}: {self.actual}"


class Change(NamedTuple):
    """Something that differs from one review to the next."""

    label: str
    before: str
    after: str
    kept_from_model: bool = False

    def __str__(self) -> str:
        return f"{self.label}: {self.before} → {self.after}"


class PolicyCheck(Value):
    """An assessment as it is kept: what went in, each rule's finding, and what came out."""

    facts: Facts
    terms: Terms
    monthly_payment: Decimal
    dti: Decimal | None = None
    apr: Decimal | None = None  # percent; the first release did not work it out
    grid_rate: Decimal | None = None  # where a given rate differs from it
    findings: tuple[Finding, ...]
    recommendation: Recommendation

    @classmethod
    def of(cls, loan: Assessment) -> Self:
        rules = loan.rules
        return cls(
            facts=loan.facts,
            terms=loan.terms,
            monthly_payment=loan.monthly_payment,
            dti=loan.dti,
            apr=loan.apr,
            grid_rate=loan.grid_rate,
            findings=tuple(
                Finding.of(loan, rules[name])
                for name, result in loan.results.items()
                if result is not Result.PASS or not rules[name].row.quiet
            ),
            recommendation=loan.recommendation,
        )

    @property
    def concerns(self) -> list[Finding]:
        """The findings that did not pass, the gravest first."""
        failed = [finding for finding in self.findings if finding.result is not Result.PASS]
        return sorted(failed, key=lambda finding: -list(Result).index(finding.result))

    @property
    def conditions(self) -> list[Finding]:
        """Those that are still open."""
        return [finding for finding in self.findings if finding.result is Result.CONDITION]

    @property
    def referring_rules(self) -> set[str]:
        """None where the result is to decline, which another rule decided."""
        if self.recommendation is not Recommendation.REFER:
            return set()
        return {it.rule for it in self.findings if LEADS_TO[it.result] is Recommendation.REFER}

    @property
    def dti_in_words(self) -> str:
        """As its rule shows it, which is never equal to a limit that it misses."""
        shown = (finding.actual for finding in self.findings if finding.figure == "dti")
        return next(shown, "Unknown" if self.dti is None else percent(self.dti))

    def changes_since(self, earlier: Self) -> list[Change]:
        before, after = earlier._in_words(), self._in_words()
        private = earlier._kept_from_model() | self._kept_from_model()
        return [
            Change(label, before.get(label, "none"), after.get(label, "none"), label in private)
            for label in before | after
            if before.get(label) != after.get(label)
        ]

    def _in_words(self) -> dict[str, str]:
        facts = self.facts
        figures = (*CORRECTABLE, *(CORRECTABLE_IF_JOINT if facts.each else ()))
        both = " of both" if facts.each else ""
        return {
            "Terms": str(self.terms),
            "Monthly payment": dollars(self.monthly_payment),
            **{figure.label: figure.show(facts.own_value(figure)) for figure in figures},
            "Debts paid off, monthly": dollars(facts.paid_off),
            **{
                found.label
                + (both if FIGURES.get(found.figure) in CORRECTABLE else ""): found.actual
                for found in self.findings
                if found.figure != "amount"
            },
            "Result of the rules": self.recommendation,
        }

    def _kept_from_model(self) -> set[str]:
        figures = {figure.label for figure in FIGURES.values() if figure.kept_from_model}
        findings = {finding.label for finding in self.findings if finding.kept_from_model}
        findings |= {f"{label} of both" for label in findings}
        # A contradiction names its source in the provider's own words.
        return figures | findings | {FIGURES["sources_agree"].label}


def _scale(loan: Assessment, rule: Rule) -> Scale | None:
    value, further = loan.values[rule.row.figure], rule.declines_unless
    if further is None or value is None or rule.row.figure not in ("credit_score", "dti"):
        return None
    return Scale(value=value, approve_at=rule.needs.bounds[0], decline_at=further.bounds[0])
