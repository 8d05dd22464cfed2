"""Any commands, from anyone, on fresh or stale pages, in any order with timers and the worker."""

from collections import Counter
from copy import copy
from datetime import timedelta
from random import Random

from django.utils import timezone

from tests.support.cases import advance, assessed, do, in_days, send
from underwriting.cases.actions import ACTIONS
from underwriting.cases.choices import choices_for
from underwriting.cases.conditions import open_conditions
from underwriting.embedded.samples import BORDERLINE, CLEAN, DECLINE
from underwriting.models import Status, User
from underwriting.record.casefile import open_case
from underwriting.record.caserecord import CaseRecord

WALKS = 60
WAYS = ["offered"] * 6 + ["any action", "leave pending", "stale page", "deadline"]
ENDINGS = ("withdraw", "cancel", "deny", "approve")
# The actions that end a walk are picked less often.
WEIGHTED = [*ENDINGS, *[name for name in ACTIONS if name not in ENDINGS] * 3]
# No walk blocks its case, raises a fraud alert, publishes a policy or adds a document.
NEVER_OFFERED = {"take", "retry", "verify_identity", "reassess", "confirm_income"}
NEVER_OFFERED |= {"order_again", "attach_report"}  # Nor does any have a full credit report.
NEVER_OFFERED |= {"approve_in_batch"}  # Nor does their policy allow batches.


def test_the_promises_hold_and_cases_move_on_after_any_commands(
    policy, underwriter, underwriter2, supervisor, engineer
):
    people = [underwriter, underwriter, underwriter, underwriter2, supervisor, supervisor, engineer]
    accepted, causes, outcomes = Counter(), set(), set()
    for seed in range(WALKS):
        chance = Random(seed)
        application = chance.choice([CLEAN, BORDERLINE, DECLINE])
        case = assessed(application, reference=f"WALK-{seed}")
        first_page, sent = copy(case), 0
        while sent < 12 and not case.is_closed:
            take_step(case, first_page, chance.choice(people), chance, accepted)
            sent += 1
        advance(case)
        check_promises(case, application, sent)
        accepted.update(command.action for command in case.commands.filter(status="accepted"))
        causes.update(command.ground for command in case.commands.all())
        outcomes.add(case.outcome)
        check_can_be_decided(case, underwriter)

    assert accepted.keys() >= ACTIONS.keys() - NEVER_OFFERED, accepted
    assert causes >= {"done", "proposed", "stale", "raced", "not_owner", "no_authority"}
    assert outcomes >= {"approved", "denied", "withdrawn", "incomplete"}


def take_step(case, first_page, user, chance, accepted):
    """Sends one command. One that the page would have offered must be accepted."""
    how, offered = chance.choice(WAYS), choices_for(CaseRecord(case), user).names
    if how == "offered" and offered - {"withdraw", "cancel"} and not case.pending_command_id:
        names = [name for name in WEIGHTED if name in offered]
        rarest = min(names, key=accepted.__getitem__)
        name = chance.choice([rarest, chance.choice(names)])
        command = do(case, user, name, **arguments_for(name, case))
        assert command.status == "accepted", command.reason
        return
    if how == "deadline":
        with open_case(case.id) as file:
            file.case.wake_at = file.case.wake_at and timezone.now() - timedelta(seconds=1)
    name = chance.choice(WEIGHTED)
    send(first_page if how == "stale page" else case, user, name, **arguments_for(name, case))
    if how != "leave pending":
        advance(case)
    case.refresh_from_db()


def arguments_for(name, case):
    values = {
        "reasons": ["delinquency"],
        "amount": 2_000,
        "term_months": 60,
        "respond_by": in_days(10),
        "items": [f"Pay stub {case.event_count}"],
        "entries": [{"part": "1.1", "job": "1.1", "kind": "w2", "wages": 90_000}],
        "conditions": ["A signed lease"],
        "met": [each.name for each in open_conditions(case)],
        "close": True,
        "annual_rate": 10 + case.round,
        "report": 1,
        "batch": "walk",
        "proposal_id": case.proposal_id or "none",
    }
    arguments = ACTIONS[name].arguments.model_fields
    return {name: values[name] for name in arguments if name in values}


def check_can_be_decided(case, underwriter):
    """No walk leaves its case at a dead end."""
    if case.is_closed:
        return
    owner = User.objects.get(username=case.owner) if case.owner else underwriter
    if case.status == Status.AWAITING_APPLICANT:
        is_offer = case.decisions.get(review_id=case.review_id).terms and not case.conditions_due
        do(case, owner, "refuse_offer" if is_offer else "record_reply")
    if not case.is_closed:
        do(case, owner, "deny", reasons=["delinquency"])
    assert case.outcome == "denied"


def check_promises(case, application, sent):
    commands, decisions = list(case.commands.all()), list(case.decisions.order_by("decided_at"))
    assert len(commands) == sent
    assert all(command.status != "pending" and command.reason for command in commands)
    assert all(command.ground != "fault" for command in commands)
    assert case.status not in ("blocked", "running")
    for decision in decisions:
        assert decision.command.status == "accepted"
        assert decision.command.review_id == decision.review_id
        assert "engineer" not in (decision.decided_by, decision.countersigned_by)
        if application is DECLINE and decision.terms:
            assert decision.countersigned_by
    if case.outcome == "approved":
        accepted = {command.action for command in commands if command.status == "accepted"}
        last = decisions[-1].action
        completed_by = {
            "counteroffer": "accept_offer",
            "approve_with_conditions": "clear_conditions",
        }
        assert last == "approve" or completed_by[last] in accepted
    if case.outcome == "denied":
        assert decisions[-1].reasons
