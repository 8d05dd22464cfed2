"""Django's entry for the database, from DATABASE_URL and the Lakebase settings."""

import re
from typing import Any
from urllib.parse import urlsplit

import certifi

from underwriting.plumbing.databricks import WORKSPACE_SETTINGS, Workspace
from underwriting.plumbing.services import is_loopback
from underwriting.site.environment import Environment
from underwriting.site.postgres.lakebase import Endpoint

ENDPOINT = "UNDERWRITING_LAKEBASE_ENDPOINT"
SESSION = "-c search_path=public,agent_ops -c jit=off -c random_page_cost=1.1"


def database(env: Environment, pool_size: int) -> dict[str, Any]:
    example = "like postgresql://user:password@host:5432/database, its password percent-encoded"
    given: dict[str, Any] = env.parsed("DATABASE_URL", {}, postgres_url, example)
    entry = {
        **given,
        "ENGINE": "underwriting.site.postgres",
        "OPTIONS": {
            "connect_timeout": 5,
            "tcp_user_timeout": 15_000,
            "prepare_threshold": 1,  # for underwriting.plumbing.prepared; the ORM never prepares
            **given.get("OPTIONS", {}),
            "options": f"{given.get('OPTIONS', {}).get('options', '')} {SESSION}".strip(),
            # A short reconnect_timeout ends the pool's back-off, which would otherwise grow
            # with an outage and keep it away for minutes after Postgres is back.
            "pool": {
                "min_size": 1,
                "max_size": pool_size,
                "timeout": 3,
                "reconnect_timeout": 2,
                "max_lifetime": 2700,
            },
        },
    }
    if env.str(ENDPOINT, ""):
        _use_lakebase(entry, env)
    return entry


def _use_lakebase(entry: dict[str, Any], env: Environment) -> None:
    if not re.fullmatch(r"projects/[^/]+/branches/[^/]+/endpoints/[^/]+", env.str(ENDPOINT)):
        env.problems.append(f"{ENDPOINT} must be like projects/P/branches/B/endpoints/E.")
    if entry.get("PASSWORD"):
        env.problems.append(f"DATABASE_URL must hold no password when {ENDPOINT} is set.")
    workspace = Workspace(*(env.needed(name, by=ENDPOINT) for name in WORKSPACE_SETTINGS))
    entry["LAKEBASE"] = Endpoint(env.str(ENDPOINT), workspace)
    entry["USER"] = entry.get("USER") or workspace.client_id

    options = entry["OPTIONS"]
    if options.setdefault("sslmode", "verify-full") in ("verify-ca", "verify-full"):
        options.setdefault("sslrootcert", certifi.where())
    elif options["sslmode"] != "require":
        env.problems.append("Lakebase tokens need TLS. Take sslmode out of DATABASE_URL.")
    options["pool"].update(timeout=8, reconnect_timeout=7)  # Time to wake, and to fetch a token.


def postgres_url(text: str) -> dict[str, Any]:
    if urlsplit(text).scheme not in ("postgres", "postgresql"):
        raise ValueError
    given: dict[str, Any] = Environment.db_url_config(text)
    if not given.get("NAME"):
        raise ValueError
    options, host = given.setdefault("OPTIONS", {}), given.get("HOST") or "/"
    if "sslmode" not in options and not (host.startswith("/") or is_loopback(text)):
        # libpq's own default takes any certificate, or none, from whoever answers.
        options["sslmode"] = "verify-full"
        options.setdefault("sslrootcert", certifi.where())
    return given
