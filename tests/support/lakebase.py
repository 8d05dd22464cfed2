"""A stand-in for Lakebase: a loopback token service in front of a real Postgres with TLS.

It is harsher than the real one. Postgres keeps one password for a role, so a rotation ends the
earlier token at once, where Lakebase lets it run out.
"""

import os
import secrets
import shutil
from datetime import UTC, datetime, timedelta

import psycopg
from psycopg import sql

from tests.support.cases import eventually
from tests.support.certificates import Authority
from tests.support.database import end_connections
from tests.support.loopback import LoopbackServer
from tests.support.oauth import CLIENT_ID, CLIENT_LOGIN, CLIENT_SECRET

ENDPOINT = "projects/loans/branches/production/endpoints/primary"
ROLE = sql.Identifier(CLIENT_ID)


def workspace_sign_in(server, path, login, fields):
    """A workspace's answer to each step of a service principal's sign-in; None for other paths."""
    if path == "/.well-known/databricks-config":
        return 200, {"oidc_endpoint": f"{server.url}/oidc", "workspace_id": "1"}, {}
    if path == "/oidc/.well-known/oauth-authorization-server":
        endpoints = {"token_endpoint": "token", "authorization_endpoint": "authorize"}
        return 200, {name: f"{server.url}/oidc/v1/{at}" for name, at in endpoints.items()}, {}
    if path == "/oidc/v1/token":
        if login != CLIENT_LOGIN or fields["grant_type"] != "client_credentials":
            return 401, {"error": "invalid_client", "error_description": "Unknown client"}, {}
        token = {"access_token": server.workspace_token, "token_type": "Bearer"}
        return 200, token | {"expires_in": 3600}, {}
    return None


class FakeLakebase(LoopbackServer):
    def __init__(self, postgres):
        super().__init__()
        self.postgres = postgres
        self.authority = Authority(postgres.folder / "certificates")
        self.down = False
        self.turned_away = 0
        self.fetches = 0
        self.probes_refused = 0
        self.workspace_token = secrets.token_hex(24)
        self.tokens = []

    @property
    def environment(self):
        address = f"127.0.0.1:{self.postgres.port}/postgres"
        return {
            "DATABASE_URL": f"postgresql://{address}?sslrootcert={self.authority.certificate}",
            "UNDERWRITING_LAKEBASE_ENDPOINT": ENDPOINT,
            "DATABRICKS_HOST": self.url,
            "DATABRICKS_CLIENT_ID": CLIENT_ID,
            "DATABRICKS_CLIENT_SECRET": CLIENT_SECRET,
        }

    @property
    def secrets(self):
        return [*self.tokens, self.workspace_token, CLIENT_SECRET]

    def set_up(self):
        """Turns TLS on in the running Postgres, and adds the service principal's role."""
        data = self.postgres.folder / "data"
        for path in self.authority.issue("server"):
            shutil.copy(path, data)
            (data / path.name).chmod(0o600)
            os.chown(data / path.name, data.stat().st_uid, data.stat().st_gid)
        self.execute("ALTER SYSTEM SET ssl = on")
        self.execute("SELECT pg_reload_conf()")
        eventually(lambda: self.execute("SHOW ssl") == [("on",)], "TLS")
        self.execute(sql.SQL("CREATE ROLE {} LOGIN").format(ROLE))

    def rotate(self, seconds=3600):
        token, expires_at = secrets.token_hex(32), datetime.now(UTC) + timedelta(seconds=seconds)
        statement = sql.SQL("ALTER ROLE {} PASSWORD {} VALID UNTIL {}")
        self.execute(statement.format(ROLE, token, expires_at.isoformat()))
        self.tokens.append(token)
        self.expires_at = expires_at

    def accepts(self, token):
        try:
            psycopg.connect(self.postgres.url, user=CLIENT_ID, password=token).close()
        except psycopg.OperationalError as error:
            if "password authentication failed" not in str(error):
                raise
            self.probes_refused += 1
            return False
        return True

    def drop_connections(self):
        """As scale-to-zero does. Returns how many there were."""
        with psycopg.connect(self.postgres.url, autocommit=True) as server:
            return end_connections(server, "usename", CLIENT_ID)

    def execute(self, statement, parameters=None):
        with psycopg.connect(self.postgres.url, autocommit=True) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def reply(self, path, headers, fields):
        login = headers["Authorization"]
        if self.down:
            self.turned_away += 1
            return 503, {"message": f"No upstream for {login}"}, {}
        if signing_in := workspace_sign_in(self, path, login, fields):
            return signing_in
        if login != f"Bearer {self.workspace_token}":
            return 401, {"error_code": "UNAUTHENTICATED", "message": "Invalid token"}, {}
        if (path, fields) != ("/api/2.0/postgres/credentials", {"endpoint": ENDPOINT}):
            return 404, {"error_code": "NOT_FOUND", "message": "No such endpoint"}, {}
        self.fetches += 1
        expiry = self.expires_at.isoformat().replace("+00:00", "Z")
        return 200, {"token": self.tokens[-1], "expire_time": expiry}, {}
