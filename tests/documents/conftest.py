from datetime import date
from decimal import Decimal

import pytest

from underwriting.embedded.sample_documents import Payroll


@pytest.fixture
def pay():
    return Payroll(
        "Dana Whitfield",
        "Tamarack Dental Group",
        period_end=date(2026, 6, 20),
        regular=Decimal("2000.00"),
        health=Decimal("100.00"),
        retirement=Decimal("120.00"),
    )
