from datetime import timedelta

import pytest

from underwriting.models import Reconciliation


@pytest.fixture(autouse=True)
def no_routine_pass(monkeypatch):
    """Or on a slow machine a worker would repair what a test is about to look for."""
    monkeypatch.setattr(Reconciliation, "INTERVAL", timedelta(hours=1))
