"""Single sign-on: believing the provider's token, and turning its groups into roles."""

import itertools
import re
from functools import cache
from typing import Any

import jwt
import requests
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db import transaction
from mozilla_django_oidc.auth import OIDCAuthenticationBackend

from underwriting.compliance.staff import set_authority
from underwriting.models import User
from underwriting.site.models import Identity
from underwriting.site.sessions import PasswordBackend

ACTOR = "(single sign-on)"
Claims = dict[str, Any]


class NotAdmitted(Exception):
    """The provider knows this person, but they have no business here."""


class GroupsLeftOut(Exception):
    """The provider sent a note that this person has too many groups, in place of the groups."""


@cache
def discover(issuer: str) -> dict[str, Any]:
    address = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    response = requests.get(address, timeout=settings.OIDC_TIMEOUT)
    response.raise_for_status()
    provider: dict[str, Any] = response.json()
    if provider.get("issuer") != issuer:
        raise SuspiciousOperation(f"UNDERWRITING_OIDC_ISSUER should be {provider.get('issuer')}")
    return provider


class Backend(OIDCAuthenticationBackend):  # type: ignore[misc]
    get_user = PasswordBackend.get_user  # The library's lets a deactivated user stay signed in.

    def __init__(self) -> None:
        """Every request builds a backend. The provider is looked up only for a sign-in."""

    def authenticate(self, request: Any, **credentials: Any) -> Any:
        if "nonce" not in credentials:
            return None
        super().__init__()
        return super().authenticate(request, **credentials)

    @staticmethod
    def get_settings(name: str, *default: Any) -> Any:
        endpoints = {
            "OIDC_OP_AUTHORIZATION_ENDPOINT": "authorization_endpoint",
            "OIDC_OP_TOKEN_ENDPOINT": "token_endpoint",
            "OIDC_OP_USER_ENDPOINT": "userinfo_endpoint",
            "OIDC_OP_JWKS_ENDPOINT": "jwks_uri",
        }
        provider = discover(settings.OIDC_ISSUER)
        if name in endpoints:
            return provider.get(endpoints[name])
        return getattr(settings, name, *default)

    def get_token(self, payload: dict[str, str]) -> Any:
        """The library leaves `client_id` in the body beside Basic authentication, and Okta refuses
        that as a second credential."""
        basic = "client_secret_basic"
        methods = discover(settings.OIDC_ISSUER).get("token_endpoint_auth_methods_supported")
        if basic not in (methods or [basic]):
            return super().get_token(payload)
        login = payload.pop("client_id"), payload.pop("client_secret")
        response = requests.post(
            self.OIDC_OP_TOKEN_ENDPOINT, payload, auth=login, timeout=settings.OIDC_TIMEOUT
        )
        self.raise_token_response_error(response)
        return response.json()

    def get_payload_data(self, token: str, key: jwt.PyJWK) -> Claims:
        """The library checks neither who issued a token nor whom it is for."""
        return jwt.decode(
            token,
            key,
            algorithms=["RS256", "ES256"],
            issuer=settings.OIDC_ISSUER,
            audience=settings.OIDC_RP_CLIENT_ID,
            leeway=60,
            options={"require": ["exp", "sub"]},
        )

    def get_or_create_user(self, access_token: str, id_token: str, payload: Claims) -> User:
        if settings.OIDC_GROUPS_CLAIM not in payload and self.OIDC_OP_USER_ENDPOINT:
            more = self.get_userinfo(access_token, id_token, payload)
            if more.get("sub") == payload["sub"]:
                payload = more | payload
        if _groups_left_out(payload):
            raise GroupsLeftOut  # Unknown groups are no reason to take a person's roles away.
        user = _user_with_todays_roles(payload)
        if not (user and user.is_active and user.roles):
            raise NotAdmitted
        return user


def _groups_left_out(claims: Claims) -> bool:
    """Entra ID marks a person with over 200 groups in one of these two ways."""
    name = settings.OIDC_GROUPS_CLAIM
    elsewhere = name in claims.get("_claim_names", ())
    return name not in claims and (elsewhere or (name == "groups" and "hasgroups" in claims))


@transaction.atomic
def _user_with_todays_roles(claims: Claims) -> User | None:
    groups = claims.get(settings.OIDC_GROUPS_CLAIM) or []
    held = [groups] if isinstance(groups, str) else groups
    roles = {role for group, role in settings.OIDC_GROUP_ROLES if group in held}
    identity = {"issuer": claims["iss"], "subject": claims["sub"]}
    if known := Identity.objects.filter(**identity).first():
        user = known.user
    elif roles:
        user = User.objects.create_user(_free_username(claims))
        Identity.objects.create(user=user, **identity)
    else:
        return None
    User.objects.filter(pk=user.pk).update(
        first_name=str(claims.get("given_name") or "")[:150],
        last_name=str(claims.get("family_name") or "")[:150],
        email=str(claims.get("email") or "")[:254],
    )
    set_authority(user, actor=ACTOR, roles=roles, reason="Groups at the identity provider.")
    return user


def _free_username(claims: Claims) -> str:
    """The audit trail knows people by this name, so it never changes and is never shared."""
    given = claims.get("preferred_username") or claims.get("email") or claims["sub"]
    name = re.sub(r"[^\w.@+-]", "-", User.normalize_username(str(given)))[:140]
    candidates = itertools.chain([name], (f"{name}-{n}" for n in itertools.count(2)))
    return next(c for c in candidates if not User.objects.filter(username__iexact=c).exists())
