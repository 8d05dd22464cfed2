"""A small cast, the starter policy, and a way to clean up tables that refuse to be cleaned."""

from decimal import Decimal

import pytest
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.backends.postgresql.operations import DatabaseOperations
from django.db.models.signals import post_migrate

from underwriting.embedded.samples import load_starter_policy
from underwriting.models import Role, User

PASSWORD = "correct horse battery staple"
# No test changes these, and filling them again would be most of the cost of each clean-up.
LISTS_OF_MODELS = {"django_content_type", "auth_permission"}


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_triggers():
    def sql_flush(self, style, tables, **options):
        emptied = set(tables) - LISTS_OF_MODELS
        deletes = [f"DELETE FROM {connection.ops.quote_name(table)}" for table in emptied]
        return ["SET LOCAL session_replication_role = replica;" + ";".join(deletes)]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(DatabaseOperations, "sql_flush", sql_flush)
        yield


def add_user(name, role, limit=0):
    return User.objects.create_user(
        name,
        password=PASSWORD,
        roles=[role],
        lending_limit=Decimal(limit),
        is_staff=role == Role.COMPLIANCE,
    )


@pytest.fixture
def underwriter(db):
    return add_user("underwriter", Role.UNDERWRITER, 50_000)


@pytest.fixture
def underwriter2(db):
    return add_user("underwriter2", Role.UNDERWRITER, 50_000)


@pytest.fixture
def supervisor(db):
    return add_user("supervisor", Role.SUPERVISOR, 100_000)


@pytest.fixture
def compliance(db):
    return add_user("compliance", Role.COMPLIANCE)


@pytest.fixture
def engineer(db):
    return add_user("engineer", Role.ENGINEER)


@pytest.fixture
def policy(db):
    return load_starter_policy()
