import pytest


@pytest.fixture
def officer(client, compliance):
    client.force_login(compliance)
    return client
