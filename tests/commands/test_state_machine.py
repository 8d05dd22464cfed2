"""Any commands, from anyone, on fresh or stale pages, in any order with timers and the worker."""

from copy import copy

from django.db import transaction
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.cases import advance, assessed, in_days, send
from underwriting.cases.commands.request import REQUIRED_ARGUMENTS
from underwriting.embedded.samples import BORDERLINE, CLEAN, DECLINE
from underwriting.models import Action
from underwriting.record.casefile import open_case

RARE = (Action.WITHDRAW, Action.CANCEL, Action.DENY)  # they end the walk
steps = st.tuples(
    st.sampled_from([*RARE, *[action for action in Action if action not in RARE] * 3]),
    st.sampled_from([0, 0, 0, 1, 2, 3]),  # who
    st.sampled_from(["settle"] * 5 + ["leave pending", "stale page", "deadline"]),
)


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from([CLEAN, BORDERLINE, DECLINE]), st.lists(steps, min_size=8, max_size=16))
def test_the_promises_hold_after_any_commands(
    policy, underwriter, underwriter2, supervisor, engineer, application, walk
):
    people = [underwriter, underwriter2, supervisor, engineer]
    with transaction.atomic():
        case = assessed(application)
        first_page = copy(case)
        for action, who, then in walk:
            page = first_page if then == "stale page" else case
            send(page, people[who], action, **arguments_for(action, case))
            if then == "deadline":
                with open_case(case.id) as file:
                    file.case.wake_at = file.case.wake_at and timezone.now()
            if then != "leave pending":
                advance(case)
        advance(case)
        check_promises(case, application, len(walk))
        transaction.set_rollback(True)


def arguments_for(action, case):
    values = {
        "reasons": ["delinquency"],
        "amount": 2_000,
        "term_months": 60,
        "respond_by": in_days(10),
        "items": ["Pay stubs"],
        "proposal_id": case.proposal_id or "none",
    }
    return {name: values[name] for name in REQUIRED_ARGUMENTS.get(action, ())}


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
        assert last == "approve" or (last == "counteroffer" and "accept_offer" in accepted)
    if case.outcome == "denied":
        assert decisions[-1].reasons
