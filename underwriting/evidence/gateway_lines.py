"""The optional `lines` of a gateway's credit report, from which its figures are then derived."""

from typing import Any

from pydantic import ValidationError

from underwriting.evidence.bureau_reports import FullReport
from underwriting.lending.credit_figures import summarize
from underwriting.lending.credit_lines import CreditLines, as_label
from underwriting.lending.evidence import CreditReport
from underwriting.lending.masking import Mask
from underwriting.plumbing.services import CallFailed

_FREE_TEXT = ("bureau", "model", "factors", "text", "creditor", "kind", "outcome")
_DEEPEST = 8


def with_lines(report: CreditReport, given: Any, applicants: int, mask: Mask) -> FullReport:
    """Adds the lines to the gateway's report, and works its figures out from them.

    Those figures replace the gateway's own. A flag is raised if either raises it.
    """
    try:
        lines = CreditLines.model_validate(_masked(given, mask), extra="ignore")
        positions = sorted(borrower.position for borrower in lines.borrowers)
        if positions != list(range(1, applicants + 1)):
            raise CallFailed("the gateway's lines were not about these applicants", retry=False)
        derived = summarize(lines, report.source, report.as_of)
    except ValidationError:
        raise CallFailed("the gateway's reply was not valid in lines", retry=False) from None
    raised = {name: True for name, value in report if value is True}
    from_lines = {name: getattr(derived, name) for name in derived.model_fields_set}
    if derived.each:  # The reply's own flags and fields are about the first applicant.
        first, second = derived.each
        from_lines["each"] = first.model_copy(update=raised | {"fields": report.fields}), second
    return FullReport(report.model_copy(update={"credit_score": None} | from_lines | raised), lines)


def _masked(value: Any, mask: Mask, name: str = "", depth: int = 0) -> Any:
    match value:
        case dict() if depth < _DEEPEST:
            return {
                key: _masked(part, mask, key, depth + 1)
                for key, part in value.items()
                if part is not None
            }
        case list() if depth < _DEEPEST:
            return [_masked(part, mask, name, depth + 1) for part in value]
        case str() if name in _FREE_TEXT:
            return as_label(value, mask)
        case str() if name in ("name", "address", "phone"):  # a bureau's, for notices
            return mask.whole(value)
    return value
