"""What a first run puts into the database."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.db import ProgrammingError, transaction

from underwriting.compliance.retention.role import create_purge_role
from underwriting.embedded import EmbeddedError
from underwriting.embedded.home import State
from underwriting.embedded.sample_history import MAX_BATCH_AMOUNT, in_the_past, load_history
from underwriting.embedded.sample_income import load_cases_with_documents
from underwriting.embedded.sample_quality import load_quality_reviews
from underwriting.embedded.sample_reports import load_cases_with_reports
from underwriting.embedded.samples import (
    draft_tiered_policy,
    load_sample_cases,
    load_sample_lender,
    load_starter_policy,
)
from underwriting.embedded.staff import STAFF
from underwriting.feed import capture
from underwriting.models import Feed
from underwriting.models.people import Role, User


def prepare_feed_and_purge() -> None:
    if not Feed.objects.filter(on=False).exists():
        # Named on every start, since a home may have been moved or copied.
        capture.switch_on(capture.destination(settings.FEED_URL or str(settings.HOME / "delta")))
    with suppress(ProgrammingError):  # Someone else's server may let us create no roles.
        create_purge_role()


@transaction.atomic
def seed(state: State, *, samples: bool) -> None:
    """All or nothing, so the demo's users being there means that the rest is too."""
    existing = User.objects.filter(username__in=STAFF)
    if not existing:
        _add_staff(state.passwords)
        load_sample_lender()
        if samples:
            with in_the_past() as clock:
                load_starter_policy(max_batch_amount=MAX_BATCH_AMOUNT)
                load_history(clock)
                load_quality_reviews(clock)
        else:
            load_starter_policy()
        draft_tiered_policy(User.objects.get(username="supervisor"))  # for compliance to publish
        if samples:
            load_sample_cases()
            load_cases_with_reports()
            load_cases_with_documents()
    elif not state.has_run:
        for user in existing:
            if not user.check_password(state.passwords[user.username]):
                raise EmbeddedError(
                    f"This database already has a user named {user.username}. Use the "
                    "UNDERWRITING_HOME that set it up, or an empty database."
                )


def _add_staff(passwords: dict[str, str]) -> None:
    with ThreadPoolExecutor() as pool:  # Hashing is slow by design.
        hashes = pool.map(make_password, [passwords[username] for username in STAFF])
    for (username, member), password in zip(STAFF.items(), hashes, strict=True):
        User.objects.create(
            username=username,
            password=password,
            roles=member.roles,
            lending_limit=member.lending_limit,
            is_staff=Role.COMPLIANCE in member.roles,
        )
