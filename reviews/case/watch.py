"""Keeping an open case page current, without changing what its reader is about to answer."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Self

from django.core.signing import BadSignature, Signer
from django.utils.functional import cached_property
from pydantic import ValidationError

from underwriting.cases.actions.rounds import REASSESS
from underwriting.cases.choices import Choices
from underwriting.lending.values import Value
from underwriting.models import Case, Command, Event, EventKind, User, Verdict, VerdictCause
from underwriting.record.unread import has_unread
from underwriting.record.workers import hindrance


def _signer(user: User, case_id: str) -> Signer:
    return Signer(salt=f"seen:{user.pk}:{case_id}")


class Seen(Value):
    """What a page is showing. The page holds it, and sends it with each poll and command."""

    revision: int | None = None
    event_count: int | None = None
    form_stamp: str = ""
    form_held: bool = False  # the reader may be filling the form in, so a poll must not replace it
    command_id: str | None = None  # the reader's own, whose fate is on show
    verdict_due: bool = False
    in_flight: bool = False
    stalled: bool = False

    @classmethod
    def read(cls, token: str, user: User, case_id: str) -> Self | None:
        """None unless a page of this case gave the token to this person."""
        try:
            return cls.model_validate_json(_signer(user, case_id).unsign(token))
        except (BadSignature, ValidationError):
            return None

    def still_holds(self, revision: int) -> bool:
        if revision != self.revision:
            return False
        return not self.in_flight or self.stalled == bool(hindrance())


@dataclass
class Watch:
    """How a page that shows `before` is to be brought up to date."""

    case: Case
    user: User
    choices: Choices
    before: Seen
    command: Command | None = None
    draws_case: bool = True  # or only its status, leaving the rest to the next poll

    @property
    def recording(self) -> bool:
        return self.command is not None and self.command.status == Verdict.PENDING

    @property
    def verdict_is_news(self) -> bool:
        return self.before.verdict_due and not self.recording

    @cached_property
    def handover(self) -> Event | None:
        """How the case became someone else's, when that is why the command was rejected."""
        if not self.command or self.command.ground != VerdictCause.NOT_OWNER:
            return None
        handovers = self.case.events.filter(kind__in=(EventKind.CLAIMED, EventKind.REASSIGNED))
        return handovers.order_by("number").last()

    @cached_property
    def replaces_form(self) -> bool:
        if self.recording:
            return not self.before.form_stamp
        if self.verdict_is_news and self.command and self.command.status == Verdict.ACCEPTED:
            return True
        return self._form_is_behind and not self.before.form_held

    @property
    def moved_on(self) -> bool:
        return self._form_is_behind and not self.replaces_form and not self.recording

    @property
    def in_flight(self) -> bool:
        return self.case.is_in_flight

    @cached_property
    def stalled(self) -> bool:
        return self.in_flight and bool(hindrance())

    @property
    def poll_milliseconds(self) -> int | None:
        if self.case.is_closed:
            return None
        if self.stalled:
            return 3000
        if self.recording:
            return 300
        return 1000 if self.in_flight or has_unread(self.case) else 10_000

    @property
    def token(self) -> str:
        """What the page will be showing once it is up to date."""
        case, before = self.case, self.before
        shown = case if self.draws_case else before
        after = Seen(
            revision=shown.revision,
            event_count=shown.event_count,
            form_stamp=self._form_stamp if self.replaces_form else before.form_stamp,
            form_held=self.choices.is_their_turn if self.replaces_form else before.form_held,
            command_id=self.command.id if self.command else None,
            verdict_due=self.recording,
            in_flight=self.in_flight,
            stalled=self.stalled,
        )
        return _signer(self.user, case.id).sign(after.model_dump_json())

    @property
    def _form_is_behind(self) -> bool:
        return self.before.form_stamp != self._form_stamp

    @cached_property
    def _form_stamp(self) -> str:
        """A hash of all that the decision form depends on, to tell when it must be drawn again."""
        case = self.case
        state = (case.review_id, case.status, case.proposal_id, case.notice_owed, case.conditions)
        # A newer policy adds a choice, but the case has not moved.
        actions = sorted(self.choices.names - {REASSESS.name})
        return sha256(repr((state, actions, self.choices.barred)).encode()).hexdigest()[:16]
