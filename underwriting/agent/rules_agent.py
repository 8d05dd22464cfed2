"""The default agent. It is deterministic, needs no model, and writes its memo from the rules."""

from underwriting.cases.assessment import Advice, Checked
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.money import dollars
from underwriting.lending.rules import Recommendation, Result
from underwriting.models import MemoSource, Tool

OPENINGS = {
    Recommendation.APPROVE: "Recommend approving {loan}: every rule passes.",
    Recommendation.REFER: "Refer {loan} to your judgement: no rule declines it, but not all pass.",
    Recommendation.DECLINE: "Recommend declining {loan}.",
}
HEADINGS = {
    Result.DECLINE: "Declines on",
    Result.REFER: "Short of approval on",
    Result.UNKNOWN: "Not known",
}
WHAT_WOULD_HELP = {
    "fraud_alert": "verify the applicant's identity",
    "sources_agree": "find out which source is right and correct the figure",
    "income_verification": "ask for pay stubs or tax returns",
    "verified_annual_income": "ask for pay stubs or tax returns",
    "late_payments": "check how recent the late payments are, and why",
    "open_trade_lines": "look for other payment history, such as rent",
    "employment": "confirm where the income comes from",
}


def advise(checked: Checked) -> Advice:
    check = checked.check
    loan = f"{check.terms} for {check.facts.purpose.replace('_', ' ')}"
    paragraphs = [
        OPENINGS[check.recommendation].format(loan=loan),
        _missing(checked.missing_evidence),
        *(_concerns(check, result) for result in HEADINGS),
        _affordability(check),
        str(checked.offer or ""),
        _next_steps(check),
    ]
    return Advice(check.recommendation, "\n\n".join(filter(None, paragraphs)), MemoSource.RULES)


def _missing(tools: list[str]) -> str:
    names = " and the ".join(Tool(tool).label.lower() for tool in tools)
    return names and f"The {names} could not be obtained for this round."


def _concerns(check: PolicyCheck, result: Result) -> str:
    found = [_concern(finding) for finding in check.findings if finding.result is result]
    return f"{HEADINGS[result]}: {'; '.join(found)}." if found else ""


def _concern(finding: Finding) -> str:
    label, actual = finding.label.lower(), finding.actual[0].lower() + finding.actual[1:]
    if finding.result is Result.UNKNOWN:
        return label if actual == "unknown" else f"{label} ({actual})"
    return f"{label}, {actual} (policy: {finding.threshold.lower().replace(';', ',')})"


def _affordability(check: PolicyCheck) -> str:
    facts, payment = check.facts, dollars(check.monthly_payment)
    if check.dti is None or facts.remaining_debt is None:
        return f"The payment would be {payment} a month; DTI cannot be worked out."
    dti = next(finding.actual for finding in check.findings if finding.rule == "dti")
    payoffs = f" once {dollars(facts.paid_off)} is paid off" if facts.paid_off else ""
    basis = "stated" if facts.verified_annual_income is None else "qualifying"
    return (
        f"A payment of {payment} on top of {dollars(facts.remaining_debt)} of other monthly "
        f"debt{payoffs} takes {dti} of {basis} income of {dollars(facts.qualifying_income)} a year."
    )


def _next_steps(check: PolicyCheck) -> str:
    if check.recommendation is not Recommendation.REFER:
        return ""
    steps = [_next_step(finding) for finding in check.concerns]
    if check.facts.credit_state == "frozen":
        steps.insert(0, "ask the applicant to lift the freeze, then refresh the credit check")
    unique = "; ".join(dict.fromkeys(filter(None, steps)))
    return unique and f"Worth doing: {unique}."


def _next_step(finding: Finding) -> str | None:
    if finding.result is Result.UNKNOWN and finding.rule in ("late_payments", "open_trade_lines"):
        return "get the missing figures from the credit report"
    return WHAT_WOULD_HELP.get(finding.rule)
