"""The default agent. It is deterministic, needs no model, and writes its memo from the rules."""

from underwriting.cases.assessment import Advice, Checked
from underwriting.cases.documents.checking import CheckedWorksheet
from underwriting.lending.codes import in_sentence
from underwriting.lending.figures import FIGURES, Verification
from underwriting.lending.findings import Finding, PolicyCheck
from underwriting.lending.loans import Assessment
from underwriting.lending.money import dollars, interest_rate
from underwriting.lending.rule_wording import is_simply_unknown
from underwriting.lending.rules import Recommendation, Result
from underwriting.models import MemoSource, Tool

OPENINGS = {
    Recommendation.APPROVE: "Recommend approving {loan}: every rule passes.",
    Recommendation.REFER: "Refer {loan} to your judgement: no rule declines it, but not all pass.",
    Recommendation.DECLINE: "Recommend declining {loan}.",
}
CONDITIONAL = "Recommend approving {loan}, subject to conditions."
HEADINGS = {
    Result.PROHIBIT: "Nobody may lend, because of",
    Result.DECLINE: "Declines on",
    Result.REFER: "Short of approval on",
    Result.UNKNOWN: "Not known",
    Result.CONDITION: "Conditions to clear",
}


def advise(checked: Checked, documents: CheckedWorksheet) -> Advice:
    check = checked.check
    loan = f"{check.terms} for {check.facts.purpose.replace('_', ' ')}"
    is_conditional = check.recommendation is Recommendation.APPROVE and check.conditions
    opening = CONDITIONAL if is_conditional else OPENINGS[check.recommendation]
    paragraphs = [
        opening.format(loan=loan),
        _missing(checked.missing_evidence),
        *(_concerns(checked, result) for result in HEADINGS),
        _affordability(check),
        _price(check),
        str(checked.offer or ""),
        _next_steps(check, documents),
        documents.memo_to_store,
    ]
    return Advice(check.recommendation, "\n\n".join(filter(None, paragraphs)), MemoSource.RULES)


def _missing(tools: list[str]) -> str:
    names = " and the ".join(Tool(tool).label.lower() for tool in tools)
    return names and f"The {names} could not be obtained for this round."


def _concerns(checked: Checked, result: Result) -> str:
    loan, findings = checked.assessment, checked.check.findings
    found = [_concern(loan, finding) for finding in findings if finding.result is result]
    return f"{HEADINGS[result]}: {'; '.join(found)}." if found else ""


def _concern(loan: Assessment, finding: Finding) -> str:
    label, actual = in_sentence(finding.label), in_sentence(finding.actual)
    if finding.lacks_a_figure:
        return label if is_simply_unknown(loan, loan.rules[finding.rule]) else f"{label} ({actual})"
    return f"{label}, {actual} (policy: {in_sentence(finding.threshold).replace(';', ',')})"


def _price(check: PolicyCheck) -> str:
    """Nothing, unless the grid has had a say."""
    sentences = []
    if check.terms.fee and check.apr is not None:
        proceeds = dollars(check.terms.proceeds)
        sentences.append(f"The fee leaves proceeds of {proceeds}, at an APR of {check.apr:.2f}%.")
    if check.grid_rate is not None:
        grid = interest_rate(check.grid_rate)
        sentences.append(f"The rate was given, and is an exception: the grid's is {grid}.")
    return " ".join(sentences)


def _affordability(check: PolicyCheck) -> str:
    facts, payment = check.facts, dollars(check.monthly_payment)
    if check.dti is None or facts.remaining_debt is None:
        return f"The payment would be {payment} a month; DTI cannot be worked out."
    dti = check.dti_in_words
    payoffs = f" once {dollars(facts.paid_off)} is paid off" if facts.paid_off else ""
    basis = "stated" if facts.verified_annual_income is None else "qualifying"
    basis = f"the two applicants' {basis}" if facts.each else basis
    return (
        f"A payment of {payment} on top of {dollars(facts.remaining_debt)} of other monthly "
        f"debt{payoffs} takes {dti} of {basis} income of {dollars(facts.qualifying_income)} a year."
    )


def _next_steps(check: PolicyCheck, documents: CheckedWorksheet) -> str:
    if check.recommendation is Recommendation.DECLINE:
        return ""
    steps = [_next_step(check, finding, documents) for finding in check.concerns]
    if check.facts.credit_state == "frozen":
        steps.insert(0, "ask the applicant to lift the freeze, then refresh the credit check")
    unique = "; ".join(dict.fromkeys(filter(None, steps)))
    return unique and f"Worth doing: {unique}."


def _next_step(check: PolicyCheck, finding: Finding, documents: CheckedWorksheet) -> str | None:
    facts = check.facts
    if finding.figure in ("dti", "monthly_debt") and finding.lacks_a_figure and facts.lacks_housing:
        if facts.housing_payment is not None:
            return "find out the whole monthly debt, with housing, and correct it"
        return "ask what is paid for housing, and correct the housing payment"
    if finding.figure in ("income_verification", "income_shortfall"):
        if documents.awaits_confirming:
            return "confirm the documents’ figures on the worksheet"
        if documents.confirmed and facts.income_verification is Verification.VERIFIED:
            return "find out why the income that was verified is less than was stated"
    figure = FIGURES.get(finding.figure)
    if finding.next_step and finding.lacks_a_figure and figure and figure.only_a_bureau_knows:
        return "get the missing figures from the credit report"
    return finding.next_step
