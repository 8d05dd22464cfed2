"""Credit reports in full. The figures that come from one are a tool call, which names it."""

from django.db import models
from django.utils.functional import cached_property

from underwriting.lending.credit_lines import CreditLines
from underwriting.models.base import Record
from underwriting.models.case import Case


class BureauReport(Record):
    """Kept outside `agent_ops`."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="bureau_reports")
    position = models.PositiveIntegerField()  # the number of the event that recorded it
    attached_by = models.TextField(default="")  # empty if a provider sent it
    summary = models.JSONField()  # a CreditReport
    lines = models.JSONField()
    # The MISMO file as it came, compressed and encrypted. A gateway sends only the lines.
    original = models.TextField(default="")
    original_sha256 = models.TextField(default="")
    wrapped_key = models.TextField(default="")  # see record/encryption.py

    changing_fields = ("wrapped_key",)

    class Meta:
        db_table = "bureau_reports"

    @cached_property
    def credit_lines(self) -> CreditLines:
        return CreditLines.model_validate(self.lines)
