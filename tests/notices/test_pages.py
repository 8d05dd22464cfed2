import pytest

from tests.notices.letters import approved, asked, decide, denied, issue, read
from tests.support.cases import assessed, in_days
from tests.support.pages import Form, parsed
from underwriting.embedded.samples import DECLINE
from underwriting.models import CreditBureau, Event, Lender, NoticeWording

pytestmark = pytest.mark.usefixtures("lender")

LENDER = {
    "name": "Typed Bank",
    "address": "1 Main St, Reno, NV 89501",
    "phone": "555-0111",
    "agency_name": "Typed Agency",
    "agency_address": "2 Main St, Reno, NV 89501",
}


def url(case):
    return f"/cases/{case.reference}/notices/"


def submit(client, case, target, **typed):
    """Posts the page's own form, as a browser would."""
    page = parsed(client.get(url(case)))
    form = page.select_one(f'form[action$="{target}/"]')
    data = {field["name"]: field.get("value", "") for field in form("input")}
    data |= {box["name"]: "on" for box in form("input", type="checkbox")}
    data |= {field["name"]: field.text for field in form("textarea")}
    for field in form("select"):
        data[field["name"]] = (field.select_one("[selected]") or field.option)["value"]
    return client.post(form["action"], data | typed, follow=True)


def test_a_new_installation_takes_every_missing_fact_on_the_page(client, underwriter):
    Lender.objects.all().delete()
    CreditBureau.objects.all().delete()
    case = denied(underwriter, applicant_address="")
    client.force_login(underwriter)
    assert submit(client, case, "prepare", issue="").status_code == 422
    typed = {f"lender_{name}": value for name, value in LENDER.items()}
    typed |= {"bureau_name": "Typed Bureau", "bureau_address": "Box 1", "bureau_phone": "555-0122"}
    previewed = submit(
        client, case, "prepare", address="3 Elm St, Reno, NV 89501", key_factors="Late", **typed
    )
    assert "Typed Agency" in previewed.text
    assert "Preview: not issued" in read(client.get(url(case) + "preview.pdf").content)
    assert not case.notices.exists()

    submit(client, case, "prepare", issue="")
    text = read(case.notices.get().pdf)
    assert all(fact in text for fact in ("Typed Bank", "Typed Bureau", "3 Elm St", "1. Late"))
    assert "Preview" not in text
    assert case.notice_facts.count() == 1
    assert not Lender.objects.exists()


def test_the_bureau_last_used_is_offered_first(client, underwriter):
    CreditBureau.objects.create(name="Zenith", address="Box 9", phone="555-0133")
    client.force_login(underwriter)
    submit(client, denied(underwriter), "prepare", key_factors="Late", bureau="named:Zenith")
    case = denied(underwriter, reference="NEXT")
    submit(client, case, "prepare", key_factors="Late", issue="")
    assert "Provided by Zenith" in read(case.notices.get().pdf)


def test_bad_facts_are_explained_and_what_was_typed_is_kept(client, underwriter):
    case = denied(underwriter)
    client.force_login(underwriter)
    for typed, why in [
        ({"key_factors": "A\nB\nC\nD\nE"}, "four at most"),
        ({"address": "12 Elm\x00"}, "U+0000"),
        ({"address": "W" * 100}, "must fit the envelope"),
        ({"score_dated": in_days(1)}, "in the future"),
        ({"score_dated": "0026-12-01"}, "Check the year"),
        ({"score_dated": "2006-12-01"}, "over a year before"),
        ({"address": "N/A"}, "would be printed"),
        ({"address": "14 Birch Lane"}, "city, state and ZIP"),
        ({"key_factors": "Late\nn/a"}, "would be printed"),
        ({"bureau": "another", "bureau_phone": "--"}, "would be printed"),
        ({"score_lowest": 585, "score_highest": 585}, "all possible scores"),
        ({"score_highest": 8500}, "999"),
        ({"checked": ""}, "only suggestions"),
        ({"score_lowest": 600}, "take in the score of 585"),
        ({"bureau": "another"}, "not listed"),
        ({"bureau_name": "Other"}, "or empty this"),
    ]:
        typed = {"key_factors": "Kept factor"} | typed
        response = submit(client, case, "prepare", issue="", **typed)
        assert response.status_code == 422
        assert why in response.text
        assert typed["key_factors"] in response.text
    assert not case.notice_facts.exists()


def test_a_form_for_a_notice_no_longer_owed_is_a_conflict(client, underwriter):
    case = assessed(DECLINE)
    decide(case, underwriter, "ask_applicant", items=["A W-2"], respond_by=in_days(5))
    notice = issue(case, underwriter)
    decide(case, underwriter, "withdraw")
    client.force_login(underwriter)
    sent = {"method": "mail", "sent_on": in_days(0)}
    assert client.post(f"{url(case)}{notice.number}/sent/", sent).status_code == 409
    assert client.post(url(case) + "prepare/", {"issue": ""}).status_code == 409
    assert "Obsolete: do not send" in client.get(url(case)).text


def test_reading_a_preview_is_audited(client, underwriter, compliance):
    case = approved(underwriter)
    client.force_login(compliance)
    assert "Noor Whitfield" in read(client.get(url(case) + "preview.pdf").content)
    assert case.events.get(kind="viewed").actor == "compliance"


def test_markup_stays_text_on_the_page(client, underwriter):
    NoticeWording.objects.update(opening="<i>{applicant_name}</i>")
    case = approved(
        underwriter, applicant_name="<b>Al</b>", applicant_address="<u>1 Elm</u>, Reno, NV 89501"
    )
    client.force_login(underwriter)
    page = parsed(client.get(url(case)))
    assert "<i><b>Al</b></i>" in page.text
    assert not page.select("main i, main b, main u")


def test_compliance_reads_notices_and_engineers_do_not(client, underwriter, compliance, engineer):
    case = approved(underwriter)
    notice = issue(case, underwriter)
    client.force_login(compliance)
    response = client.get(url(case) + "1.pdf")
    assert response.content == notice.pdf
    assert "no-store" in response["Cache-Control"]
    assert case.events.get(kind="exported").actor == "compliance"
    assert "Mark sent" not in client.get(url(case)).text
    assert client.post(url(case) + "1/sent/").status_code == 403
    client.force_login(engineer)
    assert {client.get(url(case) + end).status_code for end in ("", "1.pdf", "preview.pdf")} == {
        403
    }


def test_compliance_edits_are_checked_and_audited(client, underwriter, compliance):
    wording = "/admin/underwriting/noticewording/approval/change/"
    client.force_login(compliance)
    for bad in ("{ssn}", "{applicant_name.__class__}", "{{ reference }}", "{% now 'Y' %}", "{"):
        assert "is not one of" in client.post(wording, {"opening": bad}).text
    assert "cannot print" in client.post(wording, {"opening": "你好"}).text
    reason = "/admin/underwriting/denialreason/bankruptcy/change/"
    assert "cannot print" in client.post(reason, {"text": "破产"}).text
    opening = "Hello {applicant_name}.\r\n\r\nAbout your {purpose} loan:"
    assert client.post(wording, {"opening": opening}).status_code == 302
    assert client.post("/admin/underwriting/lender/1/change/", LENDER).status_code == 302
    bureau = {"name": "Zenith", "address": "Box 9", "phone": "555-0133"}
    assert client.post("/admin/underwriting/creditbureau/add/", bureau).status_code == 302
    assert Event.objects.filter(kind="setting_changed", actor="compliance").count() == 3

    text = read(issue(approved(underwriter), underwriter).pdf)
    assert "Hello Noor Whitfield. About your debt consolidation loan:" in text
    assert "Typed Bank" in text
    client.force_login(underwriter)
    assert client.post(wording, {"opening": "Mine"}, follow=True).status_code == 403


def test_mark_sent_does_not_ignore_a_correction_typed_below_it(client, underwriter):
    case = denied(underwriter, applicant_address="1  Wrong Way, Reno, NV 89501")
    client.force_login(underwriter)
    submit(client, case, "prepare", key_factors="Late\nToo new", issue="")
    form = Form(client, url(case), "Mark sent")
    refused = form.send(address="9 Right Road, Reno, NV 89501")
    assert refused.status_code == 422
    assert "You typed a correction" in refused.text
    assert "9 Right Road" in parsed(refused).select_one("details[open] [name=address]").text
    assert not case.notices.get().sent_on

    form.send()
    assert case.notices.get().sent_on == in_days(0)


def test_a_requests_mailing_is_recorded_on_the_page_after_its_reply(client, underwriter):
    case = asked(underwriter)
    issue(case, underwriter)
    decide(case, underwriter, "record_reply")
    client.force_login(underwriter)
    form = Form(client, url(case), "Record the sending")
    assert "Give the method and the day" in form.send(sent_on="").text
    form.send()
    assert case.notices.get().sent_on == in_days(0)


@pytest.mark.parametrize("debt", [{}, {"monthly_debt": None, "current_dti": 58}], ids=str)
@pytest.mark.parametrize("source", ["named:Zenith", "stated"])
def test_a_denial_on_supplied_debt_alone_asks_where_that_came_from(
    client, underwriter, debt, source
):
    CreditBureau.objects.create(name="Zenith", address="Box 9", phone="555-0133")
    figures = "credit_score open_trade_lines late_payments serious_delinquencies bankruptcies"
    no_report = dict.fromkeys(figures.split())
    case = denied(underwriter, reasons=["excessive_obligations"], **no_report, **debt)
    client.force_login(underwriter)
    assert submit(client, case, "prepare", issue="").status_code == 422  # nothing is preselected

    for answer in ("stated", "named:Zenith", source):  # the last one stands
        submit(client, case, "prepare", bureau=answer)
    submit(client, case, "prepare", issue="")

    text = read(case.notices.get().pdf)
    is_disclosed = source != "stated"
    assert ("Zenith" in text, "Fair Credit Reporting Act" in text) == (is_disclosed, is_disclosed)


def test_a_score_cannot_be_put_down_to_the_applicant(client, underwriter):
    case = denied(underwriter)
    client.force_login(underwriter)
    assert submit(client, case, "prepare", key_factors="Late", bureau="stated").status_code == 422
