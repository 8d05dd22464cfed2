"""The notice that a case owes: the facts in hand, and what stands in the way of issuing it."""

from collections.abc import Collection
from datetime import date
from operator import attrgetter

from django.utils import timezone
from django.utils.functional import cached_property

from underwriting.cases.actions.conditional import CLEAR_CONDITIONS
from underwriting.cases.actions.items import RECORD_REPLY, items_asked_for
from underwriting.cases.actions.offers import ACCEPT_OFFER, REFUSE_OFFER
from underwriting.cases.conditions import still_needed
from underwriting.lending.reasons import INCOMPLETE
from underwriting.lending.values import Value
from underwriting.models import (
    Applicant,
    Case,
    Decision,
    DenialReason,
    Event,
    EventKind,
    Notice,
    NoticeFacts,
    NoticeKind,
    Outcome,
    Status,
    Verdict,
)
from underwriting.notices import envelope
from underwriting.notices.credit import CreditUse
from underwriting.notices.directory import Directory
from underwriting.notices.facts import Creditor, Entered, Fact, ScoreBasis
from underwriting.notices.income import IncomeUse
from underwriting.notices.letter import long_date
from underwriting.notices.owed import FIRST, events_for, positions_concerned
from underwriting.notices.sense import is_mailable, is_placeholder, list_items, score_date_problem
from underwriting.notices.typeface import cannot_print, tidy
from underwriting.plumbing.prepared import all_rows, rows_among

AWAIT_AN_ANSWER = (
    NoticeKind.COUNTEROFFER,
    NoticeKind.INCOMPLETENESS,
    NoticeKind.CONDITIONAL_APPROVAL,
)
ANSWERS = (RECORD_REPLY.name, ACCEPT_OFFER.name, REFUSE_OFFER.name, CLEAR_CONDITIONS.name)
# After one of these, a letter that was issued must not go out.
CORRECTIONS = (
    EventKind.NOTICE_FACTS_ENTERED,
    EventKind.APPLICANT_CORRECTED,
    EventKind.ITEMS_CORRECTED,
)
_DECISIONS = Decision.objects.select_related("review__policy_call")


def owed_key(case: Case, position: int = FIRST) -> str:
    """Names what is owed, so that a form drawn for one notice cannot issue the next."""
    return f"{case.review_id}:{case.notice_owed}" + ("" if position == FIRST else f":{position}")


def owed_to(case: Case) -> list[int]:
    """The positions of the applicants whose notice has not been sent."""
    positions = case.positions if case.notice_owed else []
    return [each for each in positions if owed_key(case, each) != case.notice_sent_to_one]


def awaiting_dispatch(case: Case, position: int = FIRST) -> Notice | None:
    """The one issued notice that may still be marked sent: none, if facts were corrected since."""
    return all_awaiting_dispatch([case]).get((case.id, position))


def all_awaiting_dispatch(cases: Collection[Case]) -> dict[tuple[str, int], Notice]:
    """By case id and applicant's position, in two queries however many cases there are."""
    owed = {(case.review_id, case.notice_owed) for case in cases}
    issued = rows_among(Notice, "case_id", [it.id for it in cases], without=("pdf", "letter"))
    issued.sort(key=attrgetter("number"))
    latest = {(it.case_id, it.applicant): it for it in issued if (it.review_id, it.kind) in owed}
    unsent = {whose: notice for whose, notice in latest.items() if not notice.sent_on}
    ids, kinds = [id for id, _ in unsent], list(map(str, CORRECTIONS))
    wanted = "WHERE case_id = ANY (%s) AND kind = ANY (%s)"
    for event in all_rows(Event, wanted, ids, kinds) if ids else ():
        for position in positions_concerned(event.data):
            whose = str(event.case_id), position
            if (notice := unsent.get(whose)) and notice.position < event.number:
                del unsent[whose]
    return unsent


def answered_on(notice: Notice) -> date | None:
    """The day on which the applicant answered a letter that was never marked sent, if they did.

    Such a letter can still be marked sent afterwards, unless it had been corrected or replaced.
    """
    if notice.sent_on or notice.kind not in AWAIT_AN_ANSWER:
        return None
    case = notice.case
    if (notice.review_id, notice.kind) == (case.review_id, case.notice_owed):
        return None  # some conditions may have been met, but it still waits for others
    answers = case.commands.filter(
        submitted_at__gte=notice.issued_at,
        review_id=notice.review_id,
        action__in=ANSWERS,
        status=Verdict.ACCEPTED,
    )
    if not (answer := answers.order_by("submitted_at").first()):
        return None
    outdated = events_for(case, notice.applicant).filter(
        kind__in=(*CORRECTIONS, EventKind.NOTICE_ISSUED),
        number__gt=notice.position,
        at__lt=answer.submitted_at,
    )
    return None if outdated.exists() else timezone.localdate(answer.submitted_at)


class Draft:
    def __init__(self, case: Case, position: int = FIRST) -> None:
        self.case, self.position = case, position
        self.kind = NoticeKind(case.notice_owed)
        self.directory = Directory()

    @cached_property
    def applicant(self) -> Applicant:
        return next(it for it in self.case.applicants.all() if it.position == self.position)

    @cached_property
    def entries(self) -> list[NoticeFacts]:
        return [it for it in self.case.notice_facts.all() if it.applicant == self.position]

    @cached_property
    def decision(self) -> Decision:
        decision = _DECISIONS.get(pk=Decision.id_for(self.case.id, self.case.round))
        decision.case = self.case
        return decision

    @cached_property
    def entered(self) -> Entered:
        latest = max(self.entries, key=attrgetter("position"), default=None)
        if latest is None:
            return Entered()
        entered = Entered.model_validate(latest.facts)
        # A name or item that was retyped so as to print is dropped if the original was corrected
        # since.
        if self.applicant.as_of(latest.position).name != self.applicant.name:
            entered = entered.model_copy(update={"addressee": None})
        later = self.case.events.filter(number__gt=latest.position)
        if entered.items and later.filter(kind=EventKind.ITEMS_CORRECTED).exists():
            entered = entered.model_copy(update={"items": None})
        return entered if latest.review_id == self.case.review_id else entered.for_a_later_review()

    @property
    def is_adverse(self) -> bool:
        return self.kind == NoticeKind.ADVERSE_ACTION

    @cached_property
    def is_priced_by_risk(self) -> bool:
        """Whether it offers a loan under a policy that has a price grid."""
        review = self.decision.review
        offers_a_loan = self.decision.terms and not self.is_adverse
        return bool(offers_a_loan and review and review.policy_version.policy.prices)

    @cached_property
    def credit(self) -> CreditUse | None:
        if not (self.is_adverse or self.is_priced_by_risk):
            return None
        use = CreditUse.in_decision(self.decision, self.position, self.directory)
        return None if use and use.only_debt and not self.is_adverse else use

    @property
    def debt_was_stated(self) -> bool:
        """Whether someone has said that the one credit figure is the applicant's own word."""
        return bool(self.credit and self.credit.only_debt and self.entered.debt_was_stated)

    @cached_property
    def income(self) -> IncomeUse | None:
        return IncomeUse.in_decision(self.decision, self.position) if self.is_adverse else None

    @property
    def lender(self) -> Creditor | None:
        return self.directory.lender or self.entered.lender

    @property
    def addressee(self) -> str:
        return tidy(self.entered.addressee or self.applicant.name)

    @property
    def recipient(self) -> tuple[str, ...]:
        return (self.addressee, *envelope.address_lines(self.applicant.address))

    @cached_property
    def items_as_typed(self) -> tuple[str, ...]:
        if self.kind == NoticeKind.INCOMPLETENESS:
            return list_items(items_asked_for(self.case))
        return list_items(still_needed(self.case)) if self.kind in AWAIT_AN_ANSWER else ()

    @property
    def items(self) -> tuple[str, ...]:
        """What the letter asks the applicant for."""
        needs_respelling = Fact.ITEMS in self.to_enter
        return (needs_respelling and self.entered.items) or self.items_as_typed

    @property
    def last_day(self) -> date | None:
        return self.case.conditions_due or self.decision.respond_by

    @property
    def went_unanswered(self) -> bool:
        """Nothing was turned down: the applicant did not send what was needed."""
        return self.case.outcome == Outcome.INCOMPLETE

    @property
    def reasons(self) -> tuple[str, ...]:
        if self.went_unanswered:
            return (DenialReason.objects.get(code=INCOMPLETE).text,)
        return tuple(reason["text"] for reason in self.decision.reasons)

    @cached_property
    def to_enter(self) -> list[Fact]:
        """What the record lacks, whether or not someone has entered it since."""
        name = self.applicant.name
        lacking = {
            Fact.ADDRESSEE: cannot_print(name)
            or is_placeholder(name)
            or not envelope.fits(name, within=2),
            Fact.LENDER: not self.directory.lender,
            Fact.ITEMS: cannot_print(*self.items_as_typed),
        }
        return [
            *(fact for fact, lacked in lacking.items() if lacked),
            *(self.credit.lacks(is_adverse=self.is_adverse) if self.credit else ()),
            *(self.income.lacks if self.income else ()),
        ]

    @property
    def missing(self) -> list[Fact]:
        lacking = [fact for fact in self.to_enter if not self._has_entered(fact)]
        return lacking if self.applicant.address else [Fact.ADDRESS, *lacking]

    def _has_entered(self, fact: Fact) -> bool:
        """What is stored is judged too, since it may date from before the form refused nonsense."""
        if fact is Fact.BUREAU and self.debt_was_stated:
            return True
        match getattr(self.entered, fact.name.lower()):
            case ScoreBasis(dated=dated):
                return not score_date_problem(dated, self.case.received_on)
            case Value() as details:
                return not any(is_placeholder(text) for _, text in details)
            case tuple(lines):
                return bool(lines) and not any(map(is_placeholder, lines))
            case int():
                return True
            case text:
                return not is_placeholder(text or "")

    @property
    def address_problem(self) -> str:
        if Fact.ADDRESSEE in self.missing:
            return cannot_print(self.applicant.address)
        return address_problem(self.addressee, self.applicant.address)

    @property
    def overtaken(self) -> str:
        """Why an offer or a request can no longer go out, though the case has not caught up."""
        if self.kind not in AWAIT_AN_ANSWER:
            return ""
        if self.case.status != Status.AWAITING_APPLICANT:
            return "The case is no longer waiting on the applicant."
        if (last_day := self.last_day) and last_day < timezone.localdate():
            return f"The applicant's time to answer ended on {long_date(last_day)}."
        return ""

    @property
    def obstacle(self) -> str:
        """Why it cannot be issued as things stand. Empty if it is ready."""
        if overtaken := self.overtaken:
            return overtaken
        if missing := self.missing:
            needs = f"The notice needs {'; '.join(missing)}."
            if Fact.BUREAU in missing and self.credit and self.credit.unlisted_bureau:
                return f"{needs} “{self.credit.unlisted_bureau}” is not on compliance's list."
            return needs
        problem = self.address_problem
        return problem and f"Correct the applicant's address. {problem}"


def address_problem(addressee: str, address: str) -> str:
    if unprintable := cannot_print(address):
        return unprintable
    if not envelope.fits(addressee, *envelope.address_lines(address)):
        lines = envelope.MOST_LINES
        return f"The name and address must fit the envelope's window: {lines} short lines in all."
    if address and not is_mailable(address):
        return (
            "A letter needs the street, city, state and ZIP code. "
            "For an address abroad, put the country's name on the last line."
        )
    return ""
