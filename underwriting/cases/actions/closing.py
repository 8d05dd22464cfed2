"""Ending a case with no decision on the loan."""

from underwriting.cases.actions.action import Action, Whose
from underwriting.cases.actions.arguments import Arguments
from underwriting.cases.actions.steps import close_as
from underwriting.models import OPEN, Outcome, Role

WITHDRAW = Action(
    name="withdraw",
    arguments=Arguments,
    label="Applicant withdrew",
    button="Close as withdrawn",
    done="recorded that the applicant withdrew",
    explanation="Closes the case. No notice is owed.",
    is_adverse=True,
    statuses=OPEN,
    whose=Whose.OWNER_OR_SUPERVISOR,
    decides=False,
    any_round=True,
    effect=lambda file, order: close_as(file, order, Outcome.WITHDRAWN),
)

CANCEL = Action(
    name="cancel",
    arguments=Arguments,
    label="Cancel case",
    button="Cancel the case",
    done="cancelled the case",
    explanation="For a case entered in error. It closes with no outcome and no notice.",
    is_adverse=True,
    statuses=OPEN,
    roles=(Role.SUPERVISOR,),
    whose=Whose.ANYONE,
    decides=False,
    any_round=True,
    effect=lambda file, order: close_as(file, order, None),
)
