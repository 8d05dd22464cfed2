from decimal import Decimal

import pytest
from django.core.exceptions import PermissionDenied
from django.forms import modelform_factory

from underwriting.compliance.admin.base import site
from underwriting.compliance.admin.people import AuthorityForm
from underwriting.compliance.staff import set_authority
from underwriting.models import DenialReason, Event, EventKind, Role, User
from underwriting.site.models import Identity


def events(kind):
    return list(Event.objects.filter(kind=kind).order_by("number"))


def test_the_pages_pass_djangos_checks():
    """`check` may come to them before the URLs have loaded them."""
    assert site.is_registered(DenialReason)
    assert site.check(None) == []


def test_a_stranger_is_sent_to_the_products_own_sign_in(client, db):
    for path in ("/admin/", "/admin/login/"):
        assert client.get(path).url == "/accounts/login/?next=/admin/"


def test_only_compliance_and_superusers_get_in(client, compliance, supervisor):
    User.objects.filter(pk=supervisor.pk).update(is_staff=True)
    root = User.objects.create_superuser("root")
    for user, status in ((compliance, 200), (root, 200), (supervisor, 403)):
        client.force_login(user)
        assert client.get("/admin/", follow=True).status_code == status


@pytest.mark.parametrize("address", ["user/?role=%00", "case/%00/change/", "event/?actor=%00"])
def test_an_address_that_postgres_cannot_take_is_refused(client, compliance, address):
    client.force_login(compliance)
    assert client.get(f"/admin/underwriting/{address}").status_code == 400


def test_a_change_of_authority_is_audited(client, compliance, underwriter):
    client.force_login(compliance)
    form = {"roles": ["compliance"], "lending_limit": 10, "is_active": "on", "reason": "Moved"}
    client.post(f"/admin/underwriting/user/{underwriter.pk}/change/", form)

    underwriter.refresh_from_db()
    assert (underwriter.roles, underwriter.is_staff) == (["compliance"], True)
    [event] = events(EventKind.ROLES_CHANGED)
    assert (event.actor, event.reason) == ("compliance", "Moved")
    assert event.data["before"]["lending_limit"] == "$50,000"
    assert event.data["after"] == {"roles": "compliance", "lending_limit": "$10", "active": True}


def test_roles_that_sign_in_would_put_back_cannot_be_changed(settings, underwriter):
    settings.OIDC_ISSUER = "http://127.0.0.1:1"
    Identity.objects.create(user=underwriter, issuer=settings.OIDC_ISSUER, subject="u")
    form_class = modelform_factory(User, AuthorityForm, fields=list(AuthorityForm.base_fields))
    form = form_class({"lending_limit": 10, "reason": "Moved"}, instance=underwriter)
    assert form.is_valid()
    assert (form.cleaned_data["roles"], form.cleaned_data["lending_limit"]) == (["underwriter"], 10)


def test_setting_the_same_authority_again_is_no_event(underwriter):
    same = {"roles": [Role.UNDERWRITER], "lending_limit": Decimal("50000.00")}
    set_authority(underwriter, actor="someone", **same)
    assert not events(EventKind.ROLES_CHANGED)


def test_nobody_changes_their_own_authority(client, compliance):
    User.objects.filter(pk=compliance.pk).update(is_superuser=True)
    client.force_login(compliance)
    url = f"/admin/underwriting/user/{compliance.pk}/change/"
    assert "Ask a colleague" in client.get(url).text
    form = {"roles": ["supervisor"], "lending_limit": 10, "is_active": "on", "reason": "Mine"}
    assert client.post(url, form).status_code == 403
    with pytest.raises(PermissionDenied):
        set_authority(compliance, lending_limit=5, actor="compliance")


def test_a_denial_reason_is_retired_and_never_deleted(client, compliance):
    client.force_login(compliance)
    reason = DenialReason.objects.first()
    url = f"/admin/underwriting/denialreason/{reason.pk.replace('_', '_5F')}"
    assert client.post(f"{url}/delete/", {"post": "yes"}).status_code == 403
    client.post(f"{url}/change/", {"text": reason.text})

    reason.refresh_from_db()
    assert not reason.active
    [event] = events(EventKind.SETTING_CHANGED)
    assert event.data == {"before": {"active": "True"}, "after": {"active": "False"}}
