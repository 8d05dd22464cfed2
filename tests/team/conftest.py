import pytest

from underwriting.embedded.sample_history import MAX_BATCH_AMOUNT, in_the_past, load_history
from underwriting.embedded.samples import load_sample_lender, load_starter_policy


@pytest.fixture
def history(settings, underwriter, underwriter2, supervisor):
    """Part of the demo's, where the day does not begin at midnight UTC."""
    settings.TIME_ZONE = "Pacific/Honolulu"
    with in_the_past() as clock:
        load_starter_policy(max_batch_amount=MAX_BATCH_AMOUNT)
        load_sample_lender()
        load_history(clock, cases=30)
