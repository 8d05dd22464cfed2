"""Against a loopback provider that checks the client's secret and PKCE, and signs with RSA."""

import secrets
import time
from urllib.parse import urlencode

import httpx2
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from django.contrib.auth import authenticate, get_user
from django.core.management import CommandError
from django.test import Client
from mozilla_django_oidc.utils import generate_code_challenge

from tests.site.steps import add_user
from tests.support.cases import assessed, do
from tests.support.loopback import LoopbackServer
from tests.support.oauth import CLIENT_ID, CLIENT_LOGIN, CLIENT_SECRET
from tests.support.record import PASSWORD
from underwriting.cases import ownership
from underwriting.cases.leavers import free_case, stranded_cases
from underwriting.embedded.samples import DECLINE
from underwriting.models import Event, EventKind, User

KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))
ANA = {"sub": "00u1", "email": "ana@bank.example", "groups": ["Lenders", "Everyone"]}


class Provider(LoopbackServer):
    claims, userinfo, key, down = ANA, {}, KEY, False
    token_login = "client_secret_basic"

    def reply(self, path, headers, fields):
        if self.down:
            return 503, {}, {}
        if path == "/.well-known/openid-configuration":
            names = ["authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"]
            about = {
                "issuer": self.url,
                "token_endpoint_auth_methods_supported": [self.token_login],
            }
            return 200, about | {name: f"{self.url}/{name}" for name in names}, {}
        if path == "/jwks_uri":
            key = jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), as_dict=True)
            return 200, {"keys": [key | {"kid": "1"}]}, {}
        if path == "/authorization_endpoint":
            self.asked, self.code = fields, secrets.token_hex()
            query = urlencode({"code": self.code, "state": fields["state"]})
            return 302, {}, {"Location": f"{fields['redirect_uri']}?{query}"}
        if path == "/userinfo_endpoint":
            return 200, self.userinfo, {}
        # As Okta does, it refuses a client that is named both in the header and in the body.
        logins = {
            "client_secret_basic": (CLIENT_LOGIN, None, None),
            "client_secret_post": (None, CLIENT_ID, CLIENT_SECRET),
        }
        login = headers["Authorization"], fields.get("client_id"), fields.get("client_secret")
        if login != logins[self.token_login]:
            return 401, {"error": "invalid_request"}, {}
        proof = generate_code_challenge(fields["code_verifier"], "S256")
        if (fields["code"], proof) != (self.code, self.asked["code_challenge"]):
            return 400, {"error": "invalid_grant"}, {}
        usual = {"iss": self.url, "aud": CLIENT_ID, "exp": time.time() + 60}
        claims = usual | {"nonce": self.asked["nonce"]} | self.claims
        claims = {name: value for name, value in claims.items() if value is not None}
        token = jwt.encode(claims, self.key, "RS256", {"kid": "1"})
        return 200, {"id_token": token, "access_token": "opaque"}, {}


@pytest.fixture
def provider(configure, db):
    with Provider().serving() as provider:
        environment = {
            "UNDERWRITING_OIDC_ISSUER": provider.url,
            "UNDERWRITING_OIDC_CLIENT_ID": CLIENT_ID,
            "UNDERWRITING_OIDC_CLIENT_SECRET": CLIENT_SECRET,
            "UNDERWRITING_OIDC_GROUPS": "Lenders=underwriter, Leads=supervisor, Audit=compliance",
        }
        configure(environment, "OIDC_", "AUTHENTICATION_BACKENDS", "AXES_ENABLED")
        yield provider


def sign_in(provider, client=None, then="/", **claims):
    client, provider.claims = client or Client(), ANA | claims
    away = client.get("/accounts/oidc/", {"next": then})
    landed = client.get(httpx2.get(away.url, trust_env=False).headers["Location"])
    return get_user(client), landed


def test_groups_become_roles_and_the_limit_starts_at_nothing(provider):
    user, landed = sign_in(provider, then="/?tab=mine")

    assert (user.username, user.roles, user.lending_limit) == (ANA["email"], ["underwriter"], 0)
    assert not user.has_usable_password()
    assert landed.url == "/?tab=mine"
    assert provider.asked["max_age"] == "1800"


def test_roles_follow_the_groups_at_each_sign_in_and_are_audited(provider, client):
    sign_in(provider, client)
    assert sign_in(provider, groups="Audit")[0].roles == ["compliance"]
    assert client.get("/admin/").status_code == 200

    user, landed = sign_in(provider, groups=["Everyone"])

    assert (user.is_authenticated, landed.status_code) == (False, 403)
    assert client.get("/").status_code == 403
    changes = Event.objects.filter(kind=EventKind.ROLES_CHANGED, actor="(single sign-on)")
    held = [change.data["after"]["roles"] for change in changes.order_by("number")]
    assert held == ["underwriter", "compliance", ""]


@pytest.mark.parametrize("groups", [["Audit"], ["Everyone"]])
def test_leaving_the_underwriters_group_frees_ones_cases(provider, policy, groups):
    case = assessed()
    ownership.claim(case.id, sign_in(provider)[0])

    sign_in(provider, groups=groups)

    case.refresh_from_db()
    assert case.owner == ""
    assert case.events.get(kind=EventKind.RELEASED).actor == "(single sign-on)"


def test_a_provider_may_want_the_secret_in_the_body(provider):
    provider.token_login = "client_secret_post"

    assert sign_in(provider)[0].roles == ["underwriter"]


@pytest.mark.parametrize("overage", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_too_many_groups_to_list_takes_no_role_away_and_lets_nobody_in(provider, overage):
    ana, _ = sign_in(provider)

    user, landed = sign_in(provider, groups=None, **overage)

    assert (user.is_authenticated, landed.status_code) == (False, 403)
    assert "too many groups" in landed.text
    assert User.objects.get(pk=ana.pk).roles == ["underwriter"]


def test_app_roles_serve_however_many_groups_a_person_has(provider, settings):
    settings.OIDC_GROUPS_CLAIM = "roles"
    overage = {"groups": None, "_claim_names": {"groups": "src1"}}

    assert sign_in(provider, roles=["Leads"], **overage)[0].roles == ["supervisor"]
    assert "has no access" in sign_in(provider, **overage)[1].text


def test_a_person_is_their_subject_and_not_their_address(provider, supervisor):
    ana, _ = sign_in(provider)

    assert sign_in(provider, email="ana.married@bank.example")[0] == ana
    assert sign_in(provider, sub="00u2")[0].username == "ana@bank.example-2"
    assert sign_in(provider, sub="00u3", preferred_username="supervisor")[0] != supervisor


def test_a_local_account_is_linked_only_by_an_operator(provider, underwriter):
    add_user("underwriter --subject 00u1")

    user, _ = sign_in(provider)

    assert (user, user.lending_limit) == (underwriter, 50_000)
    with pytest.raises(CommandError, match="already signs in as underwriter"):
        add_user("ana --subject 00u1")


def test_groups_may_come_from_the_userinfo_endpoint(provider, settings):
    settings.OIDC_GROUPS_CLAIM = "teams"
    provider.userinfo = {"sub": "someone else", "teams": ["Leads"]}
    assert not sign_in(provider)[0].is_authenticated

    provider.userinfo["sub"] = ANA["sub"]
    assert sign_in(provider)[0].roles == ["supervisor"]


@pytest.mark.parametrize(
    "claims",
    [{"aud": "other"}, {"iss": "other"}, {"exp": 1}, {"nonce": "old"}, {"groups": "Lenders-EU"}],
    ids=str,
)
def test_a_wrong_token_lets_nobody_in(provider, claims):
    _, landed = sign_in(provider, **claims)

    assert landed.status_code == 403
    assert not User.objects.exists()


def test_a_token_under_another_key_lets_nobody_in(provider):
    provider.key = OTHER_KEY

    assert sign_in(provider)[1].status_code == 403
    assert not User.objects.exists()


def test_a_deactivated_person_is_out_whatever_the_provider_says(provider, client):
    user, _ = sign_in(provider, client)

    add_user(f"{user.username} --deactivate")

    assert not get_user(client).is_authenticated
    assert sign_in(provider)[1].status_code == 403


def test_an_outage_of_the_provider_stops_only_new_sign_ins(provider, client):
    sign_in(provider, client)
    back = httpx2.get((other := Client()).get("/accounts/oidc/").url, trust_env=False)
    provider.down = True

    assert "not answering" in other.get(back.headers["Location"]).text
    assert client.get("/").status_code == 200


def test_passwords_are_off_everywhere(provider, client, compliance, rf):
    fields = {"username": "compliance", "password": PASSWORD}

    for address in ("/accounts/login/", "/admin/login/"):
        page = client.post(address, fields, follow=True)
        assert "single sign-on" in page.text
        assert not get_user(client).is_authenticated
    assert authenticate(rf.post("/"), **fields) is None
    with pytest.raises(CommandError, match="passwords are off"):
        add_user("compliance --new-password")


def test_a_session_begun_with_a_password_ends_when_single_sign_on_begins(
    client, compliance, request
):
    client.post("/accounts/login/", {"username": "compliance", "password": PASSWORD})
    assert client.get("/admin/").status_code == 200

    request.getfixturevalue("provider")

    assert client.get("/admin/").status_code == 302


def second_account(request):
    """Switches single sign-on on, and signs in someone whose account was not linked."""
    user, _ = sign_in(request.getfixturevalue("provider"))
    add_user(f"{user.username} --limit 50000")
    return User.objects.get(pk=user.pk)


@pytest.mark.parametrize("is_linked", [False, True])
def test_a_first_signature_stands_only_if_its_account_is_linked(
    policy, underwriter, request, is_linked
):
    case = assessed(DECLINE)
    first = do(case, underwriter, "approve")
    assert first.ground == "proposed"
    again = second_account(request)
    if is_linked:  # to another subject, so these are two people
        add_user("underwriter --subject 00u2")

    second = do(case, again, "countersign", proposal_id=first.id)

    assert second.status == ("accepted" if is_linked else "rejected")
    assert case.outcome == ("approved" if is_linked else "")
    if not is_linked:
        assert list(stranded_cases()) == [case]
        free_case(case.id)
        case.refresh_from_db()
        assert (case.owner, case.proposal) == ("", None)


@pytest.mark.parametrize("is_linked", [False, True])
def test_nobody_lends_alone_on_what_an_unlinked_account_entered(
    policy, underwriter, request, is_linked
):
    case = assessed(entered_by=underwriter)
    again = second_account(request)
    if is_linked:
        add_user("underwriter --subject 00u2")

    assert do(case, again, "approve").ground == ("done" if is_linked else "proposed")
