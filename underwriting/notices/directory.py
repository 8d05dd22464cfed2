"""The names and addresses that compliance keeps for letters. Each is read when first needed."""

from django.utils.functional import cached_property

from underwriting.lending.evidence import Bureau
from underwriting.models import CreditBureau, Lender
from underwriting.notices.facts import Creditor
from underwriting.plumbing.prepared import first_row, rows_with


class Directory:
    @cached_property
    def lender(self) -> Creditor | None:
        found = first_row(Lender, "")
        return (
            Creditor(**{it: getattr(found, it) for it in Creditor.model_fields}) if found else None
        )

    def bureau(self, name: str | None) -> Bureau | None:
        """The active one of that name, in capitals or not."""
        return self._bureaus.get(name.lower()) if name else None

    @cached_property
    def _bureaus(self) -> dict[str, Bureau]:
        return {
            it.name.lower(): Bureau(name=it.name, address=it.address, phone=it.phone)
            for it in rows_with(CreditBureau, active=True)
        }
