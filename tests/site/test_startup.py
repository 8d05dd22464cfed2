"""Real processes, with nothing in their environment but what each test gives."""

import os
import re
import runpy
import secrets
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

from underwriting.embedded.home import Home
from underwriting.models import Role
from underwriting.site.environment import ROLES
from underwriting.site.postgres.configuration import postgres_url

NOTHING = {"UNDERWRITING_HOME": "/nonexistent", "PATH": os.defpath}
KEYS = ["UNDERWRITING_SECRET_KEY", "UNDERWRITING_AUDIT_KEYS", "UNDERWRITING_PAYLOAD_KEYS"]
PRODUCTION = {
    **{name: secrets.token_hex(32) for name in KEYS},
    "DATABASE_URL": "postgresql://app:secret@127.0.0.1:1/loans",
    "UNDERWRITING_ALLOWED_HOSTS": "loans.example.com",
}
LAKEBASE = {"UNDERWRITING_LAKEBASE_ENDPOINT": "projects/p/branches/b/endpoints/e"}
OIDC = {"UNDERWRITING_OIDC_ISSUER": "https://127.0.0.1:1"}


def run(*arguments, **environment):
    command = [sys.executable, "-m", *arguments]
    return subprocess.run(
        command, env=NOTHING | environment, capture_output=True, text=True, timeout=60
    )


def named_in(refusal):
    assert refusal.returncode == 1
    assert "Traceback" not in refusal.stderr
    return re.findall(r"^  - (\w+)", refusal.stderr, re.MULTILINE)


def test_the_worker_names_everything_that_is_missing():
    refusal = run("underwriting", "worker", TEMPORAL_TLS_CLIENT_KEY_PATH="/nonexistent")

    assert named_in(refusal) == [
        *KEYS,
        "DATABASE_URL",
        "TEMPORAL_ADDRESS",
        "TEMPORAL_TLS_CLIENT_KEY_PATH",
    ]
    assert "secrets.token_hex" in refusal.stderr


def test_the_web_server_refuses_a_weak_key_without_quoting_it():
    weak = {
        "UNDERWRITING_AUDIT_KEYS": f"{secrets.token_hex(32)},hunter2",
        "UNDERWRITING_BULK_SLOTS": "x",
    }
    flags = ["--config=python:underwriting.site.gunicorn", "--bind=127.0.0.1:0"]

    refusal = run("gunicorn", *flags, **PRODUCTION | weak)

    assert named_in(refusal) == ["UNDERWRITING_BULK_SLOTS", "UNDERWRITING_AUDIT_KEYS"]
    assert "hunter2" not in refusal.stderr


@pytest.mark.parametrize("arguments", ["help worker", "makemigrations --check"])
def test_some_commands_need_no_settings(arguments):
    finished = run("underwriting", *arguments.split())

    assert (finished.returncode, finished.stderr) == (0, "")


def test_djangos_deployment_checks_find_nothing():
    finished = run("underwriting", "check", "--deploy", **PRODUCTION)

    assert finished.stdout == "System check identified no issues (0 silenced).\n", finished.stderr


@pytest.mark.parametrize(
    ("name", "value", "beside"),
    [
        ("UNDERWRITING_HTTPS", "ture", {}),
        ("UNDERWRITING_TIME_ZONE", "Mars/Olympus", {}),
        ("UNDERWRITING_TIME_ZONE", "America", {}),
        ("UNDERWRITING_DATABASE_POOL_SIZE", "0", {}),
        ("UNDERWRITING_REVIEW_OVERDUE_HOURS", "nan", {}),
        ("UNDERWRITING_PROXY_COUNT", "-1", {}),
        ("UNDERWRITING_GATEWAY_URL", "bureau.internal", {}),
        ("UNDERWRITING_TRUSTED_ORIGINS", "loans.example.com", {}),
        ("DATABASE_URL", "sqlite:///loans.db", {}),
        ("DATABASE_URL", "postgresql://app:pass/word@db/loans", {}),
        ("DATABASE_URL", "postgresql://app:password@db/loans", LAKEBASE),
        ("DATABASE_URL", "postgresql://db/loans?sslmode=prefer", LAKEBASE),
        ("DATABRICKS_CLIENT_SECRET", "", LAKEBASE),
        ("UNDERWRITING_LAKEBASE_ENDPOINT", "primary", {}),
        ("UNDERWRITING_OIDC_GROUPS", "Lenders=admin", OIDC),
        ("UNDERWRITING_OIDC_CLIENT_ID", "", OIDC),
        ("UNDERWRITING_OIDC_ISSUER", "http://127.0.0.1:1", {}),
    ],
)
def test_a_bad_value_is_named(name, value, beside):
    with patch.dict(os.environ, NOTHING | PRODUCTION | beside | {name: value}, clear=True):
        problems = runpy.run_path("underwriting/site/settings.py")["MALFORMED_SETTINGS"]

    assert any(problem.startswith(name) or problem.endswith(f"{name}.") for problem in problems)


@pytest.mark.parametrize(
    ("address", "sslmode"),
    [
        ("db.example.com/loans", "verify-full"),
        ("db.example.com/loans?sslmode=disable", "disable"),
        ("127.0.0.1/loans", None),
        ("/loans", None),
    ],
)
def test_a_remote_database_must_prove_itself_by_default(address, sslmode):
    assert postgres_url(f"postgresql://{address}")["OPTIONS"].get("sslmode") == sslmode


@pytest.mark.parametrize(
    ("given", "is_the_demo"),
    [
        ({}, True),
        ({"DATABASE_URL": "", "UNDERWRITING_BULK_SLOTS": "3"}, True),
        ({"DATABASE_URL": "postgresql://demo:demo@127.0.0.1:1/demo"}, True),
        ({"DATABASE_URL": PRODUCTION["DATABASE_URL"]}, False),
        ({"UNDERWRITING_SECRET_KEY": PRODUCTION["UNDERWRITING_SECRET_KEY"]}, False),
    ],
)
def test_another_installation_takes_nothing_from_the_demo(tmp_path, given, is_the_demo):
    Home(tmp_path).write_settings(
        {
            **dict.fromkeys(KEYS, "the-demos-key"),
            "DATABASE_URL": "postgresql://demo:demo@127.0.0.1:1/demo",
            "UNDERWRITING_HTTPS": "false",
        }
    )

    with patch.dict(os.environ, {"UNDERWRITING_HOME": str(tmp_path)} | given, clear=True):
        read = runpy.run_path("underwriting/site/settings.py")

    assert read["HTTPS"] is not is_the_demo
    assert bool(read["AUDIT_KEYS"]) is is_the_demo
    assert (read["DATABASES"]["default"].get("NAME") == "demo") is is_the_demo


def test_a_worker_starts_without_loading_the_pages():
    """Its start-up counts towards recovery from a crash."""
    until_it_would_run = """
import sys, uvloop
uvloop.run = lambda worker: print(worker.close(), *sys.modules)
from underwriting.site.cli import main
main()
"""
    environment = NOTHING | PRODUCTION | {"TEMPORAL_ADDRESS": "127.0.0.1:1"}
    command = [sys.executable, "-c", until_it_would_run, "worker"]

    loaded = set(subprocess.check_output(command, env=environment, text=True, timeout=120).split())

    assert "workflows.worker" in loaded
    assert not loaded & {
        "deltalake",
        "openai",
        "pydantic_ai",
        "reportlab",
        "reviews.urls",
        "underwriting.compliance.admin",
    }


def test_a_command_starts_without_loading_the_pages_or_an_http_client():
    until_it_would_run = """
import sys
from underwriting.site.cli import Utility, main
fetch = Utility.fetch_command
def fetch_idle(self, name):
    command = fetch(self, name)
    command.handle = lambda **options: print(*sys.modules)
    return command
Utility.fetch_command = fetch_idle
main()
"""
    command = [sys.executable, "-c", until_it_would_run, "verify_audit"]

    printed = subprocess.check_output(command, env=NOTHING | PRODUCTION, text=True, timeout=120)

    assert "underwriting.compliance.audit.verify" in printed.split()
    assert not set(printed.split()) & {"httpx2", "reviews.urls"}


def test_groups_can_be_mapped_to_every_role():
    assert set(ROLES) == set(Role.values)


def test_every_setting_is_documented():
    source = "".join(path.read_text() for path in Path("underwriting/site").rglob("*.py"))
    names = set(re.findall(r'"((?:UNDERWRITING|DATABRICKS|DATABASE|WEB)_[A-Z_]+)"', source))
    documented = set(re.findall(r"`(\w+)`", Path("docs/settings.md").read_text()))

    assert len(names) > 20
    assert names - documented == set()
