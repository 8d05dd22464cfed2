"""Why a loan is not getting signed: nobody's limit covers it, or a second signer refused."""

from decimal import Decimal
from typing import NamedTuple

from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.functional import cached_property

from underwriting.cases.actions.signing import RETURN_PROPOSAL
from underwriting.cases.ownership import lending_limits
from underwriting.models import Case, Command, Verdict, VerdictCause


class Shortfall(NamedTuple):
    needed: Decimal
    highest_limit: Decimal


class Signers:
    """Today's lending limits, read once for any number of cases."""

    @cached_property
    def limits(self) -> dict[str, Decimal]:
        return lending_limits()

    def shortfall(self, case: Case, needed: Decimal) -> Shortfall | None:
        """How far the highest lending limit falls short of `needed`. None if someone could sign.

        Whoever entered the case is left out. So is its owner, once they have given the first
        signature.
        """
        barred = (case.entered_by, case.owner if case.proposal_id else "")
        limits = (limit for name, limit in self.limits.items() if name not in barred)
        highest = max(limits, default=Decimal(0))
        return Shortfall(needed, highest) if needed > highest else None


def standing_refusals() -> QuerySet[Command]:
    """Refusals to countersign, until their case moves on or gets another first signature."""
    signed_again = Command.objects.filter(
        case=OuterRef("case"), ground=VerdictCause.PROPOSED, settled_at__gt=OuterRef("settled_at")
    )
    return Command.objects.filter(
        ~Exists(signed_again),
        action=RETURN_PROPOSAL.name,
        status=Verdict.ACCEPTED,
        case__closed_at=None,
        settled_at__gte=F("case__status_since"),
    )
