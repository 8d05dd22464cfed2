from io import BytesIO

import pytest
from pypdf import PdfReader

from tests.notices.letters import (
    CREDIT_FACTS,
    approved,
    asked,
    countered,
    decide,
    denied,
    issue,
    read,
    send_off,
)
from tests.support.cases import advance, assessed, take_in
from tests.support.gateway import REPORTS
from underwriting.embedded.samples import CLEAN
from underwriting.evidence.gathering import evidence_id, record_report
from underwriting.lending.evidence import CreditReport
from underwriting.models import NoticeWording, Tool
from underwriting.notices.compose import Blocked
from underwriting.notices.draft import Draft
from underwriting.notices.facts import Fact
from underwriting.notices.letter import long_date
from underwriting.record.casefile import open_case

pytestmark = pytest.mark.usefixtures("lender")

ECOA = [
    "Equal Credit Opportunity Act",
    "race, color, religion, national origin, sex, marital status or age",
    "public assistance program",
    "Consumer Credit Protection Act",
    "Example Supervisory Agency (fictional)",
    "1 Example Plaza, Washington, DC 00000",
    "Example Lending Company (fictional) 100 Example Street",
]
FCRA = [
    "did not make the decision",
    "free copy of your report if you ask the agency for it within 60 days",
    "right to dispute",
]


def says(notice, *phrases):
    text = read(notice.pdf)
    assert [phrase for phrase in phrases if phrase not in text] == []
    return text


def with_report(**changes):
    case = take_in(CLEAN)
    report = CreditReport.model_validate(
        REPORTS["credit"] | {"as_of": "2027-01-04T15:00:00Z"} | changes
    )
    with open_case(case.id) as file:
        file.move("running")
        record_report(file, evidence_id(file, Tool.CREDIT), report)
    advance(case)
    return case


def test_a_denial_gives_the_reasons_the_rights_the_bureau_and_the_score(underwriter):
    case = denied(underwriter)
    text = says(
        issue(case, underwriter, **CREDIT_FACTS),
        "Petra Oyelaran 585 Larkspur Avenue Springfield, IL 62701",
        "we have denied your application",
        "1. Excessive obligations in relation to income 2. Delinquent past or present",
        "Test Bureau Address PO Box 7, Allen, TX 75013 Phone 800-555-0142",
        "Your score 585 Possible scores 300 to 850 Date of the score "
        + long_date(CREDIT_FACTS["score_basis"].dated),
        "1. Serious delinquency 2. Balances are too high",
        *ECOA,
        "Page 1 of 2",
        *FCRA,
    )
    assert case.decisions.get().rationale not in text
    assert case.reviews.get().memo[:30] not in text


def test_a_providers_report_needs_nothing_entered(underwriter):
    says(
        issue(denied(underwriter, with_report(score_min=250, score_max=900)), underwriter),
        "Loopback Bureau",
        "Your score 785 Possible scores 250 to 900 Date of the score January 4, 2027",
        "1. Length of time accounts have been established",
    )


@pytest.mark.parametrize(
    ("first", "fifth", "given"),
    [
        ("A", "Too many inquiries", True),
        ("A", "NUMBER OF RECENT ENQUIRIES", True),
        ("A", "Balances", False),
        ("Too many inquiries", "Balances", False),
        ("Too many inquiries", "Time since the last enquiry", False),
    ],
)
def test_a_fifth_key_factor_is_only_for_inquiries_left_out(underwriter, first, fifth, given):
    case = denied(underwriter, with_report(key_factors=[first, "B", "C", "D", fifth]))
    assert (f"5. {fifth}" in says(issue(case, underwriter), "4. D")) is given


def test_a_corrected_score_is_disclosed_without_the_old_scores_factors(underwriter):
    case = with_report()
    correction = {"corrections": {"credit_score": 601}}
    denied(underwriter, decide(case, underwriter, "request_more_info", adjustments=correction))
    assert Draft(case).missing == [Fact.BUREAU, Fact.SCORE_BASIS, Fact.KEY_FACTORS]
    notice = issue(case, underwriter, **CREDIT_FACTS)
    text = says(notice, "Your score 601", "Provided by Test Bureau", "agency Loopback Bureau")
    assert "785" not in text.replace("785 Larkspur", "")
    assert "Length of time" not in text


@pytest.mark.parametrize("report", [{"state": "no_file"}, {"credit_score": 9002}])
def test_a_report_with_no_score_is_disclosed_with_no_score_block(underwriter, report):
    case = denied(underwriter, with_report(**report))
    assert "score" not in says(issue(case, underwriter), "Loopback Bureau", *FCRA)


@pytest.mark.parametrize(("reason", "needs"), [("unemployed", []), ("bankruptcy", [Fact.BUREAU])])
def test_with_no_credit_figures_only_a_credit_reason_calls_for_a_bureau(underwriter, reason, needs):
    figures = "credit_score open_trade_lines late_payments serious_delinquencies bankruptcies"
    case = denied(
        underwriter, reasons=[reason], monthly_debt=None, **dict.fromkeys(figures.split())
    )
    assert Draft(case).missing == needs
    text = says(issue(case, underwriter, **CREDIT_FACTS), *ECOA)
    assert ("Fair Credit Reporting Act" in text) is bool(needs)


def test_an_approval_states_the_stored_terms(underwriter):
    says(
        issue(approved(underwriter), underwriter),
        "Your application is approved",
        "Loan amount $25,000 Term 36 months Interest rate 11.5% a year Monthly payment $824.40",
        "Origination fee None You receive $25,000 Annual percentage rate 11.50% APR",
    )


def test_a_counteroffer_and_then_its_acceptance(underwriter, clock):
    clock("2027-01-04")
    case = countered(underwriter)
    terms = "Loan amount $12,000 Term 48 months Interest rate 11.5% a year Monthly payment $313.07"
    offer = issue(case, underwriter)
    says(offer, "We cannot lend you $25,000 over 36 months", "by January 18, 2027", terms)
    send_off(offer, underwriter)
    says(issue(decide(case, underwriter, "accept_offer"), underwriter), "You accepted", terms)


def test_a_refused_counteroffer_is_followed_by_its_reasons(underwriter):
    case = decide(countered(underwriter), underwriter, "refuse_offer")
    notice = issue(case, underwriter, **CREDIT_FACTS)
    says(notice, "offer was not accepted", "1. Excessive obligations", "Your score 665", *ECOA)


def test_a_request_lists_the_items_as_typed_the_date_and_the_consequence(underwriter, clock):
    clock("2027-01-04")
    says(
        issue(asked(underwriter, ["A lease that names Tomas Reinholt", "A W-2"]), underwriter),
        "1. A lease that names Tomas Reinholt 2. A W-2",
        "by January 18, 2027",
        "no further consideration",
    )


def test_no_wording_removes_the_required_parts(underwriter):
    NoticeWording.objects.update(opening=".", closing="")
    says(issue(denied(underwriter), underwriter, **CREDIT_FACTS), "denied", *ECOA, *FCRA)


@pytest.mark.parametrize(
    "name",
    [
        "Nguyễn Łukasz Иванов",
        "<b>A</b> &amp; <img src='none.png'/>",
        "{lender_name} {{ 7|add:7 }} %s",
    ],
)
def test_a_name_prints_as_it_is_written(underwriter, name):
    notice = issue(asked(underwriter, [name], applicant_name=name), underwriter)
    says(notice, f"{name} 665 Larkspur", f"Dear {name},", f"1. {name}")


@pytest.mark.parametrize("name", ["王伟", "محمد", "प्रिया", "Ann\u202eLee", "W" * 200])
def test_a_name_that_cannot_be_printed_blocks_until_it_is_spelled_out(underwriter, name):
    case = approved(underwriter, applicant_name=name)
    with pytest.raises(Blocked, match="name in letters that print"):
        issue(case, underwriter)
    says(issue(case, underwriter, addressee="Wei Wang"), "Dear Wei Wang,")


def test_markup_in_the_wording_prints_as_it_is_written(underwriter):
    closing = "<b>Thanks</b> &amp; <img src='none.png'/>"
    assert NoticeWording.objects.update(closing=closing)
    says(issue(approved(underwriter), underwriter), closing)


def test_no_other_text_prints_as_a_box(underwriter):
    NoticeWording.objects.update(closing="Thanks 🙂")
    with pytest.raises(Blocked, match=r"cannot print 🙂 \(U\+1F642\)"):
        issue(approved(underwriter), underwriter)


def test_the_longest_list_of_items_runs_on_to_further_pages(underwriter):
    items = [f"Item{number} " + "W" * 290 for number in range(20)]
    says(issue(asked(underwriter, items), underwriter), "20. Item19", "Page 3", "Sincerely")


def test_only_the_address_shows_in_the_window_and_every_font_is_embedded(underwriter):
    address = "Care of Elm House\nApartment 4\n12 Quince Lane\nSpringfield, IL 62701"
    case = decide(assessed(applicant_address=address), underwriter, "approve")
    page = PdfReader(BytesIO(issue(case, underwriter).pdf)).pages[0]
    assert list(page.mediabox) == [0, 0, 612, 792]
    shown = []

    def note(text, outer, inner, *_):
        x, below_top = (outer[4] + inner[4]) / 72, 11 - (outer[5] + inner[5]) / 72
        if text.strip() and 2.04 < below_top < 3.63:
            shown.append(text.strip())
            assert 0.875 < x < 4.375
            assert below_top < 3.17

    page.extract_text(visitor_text=note)
    assert shown == ["Noor Whitfield", *address.split("\n")]
    fonts = [font.get_object() for font in page["/Resources"]["/Font"].values()]
    assert all("/FontFile2" in font["/FontDescriptor"] for font in fonts)
