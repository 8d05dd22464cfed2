"""What the API says of a case. Decimals are strings, and what is unknown is null."""

from datetime import date, datetime
from decimal import Decimal
from typing import Any, Self

from django.db import models
from pydantic import BaseModel, ConfigDict, Field, create_model, field_serializer, field_validator

from underwriting.cases.actions.offers import COUNTEROFFER
from underwriting.cases.conditions import still_needed
from underwriting.cases.dossier import Dossier
from underwriting.cases.export import COLUMNS, ON_THE_CASE, exported_rows
from underwriting.models import Case, NoticeKind, SendingMethod, Status


class FromRecord(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    @field_validator("*", mode="before")
    @classmethod
    def _empty_is_null(cls, value: Any) -> Any:
        return None if value == "" else value


def _column_type(name: str) -> Any:
    """A column that is worked out for the export is text, unless it is a whole number."""
    field = Case._meta.get_field(name) if name in ON_THE_CASE else None
    if isinstance(field, models.IntegerField | models.ForeignKey) or name.endswith("_months"):
        return int | None
    return str if name in ("reference", "status") else str | None


class _ExportRow(FromRecord):
    @field_validator(*COLUMNS, mode="before", check_fields=False)
    @classmethod
    def _as_exported(cls, value: Any) -> Any:
        return None if value in (None, "") else str(value)


_COLUMN_FIELDS: dict[str, Any] = {name: (_column_type(name), ...) for name in COLUMNS}
Summary: Any = create_model(
    "Summary", __base__=_ExportRow, __doc__="The columns of `export_cases`.", **_COLUMN_FIELDS
)


class Offer(FromRecord):
    """A counteroffer that the applicant has yet to answer."""

    id: str = Field(description="Send it as `answers`.")
    amount: Decimal
    term_months: int
    annual_rate: Decimal | None = Field(description="Percent.")
    monthly_payment: Decimal | None
    respond_by: date

    @field_serializer("annual_rate")
    def _as_exported(self, percent: Decimal | None) -> str | None:
        return None if percent is None else f"{percent.normalize():f}"


class ItemsRequested(FromRecord):
    """What the applicant has yet to send: items, or what an approval is subject to."""

    id: str = Field(description="Send it as `answers`.")
    items: list[str]
    respond_by: date


class OpenCondition(FromRecord):
    name: str = Field(description="As in the column `conditions`.")
    needed: str = Field(description="As the applicant reads it.")


class Reason(FromRecord):
    code: str
    text: str


class IssuedNotice(FromRecord):
    """Its PDF is at `applications/{reference}/notices/{number}.pdf`."""

    number: int
    kind: NoticeKind
    applicant: int = Field(description="1, or 2 for the second applicant's own notice.")
    issued_at: datetime
    due_on: date | None
    sent_on: date | None
    sent_method: SendingMethod | None


class Application(Summary):  # type: ignore[misc]
    """The columns of `export_cases`, and what is asked of the applicant or owed to them."""

    sequence: int = Field(description="That of the event which gave it this status.")
    offer: Offer | None
    request: ItemsRequested | None
    open_conditions: list[OpenCondition]
    principal_reasons: list[Reason] = Field(description="`reasons`, as the applicant reads them.")
    notice_owed: NoticeKind | None = Field(description="To be sent by `due_on`.")
    notices: list[IssuedNotice]

    @classmethod
    def of(cls, case: Case) -> Self:
        [row] = exported_rows(Case.objects.filter(pk=case.pk))
        dossier = Dossier(case)
        decision, offer, request = dossier.decision, None, None
        if decision and case.status == Status.AWAITING_APPLICANT:
            awaited = {"id": decision.review_id, "respond_by": decision.respond_by}
            if case.awaits_conditions:
                items = still_needed(case)
                request = awaited | {"items": items, "respond_by": case.conditions_due}
            elif items := dossier.items_asked_for:
                request = awaited | {"items": items}
            elif decision.action == COUNTEROFFER.name:
                offer = vars(decision) | awaited
        return cls(
            **row,
            sequence=case.status_sequence,
            offer=offer,
            request=request,
            open_conditions=dossier.open_conditions,
            principal_reasons=decision.reasons if decision else [],
            notice_owed=case.notice_owed,
            notices=list(case.notices.defer("pdf", "letter").order_by("number")),
        )
