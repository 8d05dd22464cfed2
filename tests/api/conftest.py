import pytest

from tests.api.lender import Lender
from tests.support.commands import manage
from tests.support.receiver import Receiver


@pytest.fixture
def lender(policy):
    return Lender(manage("api_token", "website").strip())


@pytest.fixture
def receiver(transactional_db):
    with Receiver().serving() as running:
        running.secret = manage("webhook", "add", running.url).strip()
        yield running
