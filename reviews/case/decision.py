"""The decision form as one person first sees it, and the panel for trying other terms."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import uuid4

from django.forms import BoundField, TextInput
from django.utils import timezone
from django.utils.functional import cached_property

from reviews.case.forms import PLAIN_ARGUMENTS, CommandForm, TermsForm
from underwriting.cases.actions import Action
from underwriting.cases.choices import Choices
from underwriting.cases.dossier import Dossier
from underwriting.cases.signatures import Trial, try_terms
from underwriting.cases.terms import findings_as_asked
from underwriting.lending.codes import in_sentence
from underwriting.lending.deadlines import USUAL_WAIT
from underwriting.lending.money import CENT, Terms
from underwriting.lending.payoffs import Payoff
from underwriting.lending.reasons import proposed_reasons
from underwriting.models import User


class Option(NamedTuple):
    action: Action[Any]
    suggested_rationale: str
    trial: Trial | None  # what it would lend, unless the person is to choose the terms

    @property
    def lends(self) -> bool:
        return self.action.loan is not None

    @property
    def waits(self) -> bool:
        """For the applicant, so open conditions stay open."""
        return self.action.if_no_answer is not None


@dataclass
class DecisionPanel:
    dossier: Dossier
    user: User
    choices: Choices
    preset: dict[str, Any]  # what a link, or a rejected command, has already filled in
    sent: CommandForm | None = None

    @cached_property
    def options(self) -> list[Option]:
        return [self._option(action) for action in self.choices.actions]

    def _option(self, action: Action[Any]) -> Option:
        suggest, lends_as_asked = action.suggested_rationale, not action.takes("amount")
        return Option(
            action,
            suggest(self.dossier, self.user) if suggest else "",
            self._trial_as_asked if action.loan and lends_as_asked else None,
        )

    @cached_property
    def _trial_as_asked(self) -> Trial:
        return try_terms(self.dossier, self.user)

    @cached_property
    def shown_for(self) -> dict[str, str]:
        """For each argument, the places in the list of the options that take it, as "2 3".

        The style sheet shows a part of the form only while one of its options is chosen.
        """
        places = defaultdict(list)
        for place, action in enumerate(self.choices.actions, start=1):
            for name in action.arguments.model_fields:
                places[name].append(str(place))
        return {name: " ".join(found) for name, found in places.items()}

    @property
    def plain_fields(self) -> list[tuple[BoundField, str]]:
        """Those that need no layout of their own, each with its entry in `shown_for`."""
        wanted = [name for name in PLAIN_ARGUMENTS if name in self.shown_for]
        return [(self.form[name], self.shown_for[name]) for name in wanted]

    @cached_property
    def form(self) -> CommandForm:
        form = self.sent or CommandForm(initial=self._initial() | self.preset, dossier=self.dossier)
        form.add_adjustments(self.dossier)
        return form

    def _initial(self) -> dict[str, Any]:
        case, payoffs = self.dossier.case, self.dossier.adjustments.payoffs or ()
        initial = {
            "command_id": uuid4(),
            "review_id": case.review_id,
            "proposal_id": case.proposal_id,
            "respond_by": timezone.localdate() + USUAL_WAIT,
            "annual_rate": case.underwriters_rate and f"{case.underwriters_rate.normalize():f}",
            "unreviewed": True if case.blocked_on else None,
            "items": "\n".join(self.dossier.items_asked_for),
            "pay_off": [payoff.account for payoff in payoffs if payoff.account],
            "payoffs": "\n".join(
                _payoff_as_typed(payoff) for payoff in payoffs if not payoff.account
            ),
        }
        if self.dossier.in_review:
            check = findings_as_asked(self.dossier)
            initial |= {"reasons": proposed_reasons(check), **as_typed(self.terms_to_offer)}
        return initial

    @property
    def corrections(self) -> Iterator[tuple[BoundField, dict[str, str]]]:
        """Each field, with the attributes that show its figure's present value."""
        for known in self.dossier.figures.values():
            field = self.form[f"correct_{known.name}"]
            now = {"placeholder": f"Now {in_sentence(known.corrected or known.original)}"}
            yield field, now if isinstance(field.field.widget, TextInput) else {}

    @property
    def reasons(self) -> dict[str, list[tuple[str, str]]]:
        """Those that are ticked keep their order, the gravest first, which the notice follows."""
        wording = dict(self.form.reason_choices)
        codes = self.form["reasons"].value() or ()
        ticked = [(code, wording.pop(code)) for code in codes if code in wording]
        return {"ticked": ticked, "others": list(wording.items())}

    @cached_property
    def terms_to_offer(self) -> Terms:
        review = self.dossier.review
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
        asked = self.dossier.asked
        if asked and as_typed(asked).items() <= self.what_if.data.items():
            return self._trial_as_asked
        return self.what_if.trial(self.dossier, self.user)


def as_typed(terms: Terms) -> dict[str, str]:
    return {"amount": _as_typed(terms.amount), "term_months": str(terms.term_months)}


def _payoff_as_typed(payoff: Payoff) -> str:
    balance = f", balance {_as_typed(payoff.balance)}" if payoff.balance else ""
    return f"{payoff.creditor}: {_as_typed(payoff.monthly_payment)}{balance}"


def _as_typed(money: Decimal) -> str:
    return f"{money.quantize(CENT):f}".removesuffix(".00")
