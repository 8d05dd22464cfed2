"""The case that an address names. It is found by its id, which any text at all hashes to."""

from django.http import Http404
from django.shortcuts import get_object_or_404

from underwriting.cases.ownership import record_view
from underwriting.models import Case, User, case_id_for


def case_or_404(reference: str) -> Case:
    return get_object_or_404(Case, pk=case_id_for(reference))


def opened_by(user: User, reference: str) -> Case:
    """For an answer that shows the applicant: who looked goes into the audit trail."""
    try:
        return record_view(case_id_for(reference), user)
    except Case.DoesNotExist:
        raise Http404 from None
