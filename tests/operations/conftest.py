import pytest
from django.utils import timezone

from tests.support.pages import parsed, text_of
from underwriting.models import WorkerHealth


@pytest.fixture
def heartbeat(db):
    """The row of a worker that is well, for tests that take a case's steps themselves."""
    now = timezone.now()
    seen_at = now + 100 * WorkerHealth.SILENT_AFTER  # so that it outlasts a slow test
    return WorkerHealth.objects.create(
        name="host:1", started_at=now, seen_at=seen_at, temporal_reachable=True
    )


@pytest.fixture
def read(client, engineer):
    """A page's words, as the engineer sees them."""
    client.force_login(engineer)

    def words(path="/operations/", within="main"):
        return text_of(parsed(client.get(path, follow=True)), within)

    return words
