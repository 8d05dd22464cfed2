"""Every form that writes, sent twice and sent from an older page.

A new form, or a new address that takes a POST, fails here until it is guarded and listed.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest
from django.apps import apps
from django.conf import settings
from django.db import connection
from django.test import Client
from django.urls import get_resolver, resolve

from tests.notices import letters
from tests.site.test_every_url import address_of, routes
from tests.support.cases import assessed
from tests.support.database import at_once, sql
from tests.support.desk import APPLICATION
from tests.support.documents.on_case import stub
from tests.support.pages import HTMX, Form, parsed, signed_in, text_of
from tests.support.quality import set_shares
from tests.support.record import PASSWORD, add_user
from underwriting.cases.documents.keeping import add_document
from underwriting.compliance.holds import place_hold
from underwriting.embedded.samples import load_sample_lender
from underwriting.models import (
    Case,
    CreditBureau,
    Event,
    EventKind,
    Lender,
    PolicyDraft,
    Role,
    User,
    case_id_for,
)
from underwriting.policy.drafts import begin_draft

ADMIN = "/admin/underwriting"
DRAFT = ADMIN + "/policydraft/{draft}"
HELD = f"{ADMIN}/case/{case_id_for('OPEN')}/change/"
RIGHT, WRONG = "9 Right Road\nReno, NV 89501", "1 Wrong Way\nReno, NV 89501"
CONTACT = {"name": "Zenith", "address": RIGHT, "phone": "800-555-0133"}
AGENCY = {"agency_name": "The Agency", "agency_address": RIGHT}


@dataclass
class Use:
    """Opening a page, typing, and pressing a button."""

    page: str
    button: str
    typed: dict = field(default_factory=dict)
    # What a colleague does meanwhile that this could undo. None if it only adds something.
    meanwhile: "Use | None" = None
    prepare: Callable = lambda: None

    def opened_by(self, client):
        rows = {"draft": PolicyDraft, "user": User, "bureau": CreditBureau}
        ids = {name: model.objects.earliest("pk").pk for name, model in rows.items()}
        return Form(client, self.page.format(**ids), self.button)


def edit(page, mine, theirs, button="Save", **options):
    return Use(page, button, mine, Use(page, button, theirs), **options)


REDRAFT = Use(f"{DRAFT}/edit/", "Save draft", {"term_months": 50})
READDRESS = Use("/cases/ISSUED/notices/", "Issue and download", {"address": RIGHT})
USES = {
    "user": edit(
        ADMIN + "/user/{user}/change/",
        {"lending_limit": 9, "reason": "Review"},
        {"is_active": [], "reason": "Left"},
    ),
    "lender": edit(f"{ADMIN}/lender/1/change/", {"name": "Mine"}, {"phone": "800-555-0199"}),
    "first lender": edit(
        f"{ADMIN}/lender/add/",
        CONTACT | AGENCY,
        CONTACT | AGENCY | {"name": "Theirs"},
        prepare=lambda: Lender.objects.all().delete(),
    ),
    "wording": edit(
        f"{ADMIN}/noticewording/approval/change/", {"opening": "Mine"}, {"closing": "Theirs"}
    ),
    "reason": edit(f"{ADMIN}/denialreason/bankruptcy/change/", {"text": "Mine"}, {"active": []}),
    "shares": edit(
        f"{ADMIN}/qualityshares/1/change/", {"share-batch": 20}, {"share-exception": 30}
    ),
    "new reason": Use(f"{ADMIN}/denialreason/add/", "Save", {"code": "mine", "text": "Mine"}),
    "bureau": edit(ADMIN + "/creditbureau/{bureau}/change/", {"name": "Mine"}, {"active": []}),
    "new bureau": Use(f"{ADMIN}/creditbureau/add/", "Save", CONTACT),
    "new draft": Use(f"{ADMIN}/policydraft/add/", "Save draft", {"note": "Why"}),
    "edit draft": Use(f"{DRAFT}/edit/", "Save draft", {"term_months": 48}, REDRAFT),
    "field": Use(
        f"{DRAFT}/fields/",
        "Save draft",
        {"fields-0-label": "Pets", "fields-0-kind": "count"},
        REDRAFT,
    ),
    "rule": Use(f"{DRAFT}/rules/?rule=dti", "Save rule", {"tests-0-limit": "40%"}, REDRAFT),
    "switch rule": Use(f"{DRAFT}/rules/", "switch-dti", {}, REDRAFT),
    "price": Use(f"{DRAFT}/prices/", "Save draft", {"prices-0-annual_rate": "9"}, REDRAFT),
    "discard": Use(f"{DRAFT}/change/", "Discard it for good", {}, REDRAFT),
    "publish": Use(f"{DRAFT}/change/", "Publish", {}, REDRAFT),
    "place hold": Use(HELD, "Place another hold", {"reason": "Subpoena"}),
    "lift hold": Use(HELD, "Lift this hold", {"reason": "Settled"}),
    "next case": Use("/", "Next case"),
    "application": Use("/cases/new/", "Enter the application", APPLICATION | {"reference": "N-1"}),
    "identity": edit(
        "/cases/OPEN/credit/identity/1/",
        {"ssn": "666-12-3456", "reason": "The card"},
        {"ssn": "666-12-9999", "reason": "A call"},
        "Save the details",
    ),
    "note": Use("/cases/OPEN/", "Add note", {"note": "Called, no answer"}),
    "claim": Use("/cases/OPEN/", "Claim", {}, Use("/cases/OPEN/", "Claim")),
    "reassign": Use("/cases/OPEN/", "Reassign", {"owner": "ana"}, Use("/cases/OPEN/", "Claim")),
    "withdraw document": Use(
        "/cases/OPEN/documents/1/withdraw/", "Withdraw the document", {"reason": "Wrong case"}
    ),
    "name": edit(
        "/cases/ISSUED/name/",
        {"name": "Ann Mine", "reason": "Her licence"},
        {"name": "Ann Theirs", "reason": "Her passport"},
        "Correct the name",
    ),
    "preview": Use(READDRESS.page, "Preview", {"address": WRONG}, READDRESS),
    "issue": Use(READDRESS.page, READDRESS.button, {"address": WRONG}, READDRESS),
    "mark sent": Use(READDRESS.page, "Mark sent", {}, READDRESS),
}

# The other addresses that take a POST, and why they need no entry above.
OTHERS = {
    "approvals/": "sends commands: batches/test_signing.py",
    "cases/<str:reference>/commands/": "has its command's id and review: commands/test_verdicts.py",
    "operations/cases/<slug:case_id>/": "sends a command",
    "cases/<str:reference>/documents/confirm/": "sends a command",
    "cases/<str:reference>/documents/total/": "stores nothing",
    "cases/<str:reference>/documents/add/": "stores a file that comes twice once",
    "reassign/": "checks each case by itself: reviews/test_reassigning.py",
    "cases/upload/": "stores a row that comes twice once: reviews/test_intake.py",
    "admin/underwriting/case/<str:case_id>/examiner-file/": "is a download",
    "cases/<str:reference>/credit/attach/": "takes a file, and names its review: bureau/",
    **{
        f"api/v1/applications/<str:reference>/{path}": "is for programs, and safe to repeat: api/"
        for path in ("commands", "documents", "notices/<int:number>/delivery")
    },
    "mail/issue/": "has its batch's key, and issues a letter once: mail/test_faults.py",
    "mail/<int:number>/sent/": "judges each letter under its case's lock: mail/test_batches.py",
    "quality/next/": "gives the review that is held already: quality/test_reviewing.py",
    **{
        f"quality/<slug:review_id>/{step}/": "is allowed once: quality/test_reviewing.py"
        for step in ("answer", "hand-back", "findings")
    },
    "accounts/password/": "needs the password that it replaces",
    **dict.fromkeys(["accounts/login/", "accounts/logout/", "admin/logout/"], "ends as it began"),
}


@pytest.fixture
def office(policy):
    set_shares(5, 10, 10)
    load_sample_lender()
    ana = add_user("ana", Role.UNDERWRITER, 50_000)
    begin_draft(ana, policy.policy, "A draft", policy)
    assessed(reference="SPARE")
    place_hold(assessed(reference="OPEN").id, actor="counsel", reason="Lawsuit")
    add_document(case_id_for("OPEN"), "stub.pdf", stub(), actor="ana")
    letters.issue(letters.approved(ana, reference="ISSUED"), ana)


def at_work(name):
    user = add_user(name, Role.SUPERVISOR, 100_000)
    User.objects.filter(pk=user.pk).update(roles=list(Role), is_staff=True)
    return signed_in(user)


def everything_stored():
    """But for who looked at what."""
    models = [
        model
        for model in apps.get_app_config("underwriting").get_models()
        if model not in (Case, Event)
    ]
    tables = (connection.ops.quote_name(model._meta.db_table) for model in models)
    rows = ", ".join(f"ARRAY(SELECT (t.*)::text FROM {table} t ORDER BY 1)" for table in tables)
    stored = dict(zip(models, sql(f"SELECT {rows}")[0], strict=True))
    stored[Case] = list(Case.objects.order_by("pk").values_list("revision", "owner", "on_hold"))
    stored[Event] = set(Event.objects.exclude(kind=EventKind.VIEWED).values_list("pk"))
    return stored


def test_every_form_in_a_template_has_the_guard():
    unguarded = [
        path.name
        for path in (settings.ASSETS / "templates").rglob("*.html")
        for form in re.findall(r"<form\b.*?</form>", path.read_text(), re.S)
        if re.search('method="post"|hx-post', form) and not re.search(r"{[{%] guard\b", form)
    ]
    assert sorted(unguarded) == [
        "503.html",  # sends a kept form again, with the guard that it came with
        *("base.html", "base_site.html", "login.html"),  # signing out and in
        "unsent_form.html",  # as 503.html
        "upload.html",  # a file cannot be kept, and a row that comes twice is stored once
    ]


def test_every_address_that_takes_a_post_is_listed(office):
    client, case = at_work("me"), Case.objects.get(reference="ISSUED")
    listed = set(OTHERS)
    for use in USES.values():
        if use is not USES["first lender"]:
            listed.add(resolve(use.opened_by(client).target).route)
    taken = set()
    for route in set(routes(get_resolver().url_patterns)) - listed:
        address = address_of(route, case)
        # A page that only reads refuses a POST, or answers it as it does a GET and has no form.
        read, posted = client.get(address), client.post(address)
        forms = parsed(read).select("form:has([name=guard])")
        has_form = any((form.get("action") or address) == address for form in forms)
        is_search = bool(parsed(read).select("form[role=search]"))
        only_posted = read.status_code == 405 and posted.status_code != 405
        if only_posted or (has_form and not is_search):
            taken.add(route)
    assert taken == set()


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_sending_it_twice_does_it_once(office, use):
    use.prepare()
    form = use.opened_by(at_work("me"))
    before = everything_stored()
    first = form.send(**use.typed)
    once = everything_stored()
    second = form.send(**use.typed)

    assert before != once == everything_stored()
    assert (first.status_code, second.status_code) == (302, 302)
    assert second["Location"] == first["Location"]


@pytest.mark.parametrize("name", [name for name, use in USES.items() if use.meanwhile])
def test_an_older_page_undoes_nothing(office, name):
    use, me = USES[name], at_work("me")
    use.prepare()
    older = use.opened_by(me)
    before = everything_stored()
    use.meanwhile.opened_by(at_work("colleague")).send(**use.meanwhile.typed)
    theirs = everything_stored()
    answer = older.send(**use.typed)

    assert before != theirs == everything_stored()
    assert answer.status_code == 409
    page = parsed(answer)
    assert "after you opened the page" in text_of(page, "#conflict")
    for column, typed in use.typed.items():
        shown = "•••-••-3456" if column == "ssn" else " ".join(str(typed).split())
        assert shown in text_of(page, "main dd")
    assert "666-12-3456" not in answer.text
    back = page.find("a", string="Load the page as it is now")["href"]
    assert me.get(back, follow=True).status_code == 200


@pytest.mark.parametrize("use", USES.values(), ids=USES)
def test_it_can_be_sent_after_its_session_has_ended(office, use):
    use.prepare()
    me = at_work("me")
    form, before = use.opened_by(me), everything_stored()
    me.logout()
    to_sign_in = form.send(**use.typed).url
    onward = Form(me, to_sign_in, "Sign in").send(username="me", password=PASSWORD).url
    kept = Form(me, onward, "Send it now")
    assert everything_stored()[Event] == before[Event]
    assert kept.send(follow=True).status_code == 200
    assert everything_stored()[Event] > before[Event]


def test_two_clicks_that_arrive_together_make_one_draft(transactional_db, office):
    me = at_work("me")
    form = USES["new draft"].opened_by(me)
    connection.close()

    def click(_):
        client = Client()
        client.cookies = me.cookies
        return client.post(form.target, form.fields | {"note": "Once"})["Location"]

    assert len(set(at_once(click, range(4)))) == 1
    assert PolicyDraft.objects.filter(note="Once").count() == 1


def test_of_colleagues_who_save_together_one_wins(transactional_db, office):
    forms = [USES["lender"].opened_by(at_work(f"colleague{n}")) for n in range(3)]
    connection.close()
    answers = at_once(lambda n: forms[n].send(name=f"Bank {n}").status_code, range(3))
    assert sorted(answers) == [302, 409, 409]
    assert Lender.objects.get().name == f"Bank {answers.index(302)}"


def test_a_slip_is_mended_on_the_form_that_refused_it(office):
    me = at_work("me")
    form = USES["lender"].opened_by(me)
    refused = parsed(form.send(name="Mine", phone=""))
    stamp = refused.select_one("#lender_form [name=guard]")["value"]
    assert form.send(name="Mine", guard=stamp).status_code == 302
    assert Lender.objects.get().name == "Mine"


def test_what_a_form_cannot_undo_does_not_refuse_it(office):
    me, colleague = at_work("me"), at_work("colleague")
    issue, change_limit = READDRESS.opened_by(me), USES["user"].opened_by(me)
    colleague.post("/cases/ISSUED/notes/", {"note": "Called."})
    signed_in(User.objects.get(username="ana"))
    assert issue.send(address=RIGHT).status_code == 302
    assert change_limit.send(lending_limit=9, reason="Review").status_code == 302


def test_a_refusal_is_given_again_and_never_called_done(office):
    lift = USES["lift hold"].opened_by(at_work("me"))
    USES["lift hold"].opened_by(at_work("colleague")).send(reason="Settled")
    for _ in range(2):
        assert "already been lifted" in lift.send(reason="Settled", follow=True).text


def test_a_damaged_stamp_saves_nothing(office):
    form = USES["lender"].opened_by(at_work("me"))
    assert form.send(name="Mine", guard=form.fields["guard"][0][1:]).status_code == 409
    assert Lender.objects.get().name != "Mine"


def test_the_same_note_on_a_new_form_is_a_new_note(office):
    form = USES["note"].opened_by(at_work("me"))
    answers = [form.send(note="Called, no answer", headers=HTMX) for _ in range(2)]
    assert answers[0].text == answers[1].text
    assert answers[1]["HX-Trigger"] == "noted"
    fresh = parsed(answers[1]).select_one("[name=guard]")["value"]
    form.send(note="Called, no answer", guard=fresh, headers=HTMX)
    notes = Case.objects.get(reference="OPEN").notes
    assert notes.filter(text="Called, no answer").count() == 2
