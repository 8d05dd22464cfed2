"""Every URL, asked for by every role. A new URL fails here until someone says who may use it."""

import re

import pytest
from django.test import Client
from django.urls import get_resolver, resolve

from tests.notices import letters
from tests.support.cases import assessed
from tests.support.record import add_user
from underwriting.compliance.admin.base import site
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import Role

NAME, STREET = "Zephyrine Quillfeather", "4417 Marrowbone Crescent"

SIGNED_OUT, NO_ROLE = "signed out", "no role"
DECIDERS = {"underwriter", "supervisor"}
COMPLIANCE = {"compliance"}
READERS = DECIDERS | COMPLIANCE
OPERATORS = {"engineer", "supervisor"}
STAFF = set(Role.values)
SIGNED_IN = STAFF | {NO_ROLE}
ANYONE = SIGNED_IN | {SIGNED_OUT}

CASE = "cases/<str:reference>/"
WHO_MAY = {
    "accounts/login/": ANYONE,
    "accounts/oidc/": ANYONE,
    "accounts/oidc/callback/": ANYONE,
    "accounts/logout/": SIGNED_IN,
    "accounts/password/": SIGNED_IN,
    "accounts/unsent/": SIGNED_IN,
    "admin/password_change/": SIGNED_IN,
    "": STAFF,
    "reassign/": {"supervisor"},
    "approvals/": DECIDERS,
    "approvals/<slug:batch_id>/": DECIDERS,
    "cases/new/": DECIDERS,
    "cases/next/": DECIDERS,
    "cases/upload/": DECIDERS,
    CASE: READERS,
    CASE + "poll/": READERS,
    CASE + "before/<int:before>/": READERS,
    CASE + "commands/": DECIDERS,
    CASE + "what-if/": DECIDERS,
    CASE + "notes/": DECIDERS,
    CASE + "name/": DECIDERS,
    CASE + "credit/<int:position>/original/": READERS,
    CASE + "credit/attach/": DECIDERS,
    CASE + "credit/identity/<int:position>/": DECIDERS,
    CASE + "owner/": DECIDERS,
    CASE + "documents/": READERS,
    CASE + "documents/poll/": READERS,
    CASE + "documents/<int:number>/pages/<int:page>.jpg": READERS,
    CASE + "documents/add/": DECIDERS,
    CASE + "documents/total/": DECIDERS,
    CASE + "documents/confirm/": DECIDERS,
    CASE + "documents/<int:number>/withdraw/": DECIDERS,
    CASE + "notices/": READERS,
    CASE + "notices/preview.pdf": READERS,
    CASE + "notices/<int:number>.pdf": READERS,
    CASE + "notices/prepare/": DECIDERS,
    CASE + "notices/<int:number>/sent/": DECIDERS,
    "team/": {"supervisor"},
    "mail/": READERS,
    "mail/issue/": DECIDERS,
    "mail/<int:number>/": READERS,
    "mail/<int:number>/to-send.pdf": READERS,
    "mail/<int:number>/sent.pdf": READERS,
    "mail/<int:number>/sent/": DECIDERS,
    "quality/": READERS,
    "quality/next/": READERS,
    "quality/<slug:review_id>/": READERS,
    "quality/<slug:review_id>/answer/": READERS,
    "quality/<slug:review_id>/hand-back/": READERS,
    "quality/<slug:review_id>/findings/": READERS,
    "operations/": OPERATORS,
    "operations/cases/": OPERATORS,
    "operations/cases/<slug:case_id>/": OPERATORS,
    "operations/delays/<slug:cause>/": OPERATORS,
    "admin/": COMPLIANCE,
    "admin/login/": COMPLIANCE,
    "admin/logout/": SIGNED_IN,
    "admin/password_change/done/": COMPLIANCE,
    "admin/jsi18n/": COMPLIANCE,
    "admin/autocomplete/": set(),
    "admin/r/<path:content_type_id>/<path:object_id>/": COMPLIANCE,
    "admin/^(?P<app_label>underwriting)/$": COMPLIANCE,
    "admin/(?P<url>.*)$": COMPLIANCE,
    "admin/underwriting/case/<str:case_id>/examiner-file/": COMPLIANCE,
    "admin/underwriting/case/<str:case_id>/hold/": COMPLIANCE,
}
for report in (
    "exceptions",
    "overrides",
    "agreement",
    "quality",
    "denial-reasons",
    "time-to-decision",
    "notices",
):
    WHO_MAY[f"admin/reports/{report}/"] = COMPLIANCE
for step in ("edit", "fields", "rules", "switch", "prices", "backtest", "publish", "discard"):
    WHO_MAY[f"admin/underwriting/policydraft/<int:draft_id>/{step}/"] = COMPLIANCE
# A session opens none of the API but its description.
API, APPLICATION = "api/v1/", "api/v1/applications/<str:reference>"
WHO_MAY |= dict.fromkeys([API, API + "docs", API + "openapi.json"], ANYONE)
WHO_MAY |= {API + "applications": set(), API + "events": set(), APPLICATION: set()}
for part in (
    *("commands", "commands/<str:command_id>", "documents"),
    *("notices/<int:number>.pdf", "notices/<int:number>/delivery"),
):
    WHO_MAY[f"{APPLICATION}/{part}"] = set()
# Admin's pages for each model, and whether compliance may add to it. Nobody deletes.
MAY_ADD = {
    "creditbureau": True,
    "denialreason": True,
    "lender": True,  # once there is one, adding leads to it
    "noticewording": False,
    "user": False,
    "policydraft": True,
    "qualityshares": True,
    "policyversion": False,
    **dict.fromkeys(["case", "command", "decision", "event", "review", "toolcall"], False),
}
for model, may_add in MAY_ADD.items():
    pages = f"admin/underwriting/{model}/"
    one = pages + "<path:object_id>/"
    WHO_MAY |= dict.fromkeys([pages, one, one + "change/", one + "history/"], COMPLIANCE)
    WHO_MAY |= {pages + "add/": COMPLIANCE if may_add else set(), one + "delete/": set()}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        yield from routes(pattern.url_patterns, route) if hasattr(pattern, "app_name") else [route]


def address_of(route, case):
    values = {"reference": case.reference, "case_id": case.id, "cause": "no_policy"}
    for model in site._registry:
        if f"/{model._meta.model_name}/" in route and (row := model.objects.first()):
            values["object_id"] = str(row.pk)
    route = route.replace("^(?P<app_label>underwriting)/$", "underwriting/")
    route = route.replace("(?P<url>.*)$", "elsewhere/")
    return "/" + re.sub(r"<\w+:(\w+)>", lambda part: values.get(part[1], "1"), route)


def is_refused(response):
    location = response.get("Location", "")
    return response.status_code in (401, 403) or bool(re.match(r"/\w+/login/\?next=", location))


@pytest.fixture
def case(policy, underwriter):
    load_sample_lender()
    applicant = {"applicant_name": NAME, "applicant_address": f"{STREET}, Dayton, OH 45402"}
    assessed(reference="OPEN-1", **applicant)
    case = letters.denied(underwriter, **applicant)
    letters.issue(case, underwriter, **letters.CREDIT_FACTS)
    return case


def test_every_url_has_a_rule():
    assert set(routes(get_resolver().url_patterns)) == set(WHO_MAY)


@pytest.mark.parametrize("who", sorted(ANYONE))
def test_each_role_gets_in_where_it_may_and_nowhere_else(case, who):
    client = Client()
    user = add_user("visitor", who) if who in STAFF else add_user("visitor", Role.ENGINEER)
    if who == NO_ROLE:
        user.roles = []
        user.save()
    admitted, seen = set(), b""
    for route in WHO_MAY:
        if who != SIGNED_OUT and "_auth_user_id" not in client.session:
            client.force_login(user)
        address = address_of(route, case)
        assert resolve(address).route == route.replace("^", "")
        answers = [client.get(address, {"q": "Zeph"} if route == "" else {}), client.post(address)]
        for answer in answers:
            assert "no-store" in answer["Cache-Control"], address
            assert "default-src 'self'" in answer["Content-Security-Policy"], address
            seen += answer.getvalue()
        if any(answer.status_code != 405 and not is_refused(answer) for answer in answers):
            admitted.add(route)

    assert admitted == {route for route, allowed in WHO_MAY.items() if who in allowed}
    assert (b"Quillfeather" in seen, b"Marrowbone" in seen) == (who in READERS,) * 2
