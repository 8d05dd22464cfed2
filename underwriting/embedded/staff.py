"""The demo's sign-ins."""

from typing import NamedTuple

from underwriting.models.people import Role


class Member(NamedTuple):
    roles: list[Role]
    lending_limit: int = 0


STAFF = {
    "underwriter": Member([Role.UNDERWRITER], 50_000),
    "underwriter2": Member([Role.UNDERWRITER], 50_000),
    # Publishing a policy takes a second person with the compliance role.
    "supervisor": Member([Role.SUPERVISOR, Role.COMPLIANCE], 100_000),
    "compliance": Member([Role.COMPLIANCE]),
    "engineer": Member([Role.ENGINEER]),
}
