from datetime import datetime

import pytest
from django.utils import timezone

from underwriting.embedded.samples import load_sample_lender


@pytest.fixture
def lender(policy):
    load_sample_lender()


@pytest.fixture
def clock(monkeypatch):
    def set_to(moment):
        now = datetime.fromisoformat(moment if "T" in moment else f"{moment}T17:00Z")
        monkeypatch.setattr(timezone, "now", lambda: now)

    return set_to
