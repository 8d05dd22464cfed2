import io

import pytest
from django.contrib.auth import get_user
from django.core.management import CommandError

from tests.site.steps import add_user, sign_in
from underwriting.models import Event, EventKind, User

pytestmark = pytest.mark.django_db


def test_a_new_user_signs_in_with_the_generated_password():
    said = add_user("ana --role underwriter --role supervisor --limit 25000")

    password = said.split()[-1]
    assert said.startswith("Added ana: underwriter, supervisor, lends up to $25,000")
    assert sign_in("ana", password).status_code == 302
    assert Event.objects.get(kind=EventKind.ROLES_CHANGED).actor.endswith("(command line)")
    assert password not in str(list(Event.objects.values()))


def test_an_operator_with_no_account_name_is_known_by_user_id(monkeypatch):
    for name in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr("os.getuid", lambda: 1_000_650_000)
    add_user("ana --role engineer")

    assert Event.objects.get(kind=EventKind.ROLES_CHANGED).actor == "uid 1000650000 (command line)"


def test_a_change_leaves_the_rest_alone(underwriter):
    assert "Password" not in add_user("underwriter --limit 0")

    underwriter.refresh_from_db()
    assert (underwriter.roles, underwriter.lending_limit) == (["underwriter"], 0)
    assert sign_in("underwriter").status_code == 302


@pytest.mark.parametrize("change", ["--deactivate", "--new-password"])
def test_a_change_of_access_ends_open_sessions(client, underwriter, change):
    client.force_login(underwriter)
    assert get_user(client).is_authenticated

    add_user(f"underwriter {change}")

    assert not get_user(client).is_authenticated
    assert sign_in("underwriter").status_code == 200


def test_a_chosen_password_must_be_strong(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("password\nseven blue herons\n"))

    with pytest.raises(CommandError, match="too short"):
        add_user("ana --role engineer --ask-password")
    assert "herons" not in add_user("ana --role engineer --ask-password")
    assert sign_in("ana", "seven blue herons").status_code == 302


def test_naming_a_user_lifts_their_lockout(underwriter):
    for _ in range(5):
        sign_in("underwriter", "guess")
    assert sign_in("underwriter").status_code == 429

    add_user("underwriter")

    assert sign_in("underwriter").status_code == 302


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("ana --deactivate", "There is no user ana"),
        ("(system) --role engineer", "valid username"),
        ("ana --role underwriter --limit -5", "greater than or equal to 0"),
        ("ana --role underwriter --limit NaN", "Enter a number"),
        ("ana --subject 123", "needs UNDERWRITING_OIDC_ISSUER"),
    ],
)
def test_bad_input_adds_nobody(arguments, complaint):
    with pytest.raises(CommandError, match=complaint):
        add_user(arguments)
    assert not User.objects.exists()
