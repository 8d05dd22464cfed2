"""A browser counts a line break as one character, and then sends two."""

from reviews.operations.forms import InterventionForm
from tests.support.cases import assessed
from tests.support.pages import signed_in
from underwriting.cases.actions.arguments import LONGEST_RATIONALE

LONGEST = "x\n" * (LONGEST_RATIONALE // 2 - 1) + "xx"
AS_SENT = LONGEST.replace("\n", "\r\n")


def test_a_note_of_the_longest_length_is_kept_whatever_its_line_endings(policy, underwriter):
    case = assessed()
    signed_in(underwriter).post(f"/cases/{case}/notes/", {"note": AS_SENT})
    assert case.notes.get().text == LONGEST


def test_an_operators_reason_may_be_as_long():
    sent = {"command_id": "a", "review_id": "b", "action": "cancel", "rationale": AS_SENT}
    form = InterventionForm(sent)
    assert form.is_valid(), form.errors
    assert form.command.rationale == LONGEST
