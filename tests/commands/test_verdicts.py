import pytest
from pydantic import ValidationError

from tests.support.cases import advance, assessed, do, send
from tests.support.database import at_once
from underwriting.cases.commands.submit import CommandIdReused
from underwriting.models import Case, Command
from underwriting.record.casefile import open_case


def verdict(command):
    command.refresh_from_db()
    return command.status, command.ground


def test_stored_is_not_approved(policy, underwriter):
    case = assessed()
    command = send(case, underwriter, "approve")
    case.refresh_from_db()
    assert (command.status, case.status) == ("pending", "awaiting_review")
    advance(case)
    assert verdict(command) == ("accepted", "done")
    assert (case.outcome, case.owner, case.notice_owed) == ("approved", "underwriter", "approval")
    assert str(case.decisions.get().terms) == "$25,000 over 36 months at 11.5%"


def test_the_same_id_gives_the_same_answer_and_other_content_is_refused(policy, underwriter):
    case = assessed()
    do(case, underwriter, "approve", command_id="once")
    assert send(case, underwriter, "approve", command_id="once").status == "accepted"
    with pytest.raises(CommandIdReused):
        send(case, underwriter, "approve", "Other words.", command_id="once")
    assert Command.objects.count() == case.decisions.count() == 1
    assert case.events.filter(kind="command_rejected").count() == 1


def test_a_stale_command_is_kept_and_told_who_did_what(policy, underwriter, underwriter2):
    case = assessed()
    old_page = Case.objects.get()
    do(case, underwriter, "request_more_info")
    late = send(old_page, underwriter2, "approve", "Looks fine to me.")
    assert verdict(late) == ("rejected", "stale")  # and not that the case is now someone else's
    assert "underwriter asked for more information at" in late.reason
    assert late.typed.rationale == "Looks fine to me."


@pytest.mark.django_db(transaction=True)
def test_of_two_reviewers_at_once_one_wins(policy, underwriter, underwriter2):
    case = assessed()
    commands = at_once(lambda user: send(case, user, "approve"), [underwriter, underwriter2])
    advance(case)
    assert sorted(map(verdict, commands)) == [("accepted", "done"), ("rejected", "raced")]
    assert case.decisions.count() == 1


def test_settling_checks_the_owner_again(policy, underwriter):
    case = assessed()
    command = send(case, underwriter, "approve")
    with open_case(case.id) as file:
        file.case.owner = "underwriter2"
    advance(case)
    assert (verdict(command), case.outcome) == (("rejected", "not_owner"), "")


def test_settling_checks_the_role_again(policy, underwriter):
    case = assessed()
    command = send(case, underwriter, "approve")
    underwriter.is_active = False
    underwriter.save()
    advance(case)
    assert (verdict(command), case.outcome) == (("rejected", "no_authority"), "")


def test_only_roles_decide_and_never_whoever_entered_the_case(
    policy, supervisor, compliance, engineer
):
    case = assessed(entered_by=supervisor)
    compliance.is_superuser = True
    for user in (supervisor, compliance, engineer):
        assert verdict(do(case, user, "approve")) == ("rejected", "no_authority")


def test_nobody_approves_without_a_policy(supervisor):
    case = assessed()
    for action in ("approve", "take"):
        assert do(case, supervisor, action).status == "rejected"
    assert case.status == "blocked"


@pytest.mark.parametrize(
    ("action", "details"),
    [
        ("approve", {"rationale": " \n"}),
        ("approve", {"rationale": "a\x00b"}),
        ("approve", {"rationale": "a\ud800b"}),
        ("approve", {"rationale": "do \u202eton lend"}),
        ("approve", {"rationale": "x" * 4001}),
        ("approve", {"amount": 5}),
        ("deny", {}),
        ("fund", {}),
    ],
)
def test_a_malformed_command_is_refused_at_the_door(policy, underwriter, action, details):
    with pytest.raises(ValidationError):
        send(assessed(), underwriter, action, **details)
