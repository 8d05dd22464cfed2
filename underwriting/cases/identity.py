"""Adding or correcting what a bureau needs in order to find an applicant."""

from underwriting.cases.actions.action import Refused
from underwriting.evidence.credit_orders import wake_if_held_up
from underwriting.lending.identifiers import without_identifiers
from underwriting.lending.people import Identifiers
from underwriting.models import User
from underwriting.record.applicants import correct_applicant, identifiers_of
from underwriting.record.casefile import open_case
from underwriting.record.encryption import CannotDecrypt


def correct_identity(
    case_id: str, user: User, position: int, given: Identifiers, *, address: str, reason: str
) -> None:
    """What is left empty stays as it is. Raises Refused."""
    with open_case(case_id) as file:
        case, applicant = file.case, file.applicants[position - 1]
        if case.is_closed:
            raise Refused("The case is closed.")
        try:
            known = identifiers_of(applicant)
        except CannotDecrypt as why:
            raise Refused(f"What is on file cannot be read: {why}.") from None
        correct_applicant(
            file,
            applicant,
            actor=user.username,
            reason=without_identifiers(reason),
            address=address or None,
            identifiers=Identifiers(
                given.ssn or known.ssn, given.date_of_birth or known.date_of_birth
            ),
        )
        if not file.is_changed:
            raise Refused("These are the details on file. Change one first.")
        wake_if_held_up(case)
