"""Lakebase's passwords: hour-long tokens, fetched as a Databricks service principal."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from underwriting.plumbing.databricks import Workspace

if TYPE_CHECKING:
    from databricks.sdk import WorkspaceClient


@dataclass(frozen=True)
class Endpoint:
    name: str
    workspace: Workspace


class Passwords:
    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint = endpoint
        self._client: WorkspaceClient | None = None

    def fetch(self) -> tuple[str, float]:
        from databricks.sdk import WorkspaceClient
        from databricks.sdk.errors import PermissionDenied, Unauthenticated

        self._client = self._client or WorkspaceClient(config=self._endpoint.workspace.sign_in())
        try:
            given = self._client.postgres.generate_database_credential(self._endpoint.name)
        except (PermissionDenied, Unauthenticated):
            self._client = None  # It would go on sending a revoked workspace token.
            raise
        if not (given.token and given.expire_time):
            raise ValueError("the reply lacks a token or its expiry")
        return given.token, given.expire_time.ToMilliseconds() / 1000
