from dataclasses import replace
from datetime import date
from decimal import Decimal

from tests.support.cases import take_in
from underwriting.embedded.samples import SELF_EMPLOYED
from underwriting.models import Applicant


def test_an_application_with_every_first_release_column_keeps_its_fingerprint(db):
    """Otherwise a file imported before an upgrade would be refused after it, as other content."""
    take_in(
        replace(SELF_EMPLOYED, applicant_id="C-1", received_on=date(2026, 3, 4), term_months=48),
        annual_rate=Decimal("9.50"),
        current_dti=Decimal("26.5"),
    )
    assert Applicant.objects.get().fingerprint == "d2d263cf58cdf8d10877924b7f2b3105"
