"""What the notice panel shows, on the case page and on its own."""

from functools import cached_property

from django.utils import timezone

from reviews.notices.forms import FactsForm, SentForm
from underwriting.models import Case, Notice, User
from underwriting.notices.draft import Draft, answered_on, awaiting_dispatch
from underwriting.notices.issuing import may_send_notices


class Panel:
    def __init__(self, case: Case, user: User) -> None:
        self.case = case
        self.may_send = may_send_notices(user)
        self.draft = Draft(case) if case.notice_owed else None

    @cached_property
    def notices(self) -> list[Notice]:
        return list(self.case.notices.defer("pdf").order_by("-number"))

    @cached_property
    def waiting(self) -> Notice | None:
        """Issued, and fit to be sent."""
        return awaiting_dispatch(self.case) if self.draft and self.notices else None

    @cached_property
    def earlier(self) -> list[tuple[Notice, SentForm | None]]:
        """Each with a form, if the applicant answered it before its sending was recorded."""
        return [
            (notice, SentForm(notice) if answered_on(notice) else None)
            for notice in self.notices
            if notice != self.waiting
        ]

    @property
    def days_left(self) -> int | None:
        return (self.case.due_on - timezone.localdate()).days if self.case.due_on else None

    @cached_property
    def facts_form(self) -> FactsForm | None:
        return FactsForm(self.draft) if self.draft else None

    @cached_property
    def sent_form(self) -> SentForm | None:
        return SentForm(self.waiting) if self.waiting else None
