"""The case that an address names. It is found by its id, which any text at all hashes to."""

from django.http import Http404, HttpRequest

from underwriting.cases.ownership import record_view
from underwriting.models import Case, User, case_id_for
from underwriting.plumbing.prepared import row_by_key


def case_or_404(reference: str) -> Case:
    try:
        return row_by_key(Case, case_id_for(reference))
    except Case.DoesNotExist:
        raise Http404 from None


def opened_by(user: User, reference: str) -> Case:
    """For an answer that shows the applicant: who looked goes into the audit trail."""
    try:
        return record_view(case_id_for(reference), user)
    except Case.DoesNotExist:
        raise Http404 from None


def position_asked(request: HttpRequest, case: Case) -> int:
    """Which applicant the address names, as `?applicant=2`. The first if it names none."""
    asked = request.GET.get("applicant", "1")
    if asked not in map(str, case.positions):
        raise Http404
    return int(asked)
