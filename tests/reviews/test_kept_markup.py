"""Markup that is kept to save time never shows one case, or one reader, in place of another."""

from django import forms

from reviews.field_markup import markup_of
from tests.support.cases import assessed
from tests.support.pages import parsed, signed_in, text_of
from underwriting.cases import ownership
from underwriting.embedded.samples import BORDERLINE
from underwriting.record.applicants import correct_applicant
from underwriting.record.casefile import open_case


def test_a_field_is_drawn_again_when_anything_about_it_differs():
    def drawn(data=None, initial=None, **options):
        form = forms.Form(data, initial=initial)
        form.fields["pick"] = forms.ChoiceField(**{"choices": [("a", "A"), ("b", "B")]} | options)
        return markup_of(form["pick"], "")

    variants = [
        drawn(),
        drawn(label="Other"),
        drawn(help_text="Why"),
        drawn(disabled=True),
        drawn(choices=[("c", "C")]),
        drawn(widget=forms.RadioSelect),
        drawn(initial={"pick": "b"}),
        drawn(data={}),
    ]
    assert len(set(variants)) == len(variants)
    assert drawn() == variants[0]


def test_each_case_has_its_own_figures_in_the_corrections(policy, underwriter):
    client = signed_in(underwriter)
    for case in (assessed(), assessed(BORDERLINE)):
        field = parsed(client.get(f"/cases/{case}/")).select_one("#id_correct_credit_score")
        assert field["placeholder"] == f"Now {case.credit_score}"


def test_a_row_of_the_queue_follows_its_case_and_its_reader(policy, underwriter, supervisor):
    def row(user):
        return text_of(parsed(signed_in(user).get("/?tab=open")), "tbody tr")

    case = assessed()
    assert "You" not in row(underwriter)
    ownership.claim(case.id, underwriter)
    assert "You" in row(underwriter)
    assert "You" not in row(supervisor)
    with open_case(case.id) as file:
        correct_applicant(file, file.applicant, actor="x", name="Ida Corrected", reason="ID seen")
    assert "Ida Corrected" in row(underwriter)
