"""Starting a process. It refuses settings that are missing, weak or malformed."""

import gc
import os
import sys

from django.conf import settings

KEY_LENGTH = 50
MAKE_A_KEY = "python -c 'import secrets; print(secrets.token_hex(32))'"
NEED_NOTHING = {"demo", "makemigrations", "read_document"}
NEED_TEMPORAL = {"worker", "reconcile", "purge"}
WEB = "runserver"


def require_settings(command: str) -> None:
    problems = list(settings.MALFORMED_SETTINGS)
    if command not in NEED_NOTHING:
        problems += _weak_keys() + _missing_addresses(command)
    if command in NEED_TEMPORAL:
        problems += _unreadable_certificates()
    if problems:
        listed = "".join(f"\n  - {problem}" for problem in problems)
        sys.exit(
            f"Underwriting cannot start:{listed}\n"
            "docs/settings.md describes every setting. The `demo` command needs none."
        )


def collect_garbage_less_often() -> None:
    """By default Python would stop to look through all the loaded code's objects again and again,
    and through newer ones many times in each request. Call it again once more code is loaded."""
    gc.freeze()
    gc.set_threshold(20_000)


def _weak_keys() -> list[str]:
    named = {
        # Django raises on reading an empty SECRET_KEY.
        "UNDERWRITING_SECRET_KEY": [os.environ.get("UNDERWRITING_SECRET_KEY", "").strip()],
        "UNDERWRITING_AUDIT_KEYS": settings.AUDIT_KEYS,
        "UNDERWRITING_PAYLOAD_KEYS": settings.PAYLOAD_KEYS,
    }
    if settings.DATA_KEYS:
        named["UNDERWRITING_DATA_KEYS"] = settings.DATA_KEYS
    return [
        f"{name} {'is too weak' if any(keys) else 'is not set'}. A key is {KEY_LENGTH} or more "
        f"random characters. Make one with: {MAKE_A_KEY}"
        for name, keys in named.items()
        if not keys or any(len(key) < KEY_LENGTH or len(set(key)) < 5 for key in keys)
    ]


def _missing_addresses(command: str) -> list[str]:
    examples = {"DATABASE_URL": "postgresql://user:password@host:5432/database"}
    if command in NEED_TEMPORAL:
        examples["TEMPORAL_ADDRESS"] = "temporal.internal:7233"
    if command == WEB:
        examples["UNDERWRITING_ALLOWED_HOSTS"] = "underwriting.example.com"
    return [
        f"{name} is not set. It looks like: {example}"
        for name, example in examples.items()
        if not os.environ.get(name, "").strip()
    ]


def _unreadable_certificates() -> list[str]:
    return [
        f"{name} must be a file that this user can read."
        for name, path in os.environ.items()
        if name.startswith("TEMPORAL_TLS_") and name.endswith("_PATH") and path
        if not os.access(path, os.R_OK)
    ]
