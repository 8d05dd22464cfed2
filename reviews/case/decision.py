"""The decision form as one person first sees it, and what other terms would come to."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import uuid4

from django.forms import TextInput
from django.utils import timezone

from reviews.case.dossier import Dossier
from reviews.case.forms import CORRECTIONS, CommandForm, TermsForm
from reviews.case.options import Choices, choices_for
from underwriting.cases.commands.authority import assess_loan, second_signature_reasons
from underwriting.cases.commands.request import Arguments
from underwriting.lending.findings import PolicyCheck
from underwriting.lending.money import CENT, Terms
from underwriting.lending.reasons import proposed_reasons
from underwriting.lending.rules import Recommendation, Result
from underwriting.models import DECIDERS, User
from underwriting.record.casefile import CaseFile

USUAL_WAIT = timedelta(days=14)
CLEAN_APPROVAL = "Every rule passes, and I agree with the recommendation."


@dataclass(frozen=True)
class Trial:
    """The open review's facts on some terms, and why this person could not lend on them alone."""

    check: PolicyCheck
    second_signature: list[str]

    @classmethod
    def of(cls, file: CaseFile, user: User, **terms: Any) -> "Trial":
        loan = assess_loan(file, Arguments(**terms))
        reasons = second_signature_reasons(file, loan, user)
        to_the_signer = [r.replace("their", "your").replace("they", "you") for r in reasons]
        return cls(PolicyCheck.of(loan), to_the_signer)

    @property
    def dti(self) -> str:
        return next(found.actual for found in self.check.findings if found.rule == "dti")


@dataclass
class DecisionDesk:
    dossier: Dossier
    user: User
    preset: dict[str, Any]  # what a link, or a rejected command, has already filled in
    sent: CommandForm | None = None

    @cached_property
    def choices(self) -> Choices:
        newer = self.dossier.newer_policy is not None
        return choices_for(self.dossier.file, self.user, newer_policy=newer)

    @property
    def works_cases(self) -> bool:
        return self.user.has_role(*DECIDERS)

    @cached_property
    def form(self) -> CommandForm:
        if self.sent:
            return self.sent
        case = self.dossier.case
        initial = {
            "command_id": uuid4(),
            "review_id": case.review_id,
            "proposal_id": case.proposal_id,
            "respond_by": timezone.localdate() + USUAL_WAIT,
        }
        if self.dossier.in_review:
            check = self.dossier.file.review.policy_check
            initial |= {"reasons": proposed_reasons(check), **as_typed(self.terms_to_offer)}
        form = CommandForm(initial=initial | self.preset)
        for name, figure in CORRECTIONS.items():
            known = self.dossier.figures[figure]
            if isinstance(widget := form.fields[name].widget, TextInput):
                widget.attrs["placeholder"] = f"Now {(known.corrected or known.original).lower()}"
        return form

    @property
    def reasons(self) -> dict[str, list[tuple[str, str]]]:
        """Those that are ticked keep their order, the gravest first, which the notice follows."""
        wording = dict(self.form.reason_choices)
        codes = self.form["reasons"].value() or ()
        ticked = [(code, wording.pop(code)) for code in codes if code in wording]
        return {"ticked": ticked, "others": list(wording.items())}

    @cached_property
    def approval(self) -> Trial:
        return Trial.of(self.dossier.file, self.user)

    @property
    def approval_rationale(self) -> str:
        """Suggested only where there is nothing to explain."""
        clean = self.dossier.file.review.recommendation == Recommendation.APPROVE
        return CLEAN_APPROVAL if clean and not self.approval.second_signature else ""

    @property
    def denial_rationale(self) -> str:
        """Suggested only where rules failed. Any other denial needs the person's own words."""
        concerns = self.dossier.file.review.policy_check.concerns
        failed = [f"{c.label}: {c.actual}" for c in concerns if c.result is not Result.UNKNOWN]
        return f"Does not meet policy. {'; '.join(failed)}." if failed else ""

    @cached_property
    def terms_to_offer(self) -> Terms:
        review = self.dossier.file.review
        if review.offer and review.offer.terms:
            return review.offer.terms
        return review.policy_check.terms

    @cached_property
    def what_if(self) -> TermsForm:
        given = as_typed(self.terms_to_offer) | self.preset
        form = TermsForm(given, auto_id="what_if_%s")
        form.fields["amount"].widget.attrs["data-key"] = "w"
        return form

    @cached_property
    def trial(self) -> Trial | None:
        return try_terms(self.dossier.file, self.user, self.what_if)


def try_terms(file: CaseFile, user: User, form: TermsForm) -> Trial | None:
    return Trial.of(file, user, **form.cleaned_data) if form.is_valid() else None


def as_typed(terms: Terms) -> dict[str, str]:
    amount = f"{terms.amount.quantize(CENT):f}".removesuffix(".00")
    return {"amount": amount, "term_months": str(terms.term_months)}
