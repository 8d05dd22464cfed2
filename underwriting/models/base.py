"""What the record's tables share.

A table named `agent_*` lives in the `agent_ops` schema, all of which the change feed exports. It
never holds an applicant's name or address, or free text that has not been masked.
"""

from decimal import ROUND_DOWN, Decimal
from typing import Any, ClassVar

from django.db import models


class Record(models.Model):
    """A row whose id is made from its place in a case, so a retry cannot store it twice."""

    id = models.TextField(primary_key=True, db_collation="C")

    # An audit event that names this row vouches for all of its fields but these.
    changing_fields: ClassVar[tuple[str, ...]] = ()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.id


def money_field(**options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(max_digits=14, decimal_places=2, **options)


def rate_field(**options: Any) -> "models.DecimalField[Any, Any]":
    return models.DecimalField(max_digits=7, decimal_places=4, **options)


def dti_field() -> "models.DecimalField[Any, Any]":
    return models.DecimalField("DTI", max_digits=26, decimal_places=8, null=True)


def stored_dti(dti: Decimal | None) -> Decimal | None:
    """Cut rather than rounded, so that rounding it again for display is still right."""
    return None if dti is None else dti.quantize(Decimal("1e-8"), ROUND_DOWN)


def one_of(field: str, values: Any, *, name: str) -> models.CheckConstraint:
    allowed = [str(value) for value in values]
    return models.CheckConstraint(condition=models.Q(**{f"{field}__in": allowed}), name=name)
