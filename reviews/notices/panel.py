"""What the notice panel shows, on the case page and on its own."""

from typing import Any

from django.utils import timezone
from django.utils.functional import cached_property

from reviews.notices.forms import FactsForm, SentForm
from underwriting.models import Case, Notice, User
from underwriting.notices.compose import Blocked, compose
from underwriting.notices.draft import Draft, answered_on, awaiting_dispatch, owed_to
from underwriting.notices.issuing import may_send_notices
from underwriting.notices.letter import Letter
from underwriting.notices.owed import FIRST


def panels_of(case: Case, user: User) -> list["Panel"]:
    """One for each applicant."""
    owed = owed_to(case)
    return [Panel(case, user, position, is_owed=position in owed) for position in case.positions]


class Panel:
    def __init__(self, case: Case, user: User, position: int, *, is_owed: bool) -> None:
        self.case, self.position = case, position
        self.may_send = may_send_notices(user)
        self.draft = Draft(case, position) if is_owed else None
        self.id_suffix = "" if position == FIRST else f"-{position}"

    @cached_property
    def whose(self) -> str:
        """The applicant's name, if there is another to tell them from."""
        return self.case.applicants.get(position=self.position).name if self.case.is_joint else ""

    @cached_property
    def beside(self) -> dict[str, Any]:
        """The letter about to be issued, or else the last one that was."""
        if self.draft and not self.waiting:
            try:
                return {"letter": compose(self.draft)}
            except Blocked as why:
                return {"blocked": why}
        if not self.notices:
            return {}
        return {"issued": self.notices[0], "letter": Letter.model_validate(self.notices[0].letter)}

    @cached_property
    def notices(self) -> list[Notice]:
        return list(
            self.case.notices.filter(applicant=self.position).defer("pdf").order_by("-number")
        )

    @cached_property
    def waiting(self) -> Notice | None:
        """Issued, and fit to be sent."""
        return awaiting_dispatch(self.case, self.position) if self.draft and self.notices else None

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
