"""In the memos that are expected here, [figure|evidence] is linked and [figure] is flagged."""

import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.agent.steps import next_round, reviewed
from tests.support.model import calls, submits
from tests.support.pages import case_page, text_of
from tests.support.policies import INQUIRIES, publish_with
from underwriting.agent.figures import fill_in
from underwriting.agent.named_figures import all_names
from underwriting.cases.assessment import Checked
from underwriting.embedded.samples import BORDERLINE
from underwriting.lending.facts import Contradiction, Facts
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.loans import assess
from underwriting.policy.versions import starter_policy

POLICY = starter_policy()


def checked(earlier=None, **figures):
    given = {name: getattr(BORDERLINE, name, None) for name in Facts.model_fields}
    facts = Facts(**{name: value for name, value in given.items() if value is not None} | figures)
    case = assess(facts, POLICY.terms(Decimal(25_000), None, None), POLICY)
    return Checked("", case, PolicyCheck.of(case), [], earlier)


NAMES = all_names(checked(), [])


def marked(memo, figures):
    for figure in reversed(figures):
        start, end = figure["start"], figure["end"]
        inside = "|".join(filter(None, (memo[start:end], figure["evidence"])))
        memo = f"{memo[:start]}[{inside}]{memo[end:]}"
    return memo


def filled(written, case=None):
    return marked(*fill_in(written, all_names(case, []) if case else NAMES))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("DTI is {dti}.", "DTI is [50.91%|dti]."),
        ("DTI: {{ DTI }}%", "DTI: [50.91%|dti]"),
        (
            "A monthly payment of ${monthly_payment}",
            "A monthly payment of [$824.40|monthly_payment]",
        ),
        ("Term: {term_months} months.", "Term: [36 months|terms]."),
        ("{late_payments} late payments", "[1|late_payments] late payments"),
        ("The DTI maximum is {dti.maximum}.", "The DTI maximum is [45%|dti]."),
        ("Ask for a W-2.", "Ask for a W-2."),
    ],
)
def test_a_named_figure_is_filled_in_and_linked(written, expected):
    assert filled(written) == expected


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("credit_score.minimum", "[690|credit_score] (credit score minimum)"),
        ("credit_score.decline_limit", "[620|credit_score] (credit score decline limit)"),
        ("open_trade_lines", "[5|open_trade_lines] (open trade lines)"),
        ("offer.amount", "[$20,461|offer] (loan amount of the nearest offer)"),
    ],
)
def test_one_figure_cannot_be_passed_off_as_another(name, shown):
    assert filled(f"The credit score is {{{name}}}.") == f"The credit score is {shown}."


@pytest.mark.parametrize(
    "expected",
    [
        "The score is [665], which is true, and income is [$95,000].",
        "The score is [seven twenty], or [７２０], or [six hundred] and [sixty-five].",
        "Debts take [half] of income, or [½], or [50.9%]; it is [$76k].",
        "Savings of [{savings}], for [{applicant_name}], who is [{employment}].",
        "The score is [{late_payments}][{open_trade_lines}], or [7][{dti}], or [{amount}]k.",
        "The score is [{late_payments}].[{open_trade_lines}].",
    ],
)
def test_a_number_or_name_of_the_models_own_is_flagged(expected):
    assert filled(re.sub(r"[][]", "", expected)) == expected


def test_a_figure_that_misses_its_limit_is_not_rounded_to_it():
    assert filled("DTI {dti}", checked(monthly_debt=Decimal("2025.61"))) == "DTI [45.0002%|dti]"


def test_an_unknown_figure_is_called_unknown():
    case = checked(credit_score=None)
    assert filled("Credit score: {credit_score}", case) == "Credit score: [unknown|credit_score]"


def test_an_earlier_or_disputed_figure_is_called_one():
    other = Contradiction(figure="credit_score", supplied="780", other="665", other_source="X 9")
    case = checked(checked(credit_score=640).check, contradictions=(other,))
    assert filled("{earlier.credit_score}; {supplied.credit_score}", case) == (
        "[640|changes] (credit score in the last round); "
        "[780|sources_agree] (credit score as supplied)"
    )


PIECES = ["{dti}", "{", "}", "$", "%", "9" * 40, "0", ",", ".", "-", " ", "one ", "W-2", "k", "٦"]


@given(st.lists(st.sampled_from([*PIECES, "{amount}", "İ", "ſix ", "\n"]), max_size=25))
def test_every_digit_is_flagged_or_was_filled_in_by_code(pieces):
    shown = filled("".join(pieces))
    linked = {f"{text}|{evidence}" for text, _, evidence in NAMES.values()}
    assert set(re.findall(r"\[([^]]*\|\w+)]", shown)) <= linked
    assert not re.search(r"\d", re.sub(r"\[[^]]*]|W-2", "", shown))


def test_a_lenders_own_field_and_rule_have_names(db, model):
    publish_with(INQUIRIES)
    model.script = [submits("refer", "{inquiries_6m} is over {recent_inquiries.maximum}.")]
    review = reviewed(fields={"inquiries_6m": 4})
    assert "{inquiries_6m} = 4" in model.requests[0]["messages"][1]["content"].splitlines()
    assert marked(review.memo, review.memo_figures) == (
        "[4|recent_inquiries] (inquiries in 6 months) is over "
        "[3|recent_inquiries] (inquiries in 6 months maximum)."
    )
    assert review.memo_note == ""


def test_every_name_that_the_model_is_given_links_to_a_place_on_the_page(
    policy, model, underwriter
):
    def names_them_all(request):
        told = "\n".join(each["content"] or "" for each in request["messages"])
        names = re.findall(r"^({.*}) = ", told, re.MULTILINE)
        return submits("refer", "; ".join(names) + "; and 12 more.")

    first = reviewed()
    model.script = [calls("try_terms", {"amount": 9999.5, "term_months": 60})]
    model.script.append(calls("nearest_offer"))
    model.answer = names_them_all
    review = next_round(first, underwriter, adjustments={"corrections": {"credit_score": 670}})
    page = case_page(underwriter, review.case)

    links = {link["href"] for link in page.select(".memo a")}
    assert {"#timeline", "#figure-offer", "#figure-changes", "#rule-dti"} <= links
    assert [link for link in links if not page.select(link)] == []
    assert text_of(page, ".memo mark") == "12 (the model’s own figure)"
    assert review.memo_note.startswith("1 figure in the memo is the model’s own")
