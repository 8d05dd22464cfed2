"""Some weeks of a team's work, so that the demo's pages have something to show.

Each case is taken through the product's own services with the clock set back. So its audit trail
is whole, and a case whose story has not ended by now is left open, or owing its letter.
"""

import random
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from decimal import Decimal
from typing import Any
from unittest.mock import patch

from django.test import override_settings
from django.utils import timezone

from underwriting.agent.advancing import Advancer
from underwriting.cases.commands.batches import submit_batch
from underwriting.cases.commands.request import CommandRequest
from underwriting.cases.commands.submit import submit_command
from underwriting.cases.ownership import claim
from underwriting.cases.receiving import Intake
from underwriting.embedded.samples import SAMPLE_BUREAU, synthetic_application
from underwriting.lending.application import Application
from underwriting.lending.deadlines import USUAL_WAIT
from underwriting.lending.reasons import proposed_reasons
from underwriting.lending.rules import Recommendation
from underwriting.models import Case, Lane, Role, SendingMethod, Source, User, case_id_for
from underwriting.notices.draft import Draft, owed_key
from underwriting.notices.issuing import issue, mark_sent
from underwriting.record import deliveries
from underwriting.record.caserecord import CaseRecord
from underwriting.record.messages import Advance

DAYS = 28
CASES = 80
MAX_BATCH_AMOUNT = Decimal(35_000)
COLLEAGUES = {"jordan": 50_000, "priya": 75_000}  # with their limits. They cannot sign in.
KEY_FACTORS = "Balances are too high for the credit limits; Accounts have been open too briefly"

Waits = Iterator[timedelta]  # a story: it acts, then says how long until its next step


@dataclass
class Clock:
    behind: timedelta = timedelta(days=DAYS + 1)

    def wait(self, length: timedelta) -> bool:
        """False if that reaches the present, which it never passes."""
        self.behind = max(self.behind - length, timedelta(0))
        return self.behind > timedelta(minutes=1)


@contextmanager
def in_the_past() -> Iterator[Clock]:
    """Sets Django's clock back, in this whole process. Nothing outside it is called meanwhile."""
    clock = Clock()

    class Earlier(datetime):
        @classmethod
        def now(cls, tz: tzinfo | None = None) -> Any:
            return datetime.now(tz) - clock.behind

    offline = override_settings(
        MODEL_URL="", GATEWAY_URL="", SMARTAPI_URL="", POLICY_FROM_TABLE=False
    )
    with patch.object(timezone, "datetime", Earlier), offline:
        yield clock


def load_history(clock: Clock, cases: int = CASES) -> None:
    """Needs the demo's staff and lender, and a policy that was published `in_the_past`."""
    for name, limit in COLLEAGUES.items():
        User.objects.create_user(name, roles=[Role.UNDERWRITER], lending_limit=limit)
    underwriters = list(User.objects.filter(roles__contains=[Role.UNDERWRITER]).order_by("pk"))
    supervisor, dice = User.objects.get(username="supervisor"), random.Random(3)
    ages = [dice.triangular(0.1, DAYS, 0.1) for _ in range(cases)]  # business is growing
    for number, age in enumerate(sorted(ages, reverse=True), start=801):
        clock.behind = timedelta(days=age)
        # A few recent ones lack what a denial's letter needs, for the mail page to point out.
        key_factors = "" if age < 6 and number % 3 == 0 else KEY_FACTORS
        story = Story(f"LN-{number}", key_factors, dice.choice(underwriters), supervisor)
        for length in story.steps():
            if not clock.wait(length):
                break
        if not story.case.is_closed:
            deliveries.send(story.case.id, Lane.BULK)  # so that a worker starts its workflow


class Story:
    def __init__(
        self, reference: str, key_factors: str, underwriter: User, supervisor: User
    ) -> None:
        self.underwriter, self.supervisor = underwriter, supervisor
        self.dice = random.Random(reference)
        with Intake(source=Source.IMPORT) as intake:
            intake.add([self._application(reference, key_factors)])
        self._advance(case_id_for(reference))

    def steps(self) -> Waits:
        yield self._hours(0.5, 40)
        claim(self.case.id, self.underwriter)
        is_put_aside = self.dice.random() < 0.2
        yield self._hours(200, 900) if is_put_aside else self._hours(0.1, 4)
        self._decide()
        if proposal := self.case.proposal_id:
            yield self._hours(1, 20)
            self._do("countersign", "I have read the file.", self.supervisor, proposal_id=proposal)
        yield from self._send_letter()
        if not self.case.is_closed:
            yield self._hours(24, 240)
            answer = "accept_offer" if self.dice.random() < 0.7 else "refuse_offer"
            self._do(answer, "The applicant rang.")
            yield from self._send_letter()

    def _application(self, reference: str, key_factors: str) -> Application:
        """A little sounder than the other samples, so that most are approved."""
        drawn, today = synthetic_application(reference, self.dice), timezone.localdate()
        return replace(
            drawn,
            amount=round(drawn.amount * Decimal("0.9"), -2),
            credit_score=min(850, drawn.credit_score + 25),
            received_on=today - timedelta(days=self.dice.randint(0, 6)),
            credit_bureau=SAMPLE_BUREAU,
            score_date=today,
            key_factors=key_factors,
        )

    def _decide(self) -> None:
        review = CaseRecord(self.case).review
        offer = review.offer
        reasons = proposed_reasons(review.policy_check) or ["excessive_obligations"]
        if self.case.review_is_clean and self.dice.random() < 0.4:
            submit_batch(str(uuid.uuid4()), self.underwriter, [review.id], "Every rule passes.")
            self._advance(self.case.id)
        elif review.recommendation == Recommendation.APPROVE:
            self._do("approve", "Every rule passes.")
        elif offer and offer.approvable and offer.terms:
            self._do(
                "counteroffer",
                "The payment is affordable on these terms.",
                amount=offer.terms.amount,
                term_months=offer.terms.term_months,
                respond_by=timezone.localdate() + USUAL_WAIT,
                reasons=reasons,
            )
        elif review.recommendation == Recommendation.REFER and self.dice.random() < 0.4:
            self._do("approve", "A near miss, and the rest of the file is strong.")
        else:
            self._do("deny", "Does not meet policy.", reasons=reasons)

    def _send_letter(self) -> Waits:
        yield self._hours(24, 72)
        if Draft(self.case).missing:
            return
        notice = issue(self.case.id, self.underwriter, owed_key(self.case))
        today = timezone.localdate()
        mark_sent(self.case.id, self.underwriter, notice.number, SendingMethod.MAIL, today)

    def _do(self, action: str, rationale: str, by: User | None = None, **arguments: Any) -> None:
        envelope = {"command_id": str(uuid.uuid4()), "review_id": self.case.review_id}
        request = CommandRequest.model_validate(
            {**envelope, "action": action, "rationale": rationale, "arguments": arguments}
        )
        submit_command(self.case.id, by or self.underwriter, request)
        self._advance(self.case.id)

    def _advance(self, case_id: str) -> None:
        """Does what the case's workflow would."""
        Advancer({}).advance(Advance(case_id=case_id))
        self.case = Case.objects.get(pk=case_id)

    def _hours(self, fewest: float, most: float) -> timedelta:
        return timedelta(hours=self.dice.uniform(fewest, most))
